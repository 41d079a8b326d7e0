//! Which pixels still take samples.
//!
//! Adaptive sampling decides on blocks of the whole picture's 8x8 grid, each time the sample count doubles, from the
//! block's own pixels alone. So it gives the same picture under any schedule and any crop.

use crate::{Rect, View};

const BLOCK: u32 = 8;
/// No block stops sooner, since fewer samples can all miss a rare bright path.
const MIN_SAMPLES: u32 = 32;
/// Noise is measured against the square root of the brightness, as a display shows it, but of no less than this.
const DARKEST: f64 = 0.01;

#[derive(Debug)]
pub struct Blocks {
    area: Rect,
    /// For each block, the sample count at which it stopped.
    stops: Vec<Option<u32>>,
    /// Each pixel's summed brightness at the last check.
    earlier: Vec<f32>,
}

impl Blocks {
    pub fn new(area: Rect) -> Self {
        Self { area, stops: vec![None; area.tiles([BLOCK; 2]).count()], earlier: Vec::new() }
    }

    /// The whole blocks that cover `area`.
    pub fn cover(area: Rect, view: &View) -> Rect {
        let (x, y) = (area.x / BLOCK * BLOCK, area.y / BLOCK * BLOCK);
        let right = (area.x + area.width).next_multiple_of(BLOCK).min(view.width);
        let bottom = (area.y + area.height).next_multiple_of(BLOCK).min(view.height);
        Rect { x, y, width: right - x, height: bottom - y }
    }

    /// The first sample count above `taken` at which to call [`Self::check`].
    pub fn next_check(taken: u32) -> u32 {
        (taken + 1).checked_next_power_of_two().unwrap_or(u32::MAX).max(MIN_SAMPLES / 2)
    }

    /// The sample count at which a pixel stopped, if it has.
    pub fn stop_of(&self, [x, y]: [u32; 2]) -> Option<u32> {
        let (column, row) = ((x - self.area.x) / BLOCK, (y - self.area.y) / BLOCK);
        self.stops[(row * self.area.width.div_ceil(BLOCK) + column) as usize]
    }

    /// Stops the blocks whose two halves of `taken` samples agree to within `noise`.
    pub fn check(&mut self, brightness: Vec<f32>, taken: u32, noise: f32) {
        if taken >= MIN_SAMPLES {
            // Half of the difference between the halves estimates the error of their mean.
            let squared_error = |pixel| {
                let [whole, half] = [&brightness, &self.earlier].map(|sums| f64::from(sums[self.area.index_of(pixel)]));
                ((whole - 2.0 * half) / f64::from(taken)).powi(2) / (whole / f64::from(taken)).max(DARKEST)
            };
            for (block, stop) in self.area.tiles([BLOCK; 2]).zip(&mut self.stops).filter(|(_, stop)| stop.is_none()) {
                let error = (block.pixels().map(squared_error).sum::<f64>() / block.pixel_count() as f64).sqrt();
                *stop = (error < f64::from(noise)).then_some(taken);
            }
        }
        self.earlier = brightness;
    }
}
