//! How a sort of a given size is cut into workgroups and dispatches.

use anyray_gpu::Gpu;

use crate::{
    job::{Job, Payload},
    kernels::RADIX,
};

/// The largest tile within WebGPU's default limits.
const PORTABLE_TILE: Tile = Tile::new(256, 14);
/// The one tile of a CPU, where compiling more kernels costs more than a better tile saves.
const SOFTWARE_TILE: Tile = Tile::new(256, 8);
/// Above this many keys, a merge has enough searches to gain from narrowing them first.
pub(crate) const MAX_UNNARROWED_KEYS: u32 = 1 << 16;

/// The ways to sort, each with the most keys and the fewest digits for which it is the fastest on an H200. A device
/// takes the first that it can run, or else a reduce with the portable tile.
pub(crate) fn choices(job: &Job) -> [(u32, usize, Strategy, Tile); 14] {
    use Strategy::*;
    // A larger tile writes longer runs of each digit, until its registers leave too few workgroups running.
    let largest = match job.key_type.bytes() + if job.payload == Payload::None { 0 } else { 4 } {
        4 => PORTABLE_TILE,
        8 => Tile::new(512, 23),
        _ => Tile::new(512, 18),
    };
    [
        (1 << 10, 0, Single, Tile::new(256, 4)),
        (1 << 11, 0, Single, Tile::new(256, 8)),
        (1 << 13, 0, Merged { most_runs: 8 }, Tile::new(256, 4)),
        (1 << 16, 3, Merged { most_runs: 8 }, Tile::new(256, 8)),
        (1 << 17, 6, Merged { most_runs: 4 }, Tile::new(256, 8)),
        (1 << 17, 4, Merged { most_runs: 8 }, Tile::new(256, 8)),
        (1 << 18, 6, Merged { most_runs: 4 }, Tile::new(512, 8)),
        (1 << 18, 6, Merged { most_runs: 8 }, Tile::new(256, 8)),
        (1 << 18, 0, Direct, Tile::new(512, 4)),
        (1 << 19, 0, Direct, Tile::new(512, 8)),
        (1 << 19, 0, Direct, Tile::new(256, 8)),
        (1 << 20, 0, Direct, Tile::new(512, 16)),
        (1 << 22, 0, Reduced, PORTABLE_TILE),
        (u32::MAX, 0, Reduced, largest),
    ]
}

/// The tile, and the dispatches that a sort takes.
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
    /// Each workgroup does that for a tile, and the tiles are merged, up to `most_runs` at a time. That number and
    /// the tile's keys are powers of two.
    Merged { most_runs: u32 },
    /// For each digit: count, then scatter.
    Direct,
    /// For each digit: count, reduce, then scatter. Only this strategy takes segments that are longer than a tile.
    Reduced,
}

impl Tile {
    /// The kernels need a thread for each digit, pairs of 32-thread groups, and 16-bit places.
    const fn new(threads: u32, rounds: u32) -> Self {
        assert!(threads >= RADIX && threads.is_multiple_of(64) && threads * rounds < 1 << 16);
        Self { threads, rounds }
    }

    pub const fn keys(self) -> u32 {
        self.threads * self.rounds
    }

    pub const fn counter_rows(self) -> u32 {
        self.threads / 64
    }

    pub fn fits(self, strategy: Strategy, limits: &wgpu::Limits) -> bool {
        // The stage of rank.wgsl, its padded flag, the scatter's offsets, and the sums of tile_rows.wgsl.
        let stage = self.keys().max((4 + self.counter_rows()) * RADIX);
        let words = stage + 4 + RADIX + if strategy == Strategy::Direct { 2 * RADIX } else { 0 };
        self.threads <= limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
            && 4 * words <= limits.max_compute_workgroup_storage_size
    }
}

impl Shape {
    pub fn choose(gpu: &Gpu, job: &Job) -> Self {
        let (limits, digits) = (gpu.device().limits(), job.first_bits().len());
        let suits = |&(most_keys, fewest_digits, strategy, tile): &(u32, usize, Strategy, Tile)| {
            let takes_job = job.segments.is_none() || strategy == Strategy::Single;
            takes_job && job.capacity <= most_keys && digits >= fewest_digits && tile.fits(strategy, &limits)
        };
        let chosen = choices(job).into_iter().find(suits).map(|(.., strategy, tile)| (strategy, tile));
        let (strategy, tile) = chosen.unwrap_or((Strategy::Reduced, PORTABLE_TILE));
        Self {
            tile: if gpu.is_software() { SOFTWARE_TILE } else { tile },
            strategy,
            in_step: gpu.device().adapter_info().subgroup_min_size >= 32,
            lane_flips: 0,
        }
    }

    /// How many runs each merge joins, in a sort of so many keys. Other strategies have no merges.
    pub fn merges(self, keys: u32) -> Vec<u32> {
        let Strategy::Merged { most_runs } = self.strategy else { return Vec::new() };
        let doublings = keys.div_ceil(self.tile.keys()).next_power_of_two().ilog2().max(1);
        let merges = doublings.div_ceil(most_runs.ilog2());
        (0..merges).rev().map(|later| 1 << ((doublings + later) / merges)).collect()
    }
}
