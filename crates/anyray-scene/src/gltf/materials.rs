//! The materials and images that the scene's primitives use.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf_json::{
    material,
    texture::{MagFilter, WrappingMode},
    validation::Checked,
};

use super::{
    container,
    document::{Document, item, valid},
};
use crate::{
    AlphaMode, ErrorKind, Image, Material, Sampler, Texture, Wrap,
    decode::{Encoded, decode_all},
    error::{Result, malformed},
    files::Files,
};

/// Converts each material, and fetches each image, when it is first used.
pub(super) struct Materials<'a> {
    document: &'a Document<'a>,
    files: &'a Files<'a>,
    materials: Vec<Material>,
    material_indices: HashMap<Option<usize>, u32>,
    images: Vec<Encoded<'a>>,
    image_indices: HashMap<usize, u32>,
}

impl<'a> Materials<'a> {
    pub fn new(document: &'a Document, files: &'a Files) -> Self {
        let (material_indices, image_indices) = Default::default();
        Self { document, files, materials: Vec::new(), material_indices, images: Vec::new(), image_indices }
    }

    /// The scene's index of one of the file's materials, or of glTF's default one.
    pub fn index_of(&mut self, material: Option<usize>) -> Result<u32> {
        if let Some(&index) = self.material_indices.get(&material) {
            return Ok(index);
        }
        let converted = match material {
            Some(index) => self.convert(index)?,
            None => Material {
                base_color: Vec4::ONE,
                metallic: 1.0,
                roughness: 1.0,
                double_sided: false,
                ..Material::PLAIN
            },
        };
        self.material_indices.insert(material, self.materials.len() as u32);
        self.materials.push(converted);
        Ok(self.materials.len() as u32 - 1)
    }

    pub fn finish(self) -> Result<(Vec<Material>, Vec<Image>)> {
        Ok((self.materials, decode_all(&self.images, self.files)?))
    }

    fn convert(&mut self, index: usize) -> Result<Material> {
        let document = self.document;
        let json = item(&document.root.materials, "material", index)?;
        let pbr = &json.pbr_metallic_roughness;
        // `sheen:sheenColorFactor` is that key of `KHR_materials_sheen`.
        let pointer = |path: &str| match path.split_once(':') {
            Some((extension, key)) => format!("/materials/{index}/extensions/KHR_materials_{extension}/{key}"),
            None => format!("/materials/{index}/{path}"),
        };
        let number = |path, default: f32| document.read(&pointer(path)).map(|value| value.unwrap_or(default));
        let fraction = |path, default| number(path, default).map(|value| value.clamp(0.0, 1.0));
        let color = |path, default| {
            document.read::<[f32; 3]>(&pointer(path)).map(|color| color.map_or(default, Vec3::from).max(Vec3::ZERO))
        };
        let mut texture = |path| self.texture(&pointer(path));
        let attenuation_distance = number("volume:attenuationDistance", f32::INFINITY)?;
        let material = Material {
            name: json.name.clone().unwrap_or_default(),
            base_color: Vec4::from(pbr.base_color_factor.0).clamp(Vec4::ZERO, Vec4::ONE),
            base_color_texture: texture("pbrMetallicRoughness/baseColorTexture")?,
            metallic: pbr.metallic_factor.0.clamp(0.0, 1.0),
            roughness: pbr.roughness_factor.0.clamp(0.0, 1.0),
            metallic_roughness_texture: texture("pbrMetallicRoughness/metallicRoughnessTexture")?,
            normal_texture: texture("normalTexture")?,
            normal_scale: number("normalTexture/scale", 1.0)?,
            emission: color("emissiveFactor", Vec3::ZERO)?
                * number("emissive_strength:emissiveStrength", 1.0)?.max(0.0),
            emission_texture: texture("emissiveTexture")?,
            alpha_mode: match valid(&json.alpha_mode, "material's alpha mode")? {
                material::AlphaMode::Opaque => AlphaMode::Opaque,
                material::AlphaMode::Mask => AlphaMode::Mask(json.alpha_cutoff.unwrap_or_default().0),
                material::AlphaMode::Blend => AlphaMode::Blend,
            },
            double_sided: json.double_sided,
            unlit: document.has(&pointer("extensions/KHR_materials_unlit")),
            ior: number("ior:ior", Material::PLAIN.ior)?.max(0.0),
            specular: fraction("specular:specularFactor", 1.0)?,
            specular_texture: texture("specular:specularTexture")?,
            specular_color: color("specular:specularColorFactor", Vec3::ONE)?,
            specular_color_texture: texture("specular:specularColorTexture")?,
            transmission: fraction("transmission:transmissionFactor", 0.0)?,
            transmission_texture: texture("transmission:transmissionTexture")?,
            thickness: number("volume:thicknessFactor", 0.0)?.max(0.0),
            attenuation_color: color("volume:attenuationColor", Vec3::ONE)?.min(Vec3::ONE),
            attenuation_distance: if attenuation_distance > 0.0 { attenuation_distance } else { f32::INFINITY },
            clearcoat: fraction("clearcoat:clearcoatFactor", 0.0)?,
            clearcoat_texture: texture("clearcoat:clearcoatTexture")?,
            clearcoat_roughness: fraction("clearcoat:clearcoatRoughnessFactor", 0.0)?,
            clearcoat_roughness_texture: texture("clearcoat:clearcoatRoughnessTexture")?,
            clearcoat_normal_texture: texture("clearcoat:clearcoatNormalTexture")?,
            clearcoat_normal_scale: number("clearcoat:clearcoatNormalTexture/scale", 1.0)?,
            sheen_color: color("sheen:sheenColorFactor", Vec3::ZERO)?.min(Vec3::ONE),
            sheen_color_texture: texture("sheen:sheenColorTexture")?,
            sheen_roughness: fraction("sheen:sheenRoughnessFactor", 0.0)?,
            sheen_roughness_texture: texture("sheen:sheenRoughnessTexture")?,
            anisotropy: fraction("anisotropy:anisotropyStrength", 0.0)?,
            anisotropy_rotation: number("anisotropy:anisotropyRotation", 0.0)?,
            anisotropy_texture: texture("anisotropy:anisotropyTexture")?,
            glossiness_texture: None,
        };
        if !document.has(&pointer("extensions/KHR_materials_pbrSpecularGlossiness")) {
            return Ok(material);
        }
        // A dielectric of infinite index reflects exactly its specular colour, and diffuses the rest.
        let diffuse = document.read::<[f32; 4]>(&pointer("pbrSpecularGlossiness:diffuseFactor"))?;
        let specular_glossiness = texture("pbrSpecularGlossiness:specularGlossinessTexture")?;
        Ok(Material {
            base_color: diffuse.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE),
            base_color_texture: texture("pbrSpecularGlossiness:diffuseTexture")?,
            metallic: 0.0,
            roughness: 1.0 - fraction("pbrSpecularGlossiness:glossinessFactor", 1.0)?,
            metallic_roughness_texture: None,
            glossiness_texture: specular_glossiness,
            ior: 0.0,
            specular_color: color("pbrSpecularGlossiness:specularFactor", Vec3::ONE)?,
            specular_color_texture: specular_glossiness,
            ..material
        })
    }

    /// The texture reference at a JSON pointer, if there is one.
    fn texture(&mut self, pointer: &str) -> Result<Option<Texture>> {
        let document = self.document;
        let Some(index) = document.read::<usize>(&format!("{pointer}/index"))? else { return Ok(None) };
        let json = item(&document.root.textures, "texture", index).map_err(|error| error.within(pointer))?;
        let source = |path: &str| document.read::<usize>(&format!("/textures/{index}/{path}"));
        // Where a compressed image has a fallback, the compressed one is what the author sized the file for.
        let compressed =
            source("extensions/EXT_texture_webp/source")?.or(source("extensions/KHR_texture_basisu/source")?);
        let Some(image) = compressed.or(source("source")?) else { return Ok(None) };

        let transform = |key: &str| format!("{pointer}/extensions/KHR_texture_transform/{key}");
        let uv_set = document.read(&transform("texCoord"))?.or(document.read(&format!("{pointer}/texCoord"))?);
        let uv_set: u8 = uv_set.unwrap_or(0);
        if uv_set > 1 {
            return Err(ErrorKind::Unsupported(format!("a third set of texture coordinates ({pointer})")));
        }
        Ok(Some(Texture {
            image: self.image(image).map_err(|error| error.within(format_args!("image {image}")))?,
            sampler: match json.sampler {
                Some(index) => sampler(item(&document.root.samplers, "sampler", index.value())?),
                None => Sampler::default(),
            },
            uv_set,
            transform: Affine2::from_scale_angle_translation(
                document.read::<[f32; 2]>(&transform("scale"))?.map_or(Vec2::ONE, Vec2::from),
                // The angle is counter-clockwise as the image is seen, with v running down.
                -document.read::<f32>(&transform("rotation"))?.unwrap_or(0.0),
                document.read::<[f32; 2]>(&transform("offset"))?.map_or(Vec2::ZERO, Vec2::from),
            ),
        }))
    }

    fn image(&mut self, index: usize) -> Result<u32> {
        if let Some(&known) = self.image_indices.get(&index) {
            return Ok(known);
        }
        let json = item(&self.document.root.images, "image", index)?;
        let bytes = match (json.buffer_view, &json.uri) {
            (Some(view), _) => self.document.view(view)?.0.into(),
            (_, Some(uri)) => container::read_uri(uri, self.files)?.into(),
            _ => return Err(malformed!("it has neither a URI nor a buffer view")),
        };
        let name = json.uri.as_deref().and_then(container::file_name).unwrap_or_else(|| format!("/images/{index}"));
        self.image_indices.insert(index, self.images.len() as u32);
        self.images.push(Encoded { name, bytes });
        Ok(self.images.len() as u32 - 1)
    }
}

fn sampler(json: &gltf_json::texture::Sampler) -> Sampler {
    let wrap = [json.wrap_s, json.wrap_t].map(|mode| match mode {
        Checked::Valid(WrappingMode::ClampToEdge) => Wrap::Clamp,
        Checked::Valid(WrappingMode::MirroredRepeat) => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Sampler { wrap, nearest: json.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) }
}
