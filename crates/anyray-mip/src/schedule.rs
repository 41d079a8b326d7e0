//! Cutting a chain into dispatches, and a dispatch into tiles.
//!
//! A workgroup makes a tile of a dispatch's first level, then all that follows from that tile in the later ones. Where
//! a size is odd, a texel covers three of the level before, so neighbouring tiles overlap, and more with each level
//! that a dispatch takes on. The schedule weighs that repeated work against the cost of another dispatch.

use std::array;

use crate::tile::Tile;

/// The most levels that a dispatch makes.
pub const MAX_LEVELS: usize = 5;
/// A texel between dispatches is four f32.
pub const CARRY_TEXEL_BYTES: u64 = 16;
/// The largest level to carry, where there is a choice. With the later ones, it fits in WebGPU's default binding.
const MAX_CARRIED_BYTES: u64 = 64 << 20;

// Costs in picoseconds, as on an H200. Those of texels are for each one of a tile.
const DISPATCH_COST: u64 = 5_000_000;
const TEXEL_COST: u64 = 7;
/// A texel's cost when it is made from the carry, whose texels are 16 bytes and were written for the purpose.
const CARRIED_TEXEL_COST: u64 = 35;
/// What each level adds to a texel's cost, as invocations idle. It is hidden where texels are wide, and memory the limit.
const LEVEL_COST: u64 = 1;
/// More than any chain costs otherwise.
const OVERSIZED_CARRY_COST: u64 = 1 << 56;

/// What a schedule depends on, besides the sizes of the levels.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub layers: u32,
    pub is_volume: bool,
    pub texel_bytes: u32,
    /// The most levels that the device lets a dispatch write.
    pub most_levels: usize,
}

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

    fn cost(&self, source_size: [u32; 3], work: Work) -> u64 {
        let texels: u64 = self.grid.into_iter().chain([self.tile.texels(), work.layers]).map(u64::from).product();
        let later_levels = if work.texel_bytes > 4 { 0 } else { LEVEL_COST * self.tilings.len() as u64 };
        if self.source == 0 {
            return DISPATCH_COST + texels * (TEXEL_COST + later_levels);
        }
        let is_oversized = texel_count(source_size) * CARRY_TEXEL_BYTES > MAX_CARRIED_BYTES;
        DISPATCH_COST + texels * (CARRIED_TEXEL_COST + later_levels) + u64::from(is_oversized) * OVERSIZED_CARRY_COST
    }
}

pub fn texel_count(size: [u32; 3]) -> u64 {
    size.into_iter().map(u64::from).product()
}

/// Whether a texel of the next level covers three texels along an axis of this size.
pub fn has_three_taps(size: u32) -> bool {
    size > 1 && size % 2 == 1
}

/// The cheapest passes that make all of `sizes` from the first.
pub fn schedule(sizes: &[[u32; 3]], work: Work) -> Vec<Pass> {
    // For each level, the cheapest way to it: its cost and its last pass.
    let mut best: Vec<(u64, Option<Pass>)> = vec![(0, None)];
    for last in 1..sizes.len() {
        let sources = last.saturating_sub(work.most_levels.min(MAX_LEVELS))..last;
        let tile = |source: usize| Tile::suiting(sizes[source], work.is_volume, source > 0);
        let passes = sources.filter_map(|source| Pass::new(&sizes[..=last], source, tile(source)));
        let priced = passes.map(|pass| (best[pass.source].0 + pass.cost(sizes[pass.source], work), Some(pass)));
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
            let sizes = chain_of(size);
            let most_levels = rng.usize(1..=8);
            let mut made = 0;
            for pass in schedule(&sizes, Work { layers: 1, is_volume, texel_bytes, most_levels }) {
                assert!(pass.source == made && pass.tilings.len() <= most_levels);
                made = pass.last();
                (0..3).for_each(|axis| check_axis(&pass, &sizes[pass.source..], axis));
            }
            assert_eq!(made, sizes.len() - 1);
        }
    }

    #[test]
    fn large_odd_sizes_carry_what_a_default_binding_holds() {
        for size in [[399; 3], [511; 3], [1023; 3], [2047, 2047, 63], [8191, 8191, 1], [16383, 16383, 1]] {
            let sizes = chain_of(size);
            let passes = schedule(&sizes, Work { layers: 1, is_volume: size[2] > 1, texel_bytes: 4, most_levels: 4 });
            let carried: u64 = passes[1..].iter().map(|pass| texel_count(sizes[pass.source])).sum();
            assert!(carried * CARRY_TEXEL_BYTES <= 128 << 20, "{size:?}");
        }
    }

    fn chain_of(size: [u32; 3]) -> Vec<[u32; 3]> {
        (0..=size.iter().max().unwrap().ilog2()).map(|level| size.map(|side| (side >> level).max(1))).collect()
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
