//! Cutting a chain into dispatches, and a dispatch into tiles.
//!
//! A workgroup makes a tile of a dispatch's first level, then all that follows from that tile in the later ones. Where
//! a size is odd, a texel covers three of the level before, so neighbouring tiles overlap, and more with each level
//! that a dispatch takes on. The schedule weighs that repeated work against the cost of another dispatch.

use std::array;

/// The most levels that a dispatch makes.
pub const MAX_LEVELS: usize = 6;
/// The rows of the first level that one invocation makes.
pub const STRIP: u32 = 4;

/// What a dispatch costs, in texels of a first level that could be made in that time.
const DISPATCH_COST: u64 = 500_000;
/// How many times dearer a tile is when it reads the carry, whose texels are 16 bytes.
const CARRY_COST: u64 = 3;

/// One level as the workgroups of a dispatch see it. Workgroup `w` starts at texel `w * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The texels that a workgroup stores; the last along an axis stores all that it makes.
    pub stride: [u32; 3],
    /// The texels that a workgroup makes: those, and the ones that its later levels need beyond them.
    pub span: [u32; 3],
}

/// One dispatch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    /// The level that it reads, counted from the chain's source.
    pub source: usize,
    /// The levels that it makes.
    pub tilings: Vec<Tiling>,
    /// The texels of its first level that fit in a workgroup's memory.
    pub tile: [u32; 3],
    /// Its workgroups for one layer.
    pub grid: [u32; 3],
}

impl Pass {
    /// The last level that it makes.
    pub fn last(&self) -> usize {
        self.source + self.tilings.len()
    }

    /// The pass from `sizes[source]` to the end of `sizes` with the widest strides that fit in `tile`, if any do.
    fn new(sizes: &[[u32; 3]], source: usize, tile: [u32; 3]) -> Option<Self> {
        let sizes = &sizes[source..];
        // A column's third tap comes from the invocation to its right, which must exist.
        let room = [tile[0] - u32::from(has_three_taps(sizes[0][0])), tile[1], tile[2]];
        let levels = sizes.len() - 1;
        let spans = |axis: usize, mut span: u32| {
            let mut spans = [0; MAX_LEVELS];
            for level in (0..levels).rev() {
                spans[level] = span.min(sizes[level + 1][axis]);
                span = 2 * spans[level] + u32::from(has_three_taps(sizes[level][axis]));
            }
            spans
        };
        let widest = |axis: usize| {
            let most = (room[axis] >> (levels - 1)).max(1).min(sizes[levels][axis]);
            (1..=most).rev().map(|span| spans(axis, span)).find(|spans| spans[0] <= room[axis])
        };
        let spans = [widest(0)?, widest(1)?, widest(2)?];
        let last = spans.map(|spans| spans[levels - 1]);
        let tiling = |level: usize| Tiling {
            stride: array::from_fn(|axis| (last[axis] << (levels - 1 - level)).min(sizes[level + 1][axis])),
            span: spans.map(|spans| spans[level]),
        };
        let grid = array::from_fn(|axis| sizes[levels][axis].div_ceil(last[axis]));
        Some(Self { source, tilings: (0..levels).map(tiling).collect(), tile, grid })
    }

    fn cost(&self, layers: u32) -> u64 {
        let texels: u64 = self.grid.iter().chain(&self.tile).map(|&count| u64::from(count)).product();
        DISPATCH_COST + texels * u64::from(layers) * if self.source == 0 { 1 } else { CARRY_COST }
    }
}

/// Whether a texel of the next level covers three texels along an axis of this size.
pub fn has_three_taps(size: u32) -> bool {
    size > 1 && size % 2 == 1
}

/// The cheapest passes that make all of `sizes` from the first, with at most `most_levels` in each.
pub fn schedule(sizes: &[[u32; 3]], layers: u32, tile: [u32; 3], most_levels: usize) -> Vec<Pass> {
    // For each level, the cheapest way to it: its cost and its last pass.
    let mut best: Vec<(u64, Option<Pass>)> = vec![(0, None)];
    for last in 1..sizes.len() {
        let sources = last.saturating_sub(most_levels.min(MAX_LEVELS))..last;
        let passes = sources.filter_map(|source| Pass::new(&sizes[..=last], source, tile));
        let priced = passes.map(|pass| (best[pass.source].0 + pass.cost(layers), Some(pass)));
        best.push(priced.min_by_key(|(cost, _)| *cost).expect("one level always fits in a tile"));
    }
    let mut passes = Vec::new();
    let mut level = sizes.len() - 1;
    while let Some(pass) = best[level].1.take() {
        level = pass.source;
        passes.push(pass);
    }
    passes.reverse();
    passes
}
