//! The textures that are timed.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use anyray_gpu::Gpu;
use anyray_mip::{Filter, Options};
use rayon::prelude::*;
use wgpu::{Extent3d, TextureDimension, TextureFormat, TextureUsages};

pub const STANDARD_CASES: [&str; 12] = [
    "4096x4096:rgba16f",
    "8192x8192:rgba16f",
    "4096x4096:srgb-data",
    "8192x8192:srgb-data",
    "4095x4095:rgba16f",
    "4095x4095:srgb-data",
    "4096x4096:srgb",
    "256x256:srgb-data",
    "1920x1080:rgba16f",
    "1024x1024+6:rgba16f",
    "256x256x256:rgba8",
    "500*128x128:srgb-data",
];

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    pub format: TextureFormat,
    pub dimension: TextureDimension,
    pub options: Options,
    size: Extent3d,
    count: u32,
}

impl FromStr for Case {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let (count, rest) = name.split_once('*').unwrap_or(("1", name));
        let (size, rest) = rest.split_once(':').context("a case needs a size and a format")?;
        let (format, option) = rest.split_once(':').unwrap_or((rest, ""));
        let sides = size.split(['x', '+']).map(str::parse).collect::<Result<Vec<u32>, _>>()?;
        ensure!(matches!(sides.len(), 2 | 3) && !sides.contains(&0), "a size has two or three sides above 0");
        let mut options = Options { srgb: format == "srgb-data", ..Options::default() };
        match option {
            "" => {}
            "weighted" => options.filter = Filter::AlphaWeighted,
            "normals" => options.filter = Filter::Normals,
            "min" => options.filter = Filter::Min,
            "coverage" => options.alpha_coverage = Some(0.5),
            _ => bail!("unknown option `{option}`"),
        }
        Ok(Self {
            name: name.to_owned(),
            format: match format {
                "rgba8" | "srgb-data" => TextureFormat::Rgba8Unorm,
                "srgb" => TextureFormat::Rgba8UnormSrgb,
                "r8" => TextureFormat::R8Unorm,
                "rgba16f" => TextureFormat::Rgba16Float,
                "r32f" => TextureFormat::R32Float,
                "rgba32f" => TextureFormat::Rgba32Float,
                _ => bail!("unknown format `{format}`"),
            },
            dimension: if size.matches('x').count() == 2 { TextureDimension::D3 } else { TextureDimension::D2 },
            options,
            size: Extent3d { width: sides[0], height: sides[1], depth_or_array_layers: *sides.get(2).unwrap_or(&1) },
            count: count.parse()?,
        })
    }
}

impl Case {
    /// The format in which the texture is sampled and rendered to.
    pub fn view_format(&self) -> TextureFormat {
        if self.options.srgb { self.format.add_srgb_suffix() } else { self.format }
    }

    /// The bytes of every level: the first is read and the others are written.
    pub fn chain_bytes(&self) -> u64 {
        let sizes =
            (0..self.size.max_mips(self.dimension)).map(|level| self.size.mip_level_size(level, self.dimension));
        sizes.map(|size| self.format.theoretical_memory_footprint(size)).sum::<u64>() * u64::from(self.count)
    }

    /// An empty texture like the case's, but of `format`.
    pub fn texture(&self, gpu: &Gpu, format: TextureFormat) -> wgpu::Texture {
        let descriptor = anyray_mip::descriptor(gpu, self.size, self.dimension, format);
        gpu.device().create_texture(&wgpu::TextureDescriptor {
            usage: descriptor.usage | TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[self.view_format()],
            ..descriptor
        })
    }

    /// The case's textures, filled with noise, which no GPU can compress.
    pub fn textures(&self, gpu: &Gpu) -> Result<Vec<wgpu::Texture>> {
        let mut noise = vec![0u8; self.format.theoretical_memory_footprint(self.size) as usize];
        let texel_bytes = self.format.block_copy_size(None).context("the format has no size")?;
        let is_float = texel_bytes > self.format.components().into();
        noise.par_chunks_mut(1 << 16).enumerate().for_each(|(seed, chunk)| {
            fastrand::Rng::with_seed(seed as u64).fill(chunk);
            if is_float {
                // Floats without their sign and top bit of exponent are finite.
                chunk.iter_mut().skip(1).step_by(2).for_each(|byte| *byte &= 0x3f);
            }
        });
        let textures: Vec<_> = (0..self.count).map(|_| self.texture(gpu, self.format)).collect();
        for texture in &textures {
            gpu.write_texture(texture, 0, &noise);
        }
        gpu.check()?;
        Ok(textures)
    }
}
