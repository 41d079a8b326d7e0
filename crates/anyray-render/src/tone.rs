//! From radiance to what a display shows.

use glam::{Vec3, Vec4};

use crate::Picture;

impl Picture {
    /// 8-bit sRGB with straight alpha, after `exposure` stops and the Khronos PBR Neutral tone curve.
    pub fn to_srgb8(&self, exposure: f32) -> Vec<[u8; 4]> {
        let gain = exposure.exp2();
        // The linear values at which each code gives way to the next, which saves a power for every channel.
        let steps: [f32; 255] = std::array::from_fn(|code| decode_srgb((code as f32 + 0.5) / 255.0));
        let pixel = |&color: &[f32; 4]| {
            let alpha = color[3];
            let straight = if alpha > 0.0 { Vec4::from(color).truncate() / alpha } else { Vec3::ZERO };
            let [r, g, b] = neutral(straight * gain).to_array().map(|x| steps.partition_point(|&step| step <= x) as u8);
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

fn decode_srgb(code: f32) -> f32 {
    if code <= 0.04045 { code / 12.92 } else { ((code + 0.055) / 1.055).powf(2.4) }
}
