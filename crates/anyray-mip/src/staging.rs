//! The way into textures that cannot be storage: kernels pack the levels into a buffer, which is then copied.

use std::ops::Range;

use crate::request::Request;

/// Where one level lies in the staging buffer.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub offset: u64,
    pub row_bytes: u32,
    level: u32,
    size: wgpu::Extent3d,
}

impl Region {
    /// The regions of all the new levels, for this many layers.
    pub fn all(request: &Request<'_>, layers: u32) -> Vec<Self> {
        let mut offset = 0;
        let region = |step| {
            let [width, height, depth] = request.size(step);
            let region = Self {
                offset,
                row_bytes: (width * request.texel.bytes()).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT),
                level: request.options.source_level + step,
                size: wgpu::Extent3d { width, height, depth_or_array_layers: depth * layers },
            };
            offset = region.end();
            region
        };
        (1..=request.level_count).map(region).collect()
    }

    pub fn end(&self) -> u64 {
        let rows = u64::from(self.size.height) * u64::from(self.size.depth_or_array_layers);
        self.offset + rows * u64::from(self.row_bytes)
    }
}

/// The copies that end a staged chain.
#[derive(Debug)]
pub struct Staging {
    pub buffer: wgpu::Buffer,
    pub regions: Vec<Region>,
    pub texture: wgpu::Texture,
    pub layers: Range<u32>,
}

impl Staging {
    pub fn record_copies(&self, encoder: &mut wgpu::CommandEncoder) {
        for region in &self.regions {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: region.offset,
                bytes_per_row: Some(region.row_bytes),
                rows_per_image: Some(region.size.height),
            };
            let origin = wgpu::Origin3d { x: 0, y: 0, z: self.layers.start };
            let level = wgpu::TexelCopyTextureInfo { mip_level: region.level, origin, ..self.texture.as_image_copy() };
            encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &self.buffer, layout },
                level,
                region.size,
            );
        }
    }
}
