//! What a scene uses. The kernels are compiled without the rest, so a simple scene does not pay for a rich one's code.

use anyray_gpu::Shader;
use anyray_scene::{AlphaMode, Material};

use crate::world::materials::{emission_of, hides_back, textures_of};

#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    /// Vertex attributes besides positions, or materials that change from triangle to triangle.
    pub attributes: bool,
    pub textures: bool,
    pub alpha: bool,
    pub hidden_backs: bool,
    /// Closed, single-sided geometries that face inward.
    pub hulls: bool,
    /// Any lobe but the diffuse one.
    pub specular: bool,
    pub transmission: bool,
    pub coat: bool,
    pub sheen: bool,
    pub anisotropy: bool,
    /// Surfaces that emit or are unlit.
    pub emission: bool,
    /// Emissive triangles that are sampled as lights.
    pub emitters: bool,
    pub punctual: bool,
    pub sky_image: bool,
}

impl Features {
    pub fn add_material(&mut self, m: &Material) {
        self.textures |= textures_of(m).next().is_some();
        self.attributes |= self.textures;
        self.alpha |= m.alpha_mode != AlphaMode::Opaque;
        self.hidden_backs |= hides_back(m);
        self.transmission |= m.transmission > 0.0;
        self.coat |= m.clearcoat > 0.0;
        self.sheen |= m.sheen_color.max_element() > 0.0;
        self.anisotropy |= m.anisotropy > 0.0;
        self.specular |= m.specular > 0.0 || m.metallic > 0.0 || self.transmission || self.coat || self.sheen;
        self.emission |= m.unlit || emission_of(m).max_element() > 0.0;
    }

    /// Whether any light is sampled, which takes shadow rays.
    pub fn casts_shadows(self) -> bool {
        self.emitters || self.punctual || self.sky_image
    }

    /// Whether a path needs its density, its cone or its medium.
    pub fn keeps_history(self) -> bool {
        self.sky_image || self.emitters || self.textures || self.transmission
    }

    /// Only what decides whether a ray stops at a triangle, so that more scenes share the kernels that trace.
    pub fn for_tracing(self) -> Self {
        let glass = self.transmission && self.punctual;
        let reads_surfaces = self.alpha || glass;
        Self {
            attributes: self.attributes && (reads_surfaces || self.hidden_backs),
            textures: self.textures && reads_surfaces,
            alpha: self.alpha,
            hulls: self.hulls,
            transmission: glass,
            ..Self::default()
        }
    }

    pub fn specialise(self, shader: Shader) -> Shader {
        let constants = [
            ("HAS_ATTRIBUTES", self.attributes),
            ("HAS_TEXTURES", self.textures),
            ("HAS_ALPHA", self.alpha),
            ("HAS_HULLS", self.hulls),
            ("HAS_SPECULAR", self.specular),
            ("HAS_TRANSMISSION", self.transmission),
            ("HAS_COAT", self.coat),
            ("HAS_SHEEN", self.sheen),
            ("HAS_ANISOTROPY", self.anisotropy),
            ("HAS_EMISSION", self.emission),
            ("HAS_EMITTERS", self.emitters),
            ("HAS_PUNCTUAL", self.punctual),
            ("HAS_SKY_IMAGE", self.sky_image),
        ];
        constants.into_iter().fold(shader, |shader, (name, value)| shader.constant(name, value))
    }
}
