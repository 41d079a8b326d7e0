//! Vertex colours as OBJ and PLY files store them.

use glam::{Vec3, Vec4};

use crate::Material;

/// Converts sRGB vertex colours to linear ones. They are in 0..1, or in 0..255 if any is well above 1. What is not a
/// number is white.
pub(crate) fn linearize(colors: &mut [Vec4]) {
    /// The least byte value that cannot be a rounded 1.0.
    const BYTE_VALUED: f32 = 2.0;
    let unit = |is_bytes: bool| if is_bytes { 255.0 } else { 1.0 };
    let rgb_unit = unit(colors.iter().any(|color| color.truncate().max_element() >= BYTE_VALUED));
    let alpha_unit = unit(colors.iter().any(|color| color.w >= BYTE_VALUED));
    for color in colors {
        let unit_range = (*color / Vec3::splat(rgb_unit).extend(alpha_unit)).map(|c| if c.is_nan() { 1.0 } else { c });
        let unit_range = unit_range.clamp(Vec4::ZERO, Vec4::ONE);
        *color = unit_range.truncate().map(srgb_to_linear).extend(unit_range.w);
    }
}

/// The linear value of an sRGB one in 0..1.
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// The material under vertex colours or a bare texture, which leaves them as they are.
pub(crate) fn white_material() -> Material {
    Material { base_color: Vec4::ONE, ..Material::PLAIN }
}
