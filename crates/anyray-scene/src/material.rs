//! glTF's metallic-roughness material and its extensions, flattened into one struct.

use glam::{Vec3, Vec4};

use crate::Texture;

/// How a surface scatters and emits light. Colours are linear. A texture multiplies the factor of the same name, and is
/// linear unless marked sRGB. An extension that the file does not use has the values that turn it off.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name in the file, or empty.
    pub name: String,
    /// RGB and alpha.
    pub base_color: Vec4,
    /// sRGB, with linear alpha.
    pub base_color_texture: Option<Texture>,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// Perceptual roughness, whose square is GGX's alpha.
    pub roughness: f32,
    /// Roughness in G, metallic in B.
    pub metallic_roughness_texture: Option<Texture>,
    /// In A. It multiplies one minus the roughness, as specular-glossiness materials have it.
    pub glossiness_texture: Option<Texture>,
    /// A tangent-space normal in RGB.
    pub normal_texture: Option<Texture>,
    /// Scales X and Y of the normal map.
    pub normal_scale: f32,
    /// Emitted radiance, with the emissive strength multiplied in.
    pub emission: Vec3,
    /// sRGB.
    pub emission_texture: Option<Texture>,
    /// What the base colour's alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether the back is meant to be seen.
    pub double_sided: bool,
    /// Whether it shows its base colour whatever the light.
    pub unlit: bool,
    /// The index of refraction. 0 stands for an infinite one: a Fresnel term of 1.
    pub ior: f32,
    /// The strength of a dielectric's specular reflection.
    pub specular: f32,
    /// In A.
    pub specular_texture: Option<Texture>,
    /// Tints a dielectric's reflection at normal incidence.
    pub specular_color: Vec3,
    /// sRGB.
    pub specular_color_texture: Option<Texture>,
    /// The share of the light entering a dielectric that passes through instead of being diffused.
    pub transmission: f32,
    /// In R.
    pub transmission_texture: Option<Texture>,
    /// 0 for a thin wall. Above 0 the mesh bounds a volume, which refracts and attenuates.
    pub thickness: f32,
    /// The colour that white light has after `attenuation_distance` in the volume.
    pub attenuation_color: Vec3,
    /// In world units; infinite for a clear volume.
    pub attenuation_distance: f32,
    /// The strength of the clear coat.
    pub clearcoat: f32,
    /// In R.
    pub clearcoat_texture: Option<Texture>,
    /// The coat's perceptual roughness.
    pub clearcoat_roughness: f32,
    /// In G.
    pub clearcoat_roughness_texture: Option<Texture>,
    /// The coat's own tangent-space normal.
    pub clearcoat_normal_texture: Option<Texture>,
    /// Scales X and Y of the coat's normal map.
    pub clearcoat_normal_scale: f32,
    /// Black for no sheen.
    pub sheen_color: Vec3,
    /// sRGB.
    pub sheen_color_texture: Option<Texture>,
    /// The sheen's perceptual roughness.
    pub sheen_roughness: f32,
    /// In A.
    pub sheen_roughness_texture: Option<Texture>,
    /// The strength of the anisotropy, from 0 to 1.
    pub anisotropy: f32,
    /// Its direction in radians, counter-clockwise from the tangent.
    pub anisotropy_rotation: f32,
    /// A direction in RG, to be mapped to -1..1 and then rotated, and a strength in B.
    pub anisotropy_texture: Option<Texture>,
}

/// What the base colour's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface is there where alpha is at least this cutoff.
    Mask(f32),
    /// The surface's coverage.
    Blend,
}

impl Material {
    /// A light grey, fairly rough dielectric, for geometry that has no material.
    pub const PLAIN: Self = Self {
        name: String::new(),
        base_color: Vec4::new(0.6, 0.6, 0.6, 1.0),
        base_color_texture: None,
        metallic: 0.0,
        roughness: 0.5,
        metallic_roughness_texture: None,
        glossiness_texture: None,
        normal_texture: None,
        normal_scale: 1.0,
        emission: Vec3::ZERO,
        emission_texture: None,
        alpha_mode: AlphaMode::Opaque,
        double_sided: true,
        unlit: false,
        ior: 1.5,
        specular: 1.0,
        specular_texture: None,
        specular_color: Vec3::ONE,
        specular_color_texture: None,
        transmission: 0.0,
        transmission_texture: None,
        thickness: 0.0,
        attenuation_color: Vec3::ONE,
        attenuation_distance: f32::INFINITY,
        clearcoat: 0.0,
        clearcoat_texture: None,
        clearcoat_roughness: 0.0,
        clearcoat_roughness_texture: None,
        clearcoat_normal_texture: None,
        clearcoat_normal_scale: 1.0,
        sheen_color: Vec3::ZERO,
        sheen_color_texture: None,
        sheen_roughness: 0.0,
        sheen_roughness_texture: None,
        anisotropy: 0.0,
        anisotropy_rotation: 0.0,
        anisotropy_texture: None,
    };
}

impl Default for Material {
    /// [`Material::PLAIN`].
    fn default() -> Self {
        Self::PLAIN
    }
}
