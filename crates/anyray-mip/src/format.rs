//! How each supported format holds a texel.

use wgpu::TextureFormat;

use crate::Gpu;

/// Whether any texture of this format may have the usage `STORAGE_BINDING`.
pub fn is_storable(gpu: &Gpu, format: TextureFormat) -> bool {
    let allowed = format.guaranteed_format_features(gpu.device().features()).allowed_usages;
    allowed.contains(wgpu::TextureUsages::STORAGE_BINDING)
}

/// The kind of number in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Unorm,
    Snorm,
    /// f32, f16, or an f16 without its sign and lowest bits.
    Float,
    /// Three mantissas and the exponent that they share.
    SharedExponent,
}

/// The layout of a texel: channels from the lowest bits up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texel {
    pub format: TextureFormat,
    pub number: Number,
    /// The width of each channel, or 0 where there is none.
    pub bits: [u32; 4],
}

impl Texel {
    /// The layout of `format`, if chains of it can be made.
    pub fn of(format: TextureFormat) -> Option<Self> {
        use TextureFormat::*;
        let number = match format.remove_srgb_suffix() {
            R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm | R16Unorm | Rg16Unorm | Rgba16Unorm | Rgb10a2Unorm => {
                Number::Unorm
            }
            R8Snorm | Rg8Snorm | Rgba8Snorm | R16Snorm | Rg16Snorm | Rgba16Snorm => Number::Snorm,
            R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float | Rg11b10Ufloat => Number::Float,
            Rgb9e5Ufloat => Number::SharedExponent,
            _ => return None,
        };
        let bits = match format {
            Rgb10a2Unorm => [10, 10, 10, 2],
            Rg11b10Ufloat => [11, 11, 10, 0],
            Rgb9e5Ufloat => [9, 9, 9, 5],
            _ => {
                let channels = u32::from(format.components());
                let width = format.block_copy_size(None)? * 8 / channels;
                [0, 1, 2, 3].map(|channel| if channel < channels { width } else { 0 })
            }
        };
        Some(Self { format, number, bits })
    }

    pub fn bytes(self) -> u32 {
        self.bits.iter().sum::<u32>() / 8
    }

    pub fn channels(self) -> u32 {
        self.format.components().into()
    }

    pub fn is_blue_first(self) -> bool {
        self.format.remove_srgb_suffix() == TextureFormat::Bgra8Unorm
    }

    /// The name of the format as a storage texture in WGSL, which is wgpu's own in lower case.
    pub fn wgsl_name(self) -> String {
        format!("{:?}", self.format).to_lowercase()
    }
}
