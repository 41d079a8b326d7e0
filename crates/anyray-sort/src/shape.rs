//! How a sort of a given size is cut into workgroups and dispatches.

use anyray_gpu::Gpu;

use crate::{kernels::Tile, passes::Job};

/// The most tiles whose counts each scatter workgroup adds up by itself. Past this, a reduce dispatch is quicker.
const MAX_UNREDUCED_TILES: u32 = 128;

/// The tile, and the dispatches that a pass takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub tile: Tile,
    pub strategy: Strategy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// One workgroup makes every pass in its own memory.
    Single,
    /// Count, then scatter.
    Direct,
    /// Count, reduce, then scatter.
    Reduced,
}

impl Shape {
    pub fn choose(_gpu: &Gpu, job: &Job) -> Self {
        let tile = Tile { threads: 256, rounds: 8 };
        let strategy = match job.capacity.div_ceil(tile.keys()) {
            0..=1 => Strategy::Single,
            2..=MAX_UNREDUCED_TILES => Strategy::Direct,
            _ => Strategy::Reduced,
        };
        Self { tile, strategy }
    }
}
