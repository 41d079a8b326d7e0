//! Every mip level of every texture, packed into one array texture.

use std::{cmp::Reverse, collections::BTreeMap};

use anyray_gpu::Gpu;
use anyray_scene::Image;
use wgpu::{Extent3d, TextureDimension, TextureFormat, TextureUsages};

use crate::{Error, layout::LevelRecord, world::tables::Tables};

/// Chains are made in textures of their own, which are freed each time that this many texels have been copied.
const TEXELS_IN_FLIGHT: usize = 1 << 26;

/// What an image's bytes mean, which decides how its levels are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    Linear,
    Srgb,
    /// The colour of texels that cannot be seen is left out.
    SrgbWithAlpha,
}

/// One image, read in one way.
#[derive(Clone, Copy, Debug)]
pub struct Chain {
    /// The row of its first [`LevelRecord`].
    pub row: u32,
    pub level_count: u32,
    pub texel_count: usize,
}

#[derive(Debug)]
pub struct Atlas {
    texture: wgpu::Texture,
    chains: BTreeMap<(u32, Reading), Chain>,
}

impl Atlas {
    pub async fn new(
        gpu: &Gpu,
        images: &[Image],
        wanted: impl IntoIterator<Item = (u32, Reading)>,
        tables: &mut Tables,
    ) -> Result<Self, Error> {
        let mut wanted: Vec<_> = wanted.into_iter().collect();
        wanted.sort_unstable();
        wanted.dedup();
        let mut levels = Vec::new();
        for &(image, _) in &wanted {
            let image = &images[image as usize];
            let size = extent_of(gpu, &image.name, [image.width, image.height])?;
            let sizes = (0..size.max_mips(TextureDimension::D2)).map(|i| size.mip_level_size(i, TextureDimension::D2));
            levels.push(
                sizes.map(|size| LevelRecord { size: [size.width, size.height], ..Default::default() }).collect(),
            );
        }
        let size = pack(&mut levels, &gpu.device().limits())?;
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = gpu.device().create_texture(&wgpu::TextureDescriptor {
            view_formats: &[TextureFormat::Rgba8UnormSrgb],
            ..texture_descriptor("the texture atlas", size, TextureFormat::Rgba8Unorm, usage)
        });

        let mut atlas = Self { texture, chains: BTreeMap::new() };
        let mut in_flight = 0;
        for (key @ (image, reading), levels) in wanted.into_iter().zip(levels) {
            let image = &images[image as usize];
            atlas.fill(gpu, image, reading, &levels)?;
            let (level_count, texel_count) = (levels.len() as u32, image.texels.len());
            atlas.chains.insert(key, Chain { row: tables.push_records(&levels), level_count, texel_count });
            in_flight += texel_count;
            if in_flight > TEXELS_IN_FLIGHT {
                gpu.finish().await?;
                in_flight = 0;
            }
        }
        Ok(atlas)
    }

    pub fn chain(&self, image: u32, reading: Reading) -> Chain {
        self.chains[&(image, reading)]
    }

    /// The images that it holds.
    pub fn images(&self) -> impl Iterator<Item = u32> {
        self.chains.keys().map(|&(image, _)| image)
    }

    /// The atlas as it is stored, and decoded from sRGB.
    pub fn views(&self) -> [wgpu::TextureView; 2] {
        [TextureFormat::Rgba8Unorm, TextureFormat::Rgba8UnormSrgb].map(|format| {
            let dimension = Some(wgpu::TextureViewDimension::D2Array);
            self.texture.create_view(&wgpu::TextureViewDescriptor {
                format: Some(format),
                dimension,
                ..Default::default()
            })
        })
    }

    fn fill(&self, gpu: &Gpu, image: &Image, reading: Reading, levels: &[LevelRecord]) -> Result<(), Error> {
        let extent = |[width, height]: [u32; 2]| Extent3d { width, height, depth_or_array_layers: 1 };
        let format = TextureFormat::Rgba8Unorm;
        let usage = TextureUsages::TEXTURE_BINDING
            | TextureUsages::STORAGE_BINDING
            | TextureUsages::COPY_DST
            | TextureUsages::COPY_SRC;
        let chain = gpu.device().create_texture(&wgpu::TextureDescriptor {
            mip_level_count: levels.len() as u32,
            ..texture_descriptor("a mip chain", extent(levels[0].size), format, usage)
        });
        write_texels(gpu, &chain, &image.texels);
        let filter = match reading {
            Reading::SrgbWithAlpha => anyray_mip::Filter::AlphaWeighted,
            Reading::Linear | Reading::Srgb => anyray_mip::Filter::Average,
        };
        let options = anyray_mip::Options { filter, srgb: reading != Reading::Linear, ..Default::default() };
        gpu.submit(|encoder| {
            anyray_mip::generate(gpu, encoder, &chain, &options)?;
            for (mip_level, level) in (0..).zip(levels) {
                let origin = wgpu::Origin3d { x: level.corner[0], y: level.corner[1], z: level.layer };
                encoder.copy_texture_to_texture(
                    wgpu::TexelCopyTextureInfo { mip_level, ..chain.as_image_copy() },
                    wgpu::TexelCopyTextureInfo { origin, ..self.texture.as_image_copy() },
                    extent(level.size),
                );
            }
            Ok(())
        })
    }
}

/// Gives each level a place, on shelves from the tallest down, and returns the atlas's size.
fn pack(chains: &mut [Vec<LevelRecord>], limits: &wgpu::Limits) -> Result<Extent3d, Error> {
    let mut levels: Vec<_> = chains.iter_mut().flatten().collect();
    levels.sort_by_key(|level| Reverse([level.size[1], level.size[0]]));
    let area: u64 = levels.iter().map(|level| u64::from(level.size[0]) * u64::from(level.size[1])).sum();
    // Layers are as small as they can be while leaving most of the allowed number spare, so the last one wastes little.
    let least_side = (4 * area / u64::from(limits.max_texture_array_layers)).isqrt().next_power_of_two();
    let least_side = least_side.min(limits.max_texture_dimension_2d.into()) as u32;
    let [width, height] = [0, 1].map(|axis| levels.iter().map(|level| level.size[axis]).fold(least_side, u32::max));
    let (mut x, mut y, mut layer, mut shelf_height) = (0, 0, 0, 0);
    for level in levels {
        if x + level.size[0] > width {
            (x, y, shelf_height) = (0, y + shelf_height, 0);
        }
        if y + level.size[1] > height {
            (y, layer) = (0, layer + 1);
        }
        (level.corner, level.layer) = ([x, y], layer);
        x += level.size[0];
        shelf_height = shelf_height.max(level.size[1]);
    }
    Error::at_most("layers of textures", layer as usize + 1, limits.max_texture_array_layers)?;
    Ok(Extent3d { width, height, depth_or_array_layers: layer + 1 })
}

/// The size of an image, if the device allows it.
pub fn extent_of(gpu: &Gpu, name: &str, size @ [width, height]: [u32; 2]) -> Result<Extent3d, Error> {
    let limit = gpu.device().limits().max_texture_dimension_2d;
    if width.max(height) > limit {
        return Err(Error::ImageTooLarge { name: name.to_owned(), size, limit });
    }
    Ok(Extent3d { width, height, depth_or_array_layers: 1 })
}

/// A 2D texture of one level.
pub fn texture_descriptor(
    label: &'static str,
    size: Extent3d,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// Fills a texture's first level.
pub fn write_texels<T: bytemuck::Pod>(gpu: &Gpu, texture: &wgpu::Texture, texels: &[T]) {
    let bytes_per_row = Some(texture.width() * size_of::<T>() as u32);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
    gpu.queue().write_texture(texture.as_image_copy(), bytemuck::cast_slice(texels), layout, texture.size());
}
