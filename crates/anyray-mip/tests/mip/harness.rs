//! Test textures, and the comparison of their levels with the reference.

use std::sync::LazyLock;

use anyray_gpu::Gpu;
use anyray_mip::{Filter, Options};
use fastrand::Rng;
use pollster::block_on;
use wgpu::{Extent3d, Features, TextureDimension, TextureFormat, TextureUsages};

use crate::{
    codec::{Codec, Kind},
    reference::{self, Image, Meaning, Texel},
};

/// A device under WebGPU's default limits and features.
pub fn baseline() -> &'static Gpu {
    &anyray_gpu::testing::every_tier()[0]
}

/// A device with the adapter's own limits and its optional formats.
pub fn best() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| {
        let features = Features::TEXTURE_FORMAT_16BIT_NORM
            | Features::BGRA8UNORM_STORAGE
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
        block_on(Gpu::open(&anyray_gpu::Options { features, ..anyray_gpu::Options::from_env().unwrap() })).unwrap()
    });
    &GPU
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Flat(u32, u32),
    Array(u32, u32, u32),
    Volume(u32, u32, u32),
}

/// The description of a texture with a full chain.
pub fn describe(gpu: &Gpu, format: TextureFormat, shape: Shape) -> wgpu::TextureDescriptor<'static> {
    let (width, height, depth_or_array_layers, dimension) = match shape {
        Shape::Flat(width, height) => (width, height, 1, TextureDimension::D2),
        Shape::Array(width, height, layers) => (width, height, layers, TextureDimension::D2),
        Shape::Volume(width, height, depth) => (width, height, depth, TextureDimension::D3),
    };
    let size = Extent3d { width, height, depth_or_array_layers };
    let descriptor = anyray_mip::descriptor(gpu, size, dimension, format);
    wgpu::TextureDescriptor { usage: descriptor.usage | TextureUsages::COPY_SRC, ..descriptor }
}

pub struct Subject {
    gpu: &'static Gpu,
    pub texture: wgpu::Texture,
    pub codec: Codec,
}

impl Subject {
    pub fn new(gpu: &'static Gpu, format: TextureFormat, shape: Shape) -> Self {
        Self::described(gpu, &describe(gpu, format, shape))
    }

    pub fn described(gpu: &'static Gpu, descriptor: &wgpu::TextureDescriptor<'_>) -> Self {
        Self { gpu, texture: gpu.device().create_texture(descriptor), codec: Codec::new(descriptor.format) }
    }

    fn size(&self, level: u32) -> [usize; 3] {
        let size = self.texture.size().mip_level_size(level, self.texture.dimension());
        [size.width, size.height, size.depth_or_array_layers].map(|side| side as usize)
    }

    /// Fills a level from each texel's column, row, and layer or slice.
    pub fn fill(self, level: u32, texel: impl FnMut([usize; 3]) -> Texel) -> Self {
        let image = Image::from_fn(self.size(level), texel);
        let bytes: Vec<u8> = image.texels.iter().flat_map(|&texel| self.codec.encode(texel)).collect();
        self.gpu.write_texture(&self.texture, level, &bytes);
        self
    }

    /// Fills a level with what `filter` is for: noise on slopes, so that deep levels are not flat.
    pub fn fill_for(self, filter: Filter, level: u32, rng: &mut Rng) -> Self {
        let codec = self.codec;
        let slopes = [(); 4].map(|()| [(); 3].map(|()| rng.f64() * 0.1));
        let range = if codec.kind == Kind::Unorm || codec.kind == Kind::Snorm { 1.0 } else { 1000f64.powf(rng.f64()) };
        self.fill(level, |at| {
            let wave = |slope: [f64; 3]| (0..3).map(|axis| slope[axis] * at[axis] as f64).sum::<f64>().sin();
            let [x, y, z, w] = slopes.map(|slope| 0.5 + 0.25 * wave(slope) + 0.5 * (rng.f64() - 0.5));
            match filter {
                Filter::Normals => {
                    let [x, y] = [x, y].map(|value| 1.2 * value - 0.6);
                    let normal = [x, y, (1.0 - x * x - y * y).sqrt()];
                    let [x, y, z] = normal.map(|value| if codec.is_signed() { value } else { value / 2.0 + 0.5 });
                    [x, y, z, w]
                }
                Filter::AlphaWeighted => [x * range, y * range, z * range, (2.0 * w - 1.0).max(0.0)],
                // Values of both signs cancel, which an f16 near zero resolves more finely than any sum in f32.
                _ if codec.is_f32() || codec.kind == Kind::Snorm => [x, y, z, w].map(|v| (2.0 * v - 1.0) * range),
                _ => [x, y * y * y, if codec.is_signed() { -z } else { z }, w].map(|value| value * range),
            }
        })
    }

    /// Each layer of a level.
    pub fn read(&self, level: u32) -> Vec<Image> {
        let [width, height, slices] = self.size(level);
        let depth = if self.texture.dimension() == TextureDimension::D3 { slices } else { 1 };
        let bytes = block_on(self.gpu.read_texture(&self.texture, level)).unwrap();
        let texels: Vec<_> = bytes.chunks(self.codec.bytes()).map(|bytes| self.codec.decode(bytes)).collect();
        let layer = |texels: &[Texel]| Image { size: [width, height, depth], texels: texels.to_vec() };
        texels.chunks(width * height * depth).map(layer).collect()
    }

    pub fn generate(self, options: &Options) -> Self {
        self.gpu.submit(|encoder| anyray_mip::generate(self.gpu, encoder, &self.texture, options)).unwrap();
        self
    }

    /// Checks each level that `options` make against the reference. Kept coverage leaves alpha to its own tests.
    pub fn check(&self, options: &Options) {
        let codec = self.codec;
        let srgb = options.srgb || codec.format.has_srgb_suffix();
        let meaning =
            Meaning { filter: options.filter, srgb, unorm: codec.kind == Kind::Unorm, channels: codec.channels };
        let count = options.level_count.unwrap_or(self.texture.mip_level_count() - 1 - options.source_level);
        let levels: Vec<_> = (0..=count).map(|step| self.read(options.source_level + step)).collect();
        let channels = if options.alpha_coverage.is_some() { 3 } else { codec.channels };
        for layer in options.layers.clone().unwrap_or(0..levels[0].len() as u32) {
            let source = &levels[0][layer as usize];
            let largest =
                source.texels.iter().flat_map(|texel| &texel[..channels]).fold(0.0, |most, x| x.abs().max(most));
            for (step, expected) in (1..).zip(reference::levels(source, meaning, count as usize)) {
                let found = &levels[step][layer as usize];
                assert_eq!(found.size, expected.size);
                for (index, (&found, &expected)) in found.texels.iter().zip(&expected.texels).enumerate() {
                    for channel in 0..channels {
                        let allowed = match options.filter {
                            Filter::Min | Filter::Max if !srgb => 0.0,
                            _ if codec.is_f32() => 1e-5 * largest,
                            // The GPU's own sRGB decoding is only promised to half a code.
                            _ if codec.format.has_srgb_suffix() => codec.step(expected, channel),
                            // Half a code for the one rounding, and a tenth for the arithmetic before it.
                            _ => 0.6 * codec.step(expected, channel),
                        };
                        assert!(
                            (found[channel] - expected[channel]).abs() <= allowed,
                            "{:?} {:?} {options:?}: step {step}, layer {layer}, texel {index}: {found:?}, not \
                             {expected:?}",
                            codec.format,
                            self.texture.size(),
                        );
                    }
                }
            }
        }
    }
}

/// Makes a chain of seeded data and checks it.
pub fn check_chain(gpu: &'static Gpu, format: TextureFormat, shape: Shape, options: &Options, rng: &mut Rng) {
    Subject::new(gpu, format, shape)
        .fill_for(options.filter, options.source_level, rng)
        .generate(options)
        .check(options);
}

pub fn filtered(filter: Filter) -> Options {
    Options { filter, ..Options::default() }
}
