//! The film on the GPU: bands of rows that each fit in one buffer, and the pixels in each that take samples.

use anyray_gpu::Gpu;

use crate::{Error, Rect, Schedule};

/// A sum is three words.
const BYTES_PER_CHANNEL: u64 = 12;

#[derive(Debug)]
pub struct Film {
    pub area: Rect,
    pub channels: u32,
    pub bands: Vec<Band>,
    tile: u32,
}

#[derive(Debug)]
pub struct Band {
    pub area: Rect,
    pub sums: wgpu::Buffer,
    /// The pixels that take samples, as `x | y << 16`, tile by tile. Listing them leaves no lane idle at a border.
    pub pixels: wgpu::Buffer,
    pub pixel_count: u32,
}

impl Film {
    /// A blank film, in which every pixel takes samples.
    pub fn new(gpu: &Gpu, area: Rect, channels: u32, schedule: Schedule) -> Result<Self, Error> {
        let pixel_bytes = u64::from(channels) * BYTES_PER_CHANNEL;
        let most_pixels = (gpu.max_binding_bytes().min(1 << 31) / pixel_bytes).min(schedule.band.into()) as u32;
        let band = |area: Rect| {
            let sums = gpu.buffer("the film", area.pixel_count() as u64 * pixel_bytes)?;
            Ok(Band { area, sums, pixels: gpu.buffer("the pixels", area.pixel_count() as u64 * 4)?, pixel_count: 0 })
        };
        let bands =
            area.tiles([area.width, (most_pixels / area.width).max(1)]).map(band).collect::<Result<_, Error>>()?;
        let mut film = Self { area, channels, bands, tile: schedule.tile.clamp(1, 1 << 16) };
        film.select(gpu, |_| true);
        Ok(film)
    }

    /// Chooses the pixels that take samples from now on.
    pub fn select(&mut self, gpu: &Gpu, takes_samples: impl Fn([u32; 2]) -> bool) {
        for band in &mut self.bands {
            let mut pixels = Vec::with_capacity(band.area.pixel_count());
            for tile in band.area.tiles([self.tile; 2]) {
                for y in tile.y..tile.y + tile.height {
                    pixels
                        .extend((tile.x..tile.x + tile.width).filter(|&x| takes_samples([x, y])).map(|x| x | y << 16));
                }
            }
            gpu.queue().write_buffer(&band.pixels, 0, bytemuck::cast_slice(&pixels));
            band.pixel_count = pixels.len() as u32;
        }
    }

    /// How many pixels take samples.
    pub fn selected(&self) -> u32 {
        self.bands.iter().map(|band| band.pixel_count).sum()
    }
}
