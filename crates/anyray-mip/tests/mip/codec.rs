//! Texels to bytes and back, written apart from the crate's own packing.

use half::f16;
use wgpu::TextureFormat::{self, *};

use crate::reference::Texel;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Unorm,
    Snorm,
    Float,
    SharedExponent,
}

#[derive(Clone, Copy)]
pub struct Codec {
    pub format: TextureFormat,
    pub kind: Kind,
    pub channels: usize,
    bits: [u32; 4],
}

impl Codec {
    pub fn new(format: TextureFormat) -> Self {
        let name = format!("{format:?}");
        let channels = usize::from(format.components());
        let bits = match format {
            Rgb10a2Unorm => [10, 10, 10, 2],
            Rg11b10Ufloat => [11, 11, 10, 0],
            Rgb9e5Ufloat => [9, 9, 9, 0],
            _ => [format.block_copy_size(None).unwrap() * 8 / channels as u32; 4],
        };
        let kind = match format {
            Rgb9e5Ufloat => Kind::SharedExponent,
            _ if name.contains("Unorm") => Kind::Unorm,
            _ if name.contains("Snorm") => Kind::Snorm,
            _ => Kind::Float,
        };
        Self { format, kind, channels, bits }
    }

    pub fn bytes(self) -> usize {
        self.format.block_copy_size(None).unwrap() as usize
    }

    pub fn is_f32(self) -> bool {
        self.bits[0] == 32
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Snorm || (self.kind == Kind::Float && self.channels != 3)
    }

    /// The distance between the codes around a channel of `texel`.
    pub fn step(self, texel: Texel, channel: usize) -> f64 {
        let bits = self.bits[channel] as i32;
        let binade = |value: f64, least: f64| value.abs().log2().floor().max(least).exp2();
        match self.kind {
            Kind::Unorm => 1.0 / (2f64.powi(bits) - 1.0),
            Kind::Snorm => 1.0 / (2f64.powi(bits - 1) - 1.0),
            Kind::Float => binade(texel[channel], -14.0) / 2f64.powi((bits - 5).min(10)),
            Kind::SharedExponent => binade(texel[0].max(texel[1]).max(texel[2]) * (1.0 + 1.0 / 1023.0), -16.0) / 256.0,
        }
    }

    /// Each channel and the bit at which it starts.
    fn fields(self) -> impl Iterator<Item = (usize, u32)> {
        let blue_first = self.format.remove_srgb_suffix() == Bgra8Unorm;
        (0..self.channels).map(move |i| (if blue_first { [2, 1, 0, 3][i] } else { i }, self.bits[..i].iter().sum()))
    }

    pub fn encode(self, texel: Texel) -> impl Iterator<Item = u8> {
        let mut word = 0u128;
        for (channel, start) in self.fields() {
            let (value, bits) = (texel[channel], self.bits[channel]);
            let code = match (self.kind, bits) {
                (Kind::Float, 32) => (value as f32).to_bits(),
                (Kind::Float, _) => u32::from(f16::from_f64(value).to_bits()) >> 15u32.saturating_sub(bits),
                _ => (value / self.step(texel, channel)).round() as i32 as u32,
            };
            word |= (u128::from(code) % (1 << bits)) << start;
        }
        if self.kind == Kind::SharedExponent {
            word |= ((self.step(texel, 0).log2() + 24.0) as u128) << 27;
        }
        word.to_le_bytes().into_iter().take(self.bytes())
    }

    pub fn decode(self, bytes: &[u8]) -> Texel {
        let word = bytes.iter().rfold(0u128, |word, &byte| word << 8 | u128::from(byte));
        let mut texel = [0.0, 0.0, 0.0, 1.0];
        for (channel, start) in self.fields() {
            let bits = self.bits[channel];
            let code = ((word >> start) % (1 << bits)) as u32;
            texel[channel] = match (self.kind, bits) {
                (Kind::Float, 32) => f32::from_bits(code).into(),
                (Kind::Float, _) => f16::from_bits((code << 15u32.saturating_sub(bits)) as u16).into(),
                (Kind::Unorm, _) => f64::from(code) / f64::from((1 << bits) - 1),
                (Kind::Snorm, _) => f64::from((code << (32 - bits)) as i32 >> (32 - bits)) * self.step(texel, channel),
                (Kind::SharedExponent, _) => f64::from(code) * ((word >> 27) as f64 - 24.0).exp2(),
            };
        }
        texel
    }
}
