//! How a sort of a given size is cut into workgroups and dispatches.

use anyray_gpu::Gpu;

use crate::{job::Job, kernels::RADIX};

/// The most keys for which each strategy and tile is the fastest on an H200. A device takes the first that it can run.
const CHOICES: [(u32, Strategy, Tile); 11] = [
    (1 << 10, Strategy::Single, Tile::new(256, 4)),
    (1 << 11, Strategy::Single, Tile::new(256, 8)),
    (1 << 15, Strategy::Merged, Tile::new(256, 4)),
    (1 << 16, Strategy::Merged, Tile::new(256, 8)),
    (1 << 18, Strategy::Direct, Tile::new(512, 4)),
    (1 << 18, Strategy::Direct, Tile::new(256, 8)),
    (1 << 19, Strategy::Direct, Tile::new(512, 8)),
    (1 << 20, Strategy::Direct, Tile::new(512, 16)),
    (u32::MAX, Strategy::Reduced, Tile::new(512, 16)),
    (u32::MAX, Strategy::Reduced, Tile::new(256, 16)),
    (u32::MAX, Strategy::Reduced, Tile::new(256, 14)),
];
/// The one tile of a CPU, where compiling more kernels costs more than a better tile saves.
const SOFTWARE_TILE: Tile = Tile::new(256, 8);
/// The base 2 logarithm of the most runs that one dispatch merges.
const MAX_MERGE_DOUBLINGS: u32 = 4;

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
    /// Each workgroup does that for a tile, and the tiles are merged. Their size must be a power of two.
    Merged,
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

    fn fits(self, strategy: Strategy, limits: &wgpu::Limits) -> bool {
        // The stage of rank.wgsl, its padded flag, the scatter's offsets, and the sums of tile_rows.wgsl.
        let stage = self.keys().max((4 + self.counter_rows()) * RADIX);
        let words = stage + 4 + RADIX + if strategy == Strategy::Direct { 2 * RADIX } else { 0 };
        self.threads <= limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x)
            && 4 * words <= limits.max_compute_workgroup_storage_size
    }
}

impl Shape {
    pub fn choose(gpu: &Gpu, job: &Job) -> Self {
        let limits = gpu.device().limits();
        let suits = |&(most_keys, strategy, tile): &(u32, Strategy, Tile)| {
            let takes_segments = matches!(strategy, Strategy::Single | Strategy::Reduced);
            job.capacity <= most_keys && tile.fits(strategy, &limits) && (job.segments.is_none() || takes_segments)
        };
        let (_, mut strategy, mut tile) = CHOICES.into_iter().find(suits).unwrap_or(CHOICES[CHOICES.len() - 1]);
        if let Some(threads) = crate::tuning::get("T") {
            strategy = [Strategy::Single, Strategy::Merged, Strategy::Direct, Strategy::Reduced]
                [crate::tuning::get("S").unwrap() as usize];
            tile = Tile::new(threads, crate::tuning::get("R").unwrap());
        } else if gpu.is_software() {
            tile = SOFTWARE_TILE;
        }
        Self { tile, strategy, in_step: gpu.device().adapter_info().subgroup_min_size >= 32, lane_flips: 0 }
    }

    /// How many runs each merge joins, for so many tiles.
    pub fn merges(self, tiles: u32) -> Vec<u32> {
        let doublings = tiles.next_power_of_two().ilog2().max(1);
        let merges = crate::tuning::get("M").unwrap_or(doublings.div_ceil(MAX_MERGE_DOUBLINGS));
        (0..merges).rev().map(|later| 1 << ((doublings + later) / merges)).collect()
    }
}
