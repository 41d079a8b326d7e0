//! Checking a texture and its options against each other.

use std::ops::Range;

use wgpu::{TextureDimension, TextureUsages};

use crate::{
    Error, Filter, Gpu, Options,
    coverage::TOP_BIN,
    format::{Number, Texel, is_storable},
};

/// Work that is known to be possible.
#[derive(Debug)]
pub struct Request<'a> {
    pub texture: &'a wgpu::Texture,
    pub options: &'a Options,
    pub texel: Texel,
    pub level_count: u32,
    pub layers: Range<u32>,
}

impl<'a> Request<'a> {
    pub fn new(gpu: &Gpu, texture: &'a wgpu::Texture, options: &'a Options) -> Result<Self, Error> {
        let texel = Texel::of(texture.format()).ok_or(Error::UnsupportedFormat(texture.format()))?;
        check_usage(gpu, texture)?;
        check_fit(texel, options)?;
        Ok(Self {
            texture,
            options,
            texel,
            level_count: level_count(texture, options)?,
            layers: layers(texture, options)?,
        })
    }

    pub fn is_volume(&self) -> bool {
        self.texture.dimension() == TextureDimension::D3
    }

    /// Whether the levels go by way of a buffer, because the texture cannot be storage.
    pub fn is_staged(&self) -> bool {
        !self.texture.usage().contains(TextureUsages::STORAGE_BINDING)
    }

    /// The size of one layer, `steps` levels after the source level.
    pub fn size(&self, steps: u32) -> [u32; 3] {
        let size = self.texture.size().mip_level_size(self.options.source_level + steps, self.texture.dimension());
        [size.width, size.height, if self.is_volume() { size.depth_or_array_layers } else { 1 }]
    }
}

fn check_usage(gpu: &Gpu, texture: &wgpu::Texture) -> Result<(), Error> {
    if texture.sample_count() > 1 {
        return Err(Error::Multisampled);
    }
    if !texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
        return Err(Error::NotReadable);
    }
    if !texture.usage().intersects(TextureUsages::STORAGE_BINDING | TextureUsages::COPY_DST) {
        return Err(Error::NotWritable { storable: is_storable(gpu, texture.format()) });
    }
    Ok(())
}

fn check_fit(texel: Texel, options: &Options) -> Result<(), Error> {
    let require = |met: bool, option, needs| {
        if met { Ok(()) } else { Err(Error::UnfitOption { option, format: texel.format, needs }) }
    };
    let has_alpha = texel.channels() == 4;
    if options.srgb {
        require(texel.number == Number::Unorm && texel.bits[0] == 8, "`srgb`", "an 8-bit unorm format")?;
    }
    if options.filter == Filter::AlphaWeighted {
        require(has_alpha, "Filter::AlphaWeighted", "a format with alpha")?;
    }
    if options.filter == Filter::Normals {
        require(matches!(texel.channels(), 2 | 4), "Filter::Normals", "two or four channels")?;
        require(!options.srgb && !texel.format.has_srgb_suffix(), "Filter::Normals", "linear data, not sRGB")?;
    }
    if let Some(cutoff) = options.alpha_coverage {
        require(has_alpha, "`alpha_coverage`", "a format with alpha")?;
        require(!matches!(options.filter, Filter::Min | Filter::Max), "`alpha_coverage`", "a filter that averages")?;
        if !(cutoff > 0.0 && cutoff <= 1.0) {
            return Err(Error::InvalidCutoff(cutoff));
        }
        // Fainter texels would be ranked with the clear ones. Eight bits have none.
        let is_resolved = texel.bits[3] <= 8 || cutoff >= 1.0 / TOP_BIN as f32;
        require(is_resolved, "`alpha_coverage`", "a cutoff of at least 1/4080")?;
    }
    Ok(())
}

fn level_count(texture: &wgpu::Texture, options: &Options) -> Result<u32, Error> {
    let last = texture.mip_level_count() - 1;
    let full_chain = texture.size().max_mips(texture.dimension());
    if last == 0 && full_chain > 1 && options.level_count != Some(0) {
        return Err(Error::NoLevels { full_chain });
    }
    let count = options.level_count.unwrap_or(last.saturating_sub(options.source_level));
    let wanted = options.source_level.saturating_add(count);
    if wanted > last { Err(Error::LevelOutOfRange { wanted, last }) } else { Ok(count) }
}

fn layers(texture: &wgpu::Texture, options: &Options) -> Result<Range<u32>, Error> {
    let present = if texture.dimension() == TextureDimension::D3 { 1 } else { texture.depth_or_array_layers() };
    let wanted = options.layers.clone().unwrap_or(0..present);
    if wanted.start > wanted.end || wanted.end > present {
        return Err(Error::LayersOutOfRange { wanted, present });
    }
    Ok(wanted)
}
