//! Cutting a chain into dispatches, and a dispatch into tiles.
//!
//! A workgroup makes a tile of a dispatch's first level, then all that follows from that tile in the later ones. Where
//! a size is odd, a texel covers three of the level before, so neighbouring tiles overlap, and more with each level
//! that a dispatch takes on. The schedule weighs that repeated work against the cost of another dispatch.

use std::array;

use crate::tile::Tile;

/// The most levels that a dispatch makes.
pub const MAX_LEVELS: usize = 6;

// Costs in picoseconds, as on an H200. Those of texels are for each one of a tile.
const DISPATCH_COST: u64 = 5_000_000;
const TEXEL_COST: u64 = 7;
/// A texel's cost when it is made from the carry, whose texels are 16 bytes and were written for the purpose.
const CARRIED_TEXEL_COST: u64 = 35;
/// What each level adds to a texel's cost, as invocations idle.
const LEVEL_COST: u64 = 1;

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
    pub tile: Tile,
    /// Its workgroups for one layer.
    pub grid: [u32; 3],
}

impl Pass {
    /// The last level that it makes.
    pub fn last(&self) -> usize {
        self.source + self.tilings.len()
    }

    /// The pass from `sizes[source]` to the end of `sizes` with the widest strides that fit in `tile`, if any do.
    fn new(sizes: &[[u32; 3]], source: usize, tile: Tile) -> Option<Self> {
        let sizes = &sizes[source..];
        // A column's third tap comes from the invocation to its right, which must exist.
        let mut room = tile.size;
        room[0] -= u32::from(has_three_taps(sizes[0][0]));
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
        let texels: u64 = self.grid.into_iter().chain([self.tile.texels(), layers]).map(u64::from).product();
        let first_level = if self.source == 0 { TEXEL_COST } else { CARRIED_TEXEL_COST };
        DISPATCH_COST + texels * (first_level + LEVEL_COST * self.tilings.len() as u64)
    }
}

/// Whether a texel of the next level covers three texels along an axis of this size.
pub fn has_three_taps(size: u32) -> bool {
    size > 1 && size % 2 == 1
}

/// The cheapest passes that make all of `sizes` from the first, with at most `most_levels` in each. `tiles` gives
/// those that suit a pass that reads a level.
pub fn schedule(
    sizes: &[[u32; 3]],
    layers: u32,
    tiles: impl Fn(usize) -> &'static [Tile],
    most_levels: usize,
) -> Vec<Pass> {
    // For each level, the cheapest way to it: its cost and its last pass.
    let mut best: Vec<(u64, Option<Pass>)> = vec![(0, None)];
    for last in 1..sizes.len() {
        let sources = last.saturating_sub(most_levels.min(MAX_LEVELS))..last;
        let choices = sources.flat_map(|source| tiles(source).iter().map(move |&tile| (source, tile)));
        let passes = choices.filter_map(|(source, tile)| Pass::new(&sizes[..=last], source, tile));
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Sizes that are too large to check on a software GPU are checked here, an axis at a time.
    #[test]
    fn tiles_store_each_texel_once_and_hold_all_that_they_read() {
        let mut rng = fastrand::Rng::with_seed(1);
        for width in 2..=16384u32 {
            let (is_volume, texel_bytes) = (width <= 2048 && rng.bool(), 1 << rng.u32(..5));
            let size = match is_volume {
                true => [width, rng.u32(1..=2048), rng.u32(1..=2048)],
                false => [width, rng.u32(1..=16384), 1],
            };
            let count = size.iter().max().unwrap().ilog2();
            let sizes: Vec<_> = (0..=count).map(|level| size.map(|side| (side >> level).max(1))).collect();
            let most_levels = rng.usize(1..=8);
            let mut made = 0;
            for pass in schedule(&sizes, 1, |level| Tile::suiting(sizes[level], is_volume, texel_bytes), most_levels) {
                assert!(pass.source == made && pass.tilings.len() <= most_levels);
                made = pass.last();
                (0..3).for_each(|axis| check_axis(&pass, &sizes[pass.source..], axis));
            }
            assert_eq!(made, count as usize);
        }
    }

    fn check_axis(pass: &Pass, sizes: &[[u32; 3]], axis: usize) {
        for (index, tiling) in pass.tilings.iter().enumerate() {
            let (stride, span, size) = (tiling.stride[axis], tiling.span[axis], sizes[index + 1][axis]);
            let last_start = (pass.grid[axis] - 1) * stride;
            assert!(stride <= span || pass.grid[axis] == 1);
            assert!(last_start < size && size <= last_start + span);
            assert!(span <= (pass.tile.size[axis] >> index).max(1));
            if let Some(before) = pass.tilings[..index].last() {
                let size_before = sizes[index][axis];
                assert!(before.stride[axis] == 2 * stride || pass.grid[axis] == 1);
                assert!(before.span[axis] >= (2 * span + size_before % 2).min(size_before));
            }
        }
    }
}
