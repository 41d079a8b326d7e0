//! What to render of a view, and how the work is cut up.

use std::ops::Range;

use anyray_gpu::Gpu;
use serde::{Deserialize, Serialize};
use wgpu::DeviceType;

use crate::{Error, View, error::require};

/// 16384 by 16384. A larger picture can be rendered as crops.
const MAX_PIXELS: u64 = 1 << 28;
/// Paths between white walls or perfect mirrors never dim, so only this ends them.
const MAX_BOUNCES: u32 = 1024;

/// What to render. The default is 256 samples of 12 bounces, of the whole view.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Which samples each pixel takes. Pictures of adjoining ranges [merge](crate::Picture::merge) into that of the whole.
    pub samples: Range<u32>,
    /// Stops sampling each 8x8 block once its noise is below this; 0.01 is hard to see. The samples must start at 0.
    pub noise: Option<f32>,
    /// Picks another set of samples.
    pub seed: u64,
    /// How many times light may scatter. 0 shows only what emits.
    pub bounces: u32,
    /// Renders only these pixels, exactly as they are in the whole picture.
    pub crop: Option<Rect>,
    /// Leaves the sky out where the camera sees it directly.
    pub transparent: bool,
    /// What to make besides colour.
    pub passes: Passes,
    /// How the work is cut up, which never changes the picture. `None` suits it to the device.
    pub schedule: Option<Schedule>,
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    /// The first column.
    pub x: u32,
    /// The first row, from the top.
    pub y: u32,
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

/// Which passes to make. Each is described on [`Picture`](crate::Picture).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "each field names a pass")]
pub struct Passes {
    pub depth: bool,
    pub normal: bool,
    pub albedo: bool,
    pub id: bool,
}

/// How the work is cut up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    /// The side of the tiles in whose order pixels are handed out.
    pub tile: u32,
    /// How many paths are in flight. A dispatch takes each of them one ray further, so this sets its length.
    pub paths: u32,
    /// About how many samples, over all pixels, make a round. A render can stop after any round.
    pub round: u32,
    /// The most pixels in one film buffer. The device's limits may lower it.
    pub band: u32,
}

impl Schedule {
    /// A schedule that fills this kind of device, with dispatches of milliseconds and rounds of a second or two.
    pub fn for_gpu(gpu: &Gpu) -> Self {
        let (paths, round) = match gpu.device().adapter_info().device_type {
            DeviceType::DiscreteGpu => (1 << 21, 1 << 27),
            DeviceType::Cpu => (1 << 15, 1 << 20),
            _ => (1 << 19, 1 << 24),
        };
        Self { tile: 8, paths, round, band: 1 << 26 }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            samples: 0..256,
            noise: None,
            seed: 0,
            bounces: 12,
            crop: None,
            transparent: false,
            passes: Passes::default(),
            schedule: None,
        }
    }
}

impl Settings {
    /// The samples in each pixel for a user who names none. A CPU is a thousand times slower than a GPU, so it takes fewer.
    pub fn default_spp(is_software: bool) -> u32 {
        if is_software { 16 } else { Self::default().samples.end }
    }

    /// Refuses settings that cannot be rendered of this view.
    pub fn check(&self, view: &View) -> Result<(), Error> {
        view.check()?;
        require!(!self.samples.is_empty(), InvalidSetting, "the sample range {:?} is empty", self.samples);
        require!(self.bounces <= MAX_BOUNCES, InvalidSetting, "there can be at most {MAX_BOUNCES} bounces");
        if let Some(noise) = self.noise {
            require!(noise > 0.0, InvalidSetting, "the noise to stop at must be above 0, not {noise}");
            require!(self.samples.start == 0, InvalidSetting, "adaptive sampling cannot render a range of samples");
        }
        let Rect { x, y, width, height } = self.area(view);
        let fits = |start: u32, length: u32, side| length > 0 && start.saturating_add(length) <= side;
        let inside = fits(x, width, view.width) && fits(y, height, view.height);
        let size = format!("{}x{}", view.width, view.height);
        require!(inside, InvalidSetting, "the crop {x},{y},{width},{height} is empty or outside the {size} picture");
        let pixels = u64::from(width) * u64::from(height);
        require!(
            pixels <= MAX_PIXELS,
            InvalidSetting,
            "{width}x{height} is past the limit of {MAX_PIXELS} pixels at once"
        );
        Ok(())
    }

    /// The pixels of the result.
    pub(crate) fn area(&self, view: &View) -> Rect {
        self.crop.unwrap_or(Rect { x: 0, y: 0, width: view.width, height: view.height })
    }
}

impl Rect {
    pub(crate) fn pixel_count(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Its pixels, row by row.
    pub(crate) fn pixels(self) -> impl Iterator<Item = [u32; 2]> + Clone {
        (self.y..self.y + self.height).flat_map(move |y| (self.x..self.x + self.width).map(move |x| [x, y]))
    }

    /// A pixel's place in [`Self::pixels`].
    pub(crate) fn index_of(self, [x, y]: [u32; 2]) -> usize {
        (y - self.y) as usize * self.width as usize + (x - self.x) as usize
    }

    /// Cuts it into tiles, row by row. Those on the right and bottom edges may be smaller.
    pub(crate) fn tiles(self, [width, height]: [u32; 2]) -> impl Iterator<Item = Self> {
        let (right, bottom) = (self.x + self.width, self.y + self.height);
        (self.y..bottom).step_by(height as usize).flat_map(move |y| {
            let tile = move |x| Self { x, y, width: width.min(right - x), height: height.min(bottom - y) };
            (self.x..right).step_by(width as usize).map(tile)
        })
    }
}
