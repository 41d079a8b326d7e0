//! From radiance to what a display shows.

use anyray_scene::srgb_to_linear;
use glam::{Vec3, Vec4};

use crate::Picture;

impl Picture {
    /// 8-bit sRGB with straight alpha, after `exposure` stops and the Khronos PBR Neutral tone curve.
    pub fn to_srgb8(&self, exposure: f32) -> Vec<[u8; 4]> {
        let gain = exposure.exp2();
        let encoder = SrgbEncoder::new();
        let pixel = |&color: &[f32; 4]| {
            let alpha = color[3];
            let straight = if alpha > 0.0 { Vec4::from(color).truncate() / alpha } else { Vec3::ZERO };
            let [r, g, b] = neutral(straight * gain).to_array().map(|x| encoder.code_of(x));
            [r, g, b, (alpha * 255.0).round() as u8]
        };
        self.color.iter().map(pixel).collect()
    }
}

/// Keeps base colours as they are under even white light, and rolls highlights off toward white.
fn neutral(color: Vec3) -> Vec3 {
    /// The reflectance of ordinary dielectrics, which is taken off again.
    const FRESNEL: f32 = 0.04;
    const KNEE: f32 = 0.8 - FRESNEL;
    const DESATURATION: f32 = 0.15;

    let color = color.min(Vec3::MAX);
    let darkest = color.min_element().min(2.0 * FRESNEL);
    let color = color - (darkest - darkest * darkest / (4.0 * FRESNEL));
    let peak = color.max_element();
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE).powi(2) / (peak + 1.0 - 2.0 * KNEE);
    Vec3::splat(new_peak).lerp(color * (new_peak / peak), 1.0 / (DESATURATION * (peak - new_peak) + 1.0))
}

/// Rounds linear values to sRGB codes, without a power for each.
struct SrgbEncoder {
    /// The value at which each code gives way to the next.
    ends: [f32; 256],
    /// The code at the start of each cell. A cell is narrower than any code, so it holds at most one end.
    cells: [u8; Self::CELLS + 1],
}

impl SrgbEncoder {
    const CELLS: usize = 4096;

    fn new() -> Self {
        let ends: [f32; 256] = std::array::from_fn(|code| srgb_to_linear((code as f32 + 0.5) / 255.0));
        let cells =
            std::array::from_fn(|cell| ends.partition_point(|&end| end <= cell as f32 / Self::CELLS as f32) as u8);
        Self { ends, cells }
    }

    fn code_of(&self, value: f32) -> u8 {
        let value = value.min(1.0);
        let code = self.cells[(value * Self::CELLS as f32) as usize];
        code + u8::from(self.ends[usize::from(code)] <= value)
    }
}
