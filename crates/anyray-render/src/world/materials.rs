//! Materials as the shaders read them.

use anyray_scene::{AlphaMode, Material, Texture, Wrap};
use glam::{Vec2, Vec3};

use crate::{
    layout::{self, *},
    world::atlas::{Atlas, Reading},
};

/// Stands for the infinite index that glTF writes as 0: its reflectance is 1 to within f32's rounding.
const INFINITE_IOR: f32 = 1e9;

/// A texture of a material.
#[derive(Clone, Copy, Debug)]
pub struct Slot<'a> {
    number: u32,
    pub texture: &'a Texture,
    pub reading: Reading,
}

/// The material's textures, in the order of their slots.
pub fn textures_of(m: &Material) -> impl Iterator<Item = Slot<'_>> {
    let base_color = if m.alpha_mode == AlphaMode::Opaque { Reading::Srgb } else { Reading::SrgbWithAlpha };
    [
        (SLOT_BASE_COLOR, &m.base_color_texture, base_color),
        (SLOT_METALLIC_ROUGHNESS, &m.metallic_roughness_texture, Reading::Linear),
        (SLOT_NORMAL, &m.normal_texture, Reading::Linear),
        (SLOT_EMISSION, &m.emission_texture, Reading::Srgb),
        (SLOT_SPECULAR, &m.specular_texture, Reading::Linear),
        (SLOT_SPECULAR_COLOR, &m.specular_color_texture, Reading::Srgb),
        (SLOT_TRANSMISSION, &m.transmission_texture, Reading::Linear),
        (SLOT_COAT, &m.clearcoat_texture, Reading::Linear),
        (SLOT_COAT_ROUGHNESS, &m.clearcoat_roughness_texture, Reading::Linear),
        (SLOT_COAT_NORMAL, &m.clearcoat_normal_texture, Reading::Linear),
        (SLOT_SHEEN_COLOR, &m.sheen_color_texture, Reading::Srgb),
        (SLOT_SHEEN_ROUGHNESS, &m.sheen_roughness_texture, Reading::Linear),
        (SLOT_ANISOTROPY, &m.anisotropy_texture, Reading::Linear),
        // Alpha is linear in any reading, and this one shares its levels with the specular colour.
        (SLOT_GLOSSINESS, &m.glossiness_texture, Reading::Srgb),
    ]
    .into_iter()
    .filter_map(|(number, texture, reading)| Some(Slot { number, texture: texture.as_ref()?, reading }))
}

/// A two-sided Lambertian material.
pub fn matte(albedo: Vec3) -> Material {
    Material { base_color: albedo.extend(1.0), specular: 0.0, ..Material::PLAIN }
}

/// What the material emits as a light, before its texture. An unlit one shows its colour but is not sampled.
pub fn emission_of(m: &Material) -> Vec3 {
    if m.unlit { Vec3::ZERO } else { m.emission.max(Vec3::ZERO) }
}

/// Whether a scattered ray or a shadow ray may pass through it.
pub fn lets_rays_through(m: &Material, has_punctual_lights: bool) -> bool {
    m.alpha_mode != AlphaMode::Opaque || (has_punctual_lights && m.transmission > 0.0)
}

fn bounds_volume(m: &Material) -> bool {
    m.transmission > 0.0 && m.thickness > 0.0
}

/// Whether camera rays pass through its back. glTF leaves a volume's boundary two-sided whatever it says.
pub fn hides_back(m: &Material) -> bool {
    !m.double_sided && !bounds_volume(m)
}

/// Whether a closed surface of it that faces inward lets light in. One that glows stays, to light what is inside.
pub fn can_be_hull(m: &Material) -> bool {
    hides_back(m) && m.transmission == 0.0 && emission_of(m) == Vec3::ZERO
}

/// The material's record, given the row of its [`texture_records`].
pub fn record(m: &Material, textures: u32, emitter_rate: f32) -> layout::Material {
    let (alpha_flag, alpha_cutoff) = match m.alpha_mode {
        AlphaMode::Opaque => (0, 0.0),
        AlphaMode::Mask(cutoff) => (ALPHA_MASK, cutoff),
        AlphaMode::Blend => (ALPHA_BLEND, 0.0),
    };
    let flag = |on: bool, flag| if on { flag } else { 0 };
    let normal = |map: &Option<Texture>, scale| if map.is_some() { [scale, scale, 1.0] } else { [0.0, 0.0, 1.0] };
    let unit = |value: f32| value.clamp(0.0, 1.0);
    let clearness = m.attenuation_color.clamp(Vec3::splat(f32::MIN_POSITIVE), Vec3::ONE);
    layout::Material {
        base_color: m.base_color.into(),
        flags: alpha_flag
            | flag(hides_back(m), HIDES_BACK)
            | flag(m.unlit, UNLIT)
            | flag(bounds_volume(m), BOUNDS_VOLUME),
        texture_slots: textures_of(m).map(|slot| 1 << slot.number).sum(),
        textures,
        alpha_cutoff,
        emission: emission_of(m).into(),
        emitter_rate,
        normal: normal(&m.normal_texture, m.normal_scale),
        roughness: unit(m.roughness),
        specular_color: m.specular_color.max(Vec3::ZERO).into(),
        specular: unit(m.specular),
        metallic: unit(m.metallic),
        ior: if m.ior == 0.0 { INFINITE_IOR } else { m.ior.clamp(1.0, INFINITE_IOR) },
        transmission: unit(m.transmission),
        coat: unit(m.clearcoat),
        coat_normal: normal(&m.clearcoat_normal_texture, m.clearcoat_normal_scale),
        coat_roughness: unit(m.clearcoat_roughness),
        sheen_color: m.sheen_color.map(unit).into(),
        sheen_roughness: unit(m.sheen_roughness),
        absorption: (-clearness.map(f32::ln) / m.attenuation_distance.max(f32::MIN_POSITIVE)).min(Vec3::MAX).into(),
        anisotropy: unit(m.anisotropy),
        thickness: m.thickness,
        anisotropy_direction: Vec2::from_angle(m.anisotropy_rotation).into(),
        ..Default::default()
    }
}

pub fn texture_records(m: &Material, atlas: &Atlas) -> Vec<TextureRecord> {
    let record = |Slot { texture, reading, .. }| {
        let chain = atlas.chain(texture.image, reading);
        TextureRecord {
            matrix: texture.transform.matrix2.to_cols_array(),
            offset: texture.transform.translation.into(),
            wrap: texture.sampler.wrap.map(|wrap| match wrap {
                Wrap::Repeat => WRAP_REPEAT,
                Wrap::Mirror => WRAP_MIRROR,
                Wrap::Clamp => WRAP_CLAMP,
            }),
            levels: chain.row,
            last_level: chain.level_count - 1,
            texels_per_unit: (chain.texel_count as f32 * texture.transform.matrix2.determinant().abs()).sqrt(),
            uv_set: texture.uv_set.into(),
            srgb: (reading != Reading::Linear).into(),
            nearest: texture.sampler.nearest.into(),
            ..Default::default()
        }
    };
    textures_of(m).map(record).collect()
}
