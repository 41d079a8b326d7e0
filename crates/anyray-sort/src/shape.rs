//! How a sort of a given size is cut into workgroups and dispatches.

use anyray_gpu::Gpu;

use crate::{job::Job, kernels::RADIX};

/// The tiles for a sort of one workgroup, smallest first.
const SINGLE_TILES: [Tile; 4] = [Tile::new(256, 4), PORTABLE_TILE, Tile::new(512, 8), Tile::new(512, 16)];
/// The tiles for a sort of many workgroups: the first that gives no more than [`MAX_UNREDUCED_TILES`], else the last.
const TILES: [Tile; 4] = [Tile::new(256, 4), PORTABLE_TILE, Tile::new(256, 16), Tile::new(512, 8)];
/// A tile that fits WebGPU's default limits.
const PORTABLE_TILE: Tile = Tile::new(256, 8);
/// The most tiles whose counts each scatter workgroup adds up by itself. Past this, a reduce dispatch is quicker.
const MAX_UNREDUCED_TILES: u32 = 128;
/// The most keys for which an atomic on each is quicker than a count dispatch.
const MAX_CHAINED_KEYS: u32 = 1 << 17;

/// The tile, and the dispatches that a pass takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub tile: Tile,
    pub strategy: Strategy,
    /// Whether 32 threads are likely to stay in step without barriers. It changes the speed, never the result.
    pub in_step: bool,
    /// Bits to flip in each lane's number. Tests set some, to imitate a GPU that serves atomics out of lane order.
    pub lane_flips: u32,
}

/// The keys that one workgroup holds: `rounds` for each of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub threads: u32,
    pub rounds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Strategy {
    /// One workgroup makes every pass in its own memory.
    Single,
    /// One count, then a scatter for each pass, which also counts for the next.
    Chained,
    /// Count, then scatter.
    Direct,
    /// Count, reduce, then scatter.
    Reduced,
}

impl Tile {
    /// The kernels need a thread for each digit, pairs of 32-thread groups, room for the scan and 16-bit places.
    const fn new(threads: u32, rounds: u32) -> Self {
        assert!(threads >= RADIX && threads.is_multiple_of(64));
        assert!(threads * rounds >= 4 * RADIX && threads * rounds < 1 << 16);
        Self { threads, rounds }
    }

    pub const fn keys(self) -> u32 {
        self.threads * self.rounds
    }

    fn fits(self, limits: &wgpu::Limits) -> bool {
        // The stage, the counters, three rows of sums and a padded flag.
        let words = self.keys() + self.threads / 64 * RADIX + 3 * RADIX + 4;
        self.threads <= limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
            && 4 * words <= limits.max_compute_workgroup_storage_size
    }
}

impl Shape {
    pub fn choose(gpu: &Gpu, job: &Job) -> Self {
        // On a CPU, compiling more kernels costs more than a better tile saves.
        let limits = gpu.device().limits();
        let is_usable = |tile: &Tile| if gpu.is_software() { *tile == PORTABLE_TILE } else { tile.fits(&limits) };
        let in_step = gpu.device().adapter_info().subgroup_min_size >= 32 && crate::tuning::get("BAR").is_none();
        let shape = |tile, strategy| Self { tile, strategy, in_step, lane_flips: 0 };
        let is_few = |tile: &Tile| job.capacity <= MAX_UNREDUCED_TILES * tile.keys();

        if let Some(threads) = crate::tuning::get("T") {
            let strategy = [Strategy::Single, Strategy::Chained, Strategy::Direct, Strategy::Reduced]
                [crate::tuning::get("S").unwrap() as usize];
            return shape(Tile::new(threads, crate::tuning::get("R").unwrap()), strategy);
        }
        if let Some(tile) = SINGLE_TILES.into_iter().filter(is_usable).find(|tile| job.capacity <= tile.keys()) {
            return shape(tile, Strategy::Single);
        }
        let mut tiles = TILES.into_iter().filter(is_usable);
        match tiles.clone().find(is_few) {
            Some(tile) if job.segments.is_none() && job.capacity <= MAX_CHAINED_KEYS => shape(tile, Strategy::Chained),
            Some(tile) if job.segments.is_none() => shape(tile, Strategy::Direct),
            _ => shape(tiles.next_back().unwrap_or(PORTABLE_TILE), Strategy::Reduced),
        }
    }
}
