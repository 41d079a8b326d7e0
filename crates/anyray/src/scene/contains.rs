//! Whether points are inside a scene's closed surfaces.

use rayon::prelude::*;

use super::{
    Columns, Rays, Scene, WorldRay,
    hits::zeroed,
    parallel::ITEMS_PER_PIECE,
    rays::{Read, Source},
    stream::Search,
};
use crate::{Error, traversal::ANYRAY_ONE_INSTANCE};

/// Bounds the memory that the points' crossings take.
const POINTS_AT_ONCE: usize = 1 << 20;
/// The lines to try, far from each other and from the axes and diagonals that the faces of models lie along.
const LINES: [[f32; 3]; 3] = [[0.5377, 0.6211, 0.5702], [-0.8157, 0.2963, 0.4968], [0.2129, -0.7412, 0.6411]];

impl Scene {
    /// Whether each ray's origin is inside the instances that it can see. Its direction and range are not used.
    ///
    /// A point is inside a surface that a line through it crosses an odd number of times on both sides. Each closed
    /// instance is a surface, so instances may overlap, and the open ones together make one more, so a shell may come in
    /// pieces. A line that passes through a hole gives way to another. A point on a surface may fall either way.
    pub async fn contains(&self, points: impl Into<Rays<'_>>) -> Result<Vec<bool>, Error> {
        let points = points.into();
        let Source::Host(read) = &points.source else { return Err(Error::Mismatch("a sensor has no points")) };
        let mut inside = zeroed(points.count)?;
        for (first, inside) in (0..).step_by(POINTS_AT_ONCE).zip(inside.chunks_mut(POINTS_AT_ONCE)) {
            let block = read_block(read, first, inside.len());
            let mut undecided: Vec<usize> = (0..block.len()).collect();
            for line in LINES {
                let halves = Rays::from_fn(2 * undecided.len(), |first, rays| {
                    for (index, ray) in (first..).zip(rays) {
                        let direction = if index % 2 == 0 { line } else { line.map(|value| -value) };
                        *ray = WorldRay { direction, t_min: 0.0, t_max: f32::INFINITY, ..block[undecided[index / 2]] };
                    }
                });
                let mut verdicts = self.verdicts(halves.mask(points.mask).watch(points.watch)).await?.into_iter();
                undecided.retain(|&point| verdicts.next().flatten().map(|verdict| inside[point] = verdict).is_none());
            }
        }
        Ok(inside)
    }

    /// For each pair of opposite rays, whether they start inside, or `None` if they disagree.
    async fn verdicts(&self, halves: Rays<'_>) -> Result<Vec<Option<bool>>, Error> {
        if self.traversal_flags & ANYRAY_ONE_INSTANCE != 0 {
            let counts = self.count(halves).await?;
            return Ok(counts.as_chunks().0.iter().map(|counts: &[_; 2]| agreed(counts.map(|n| n as usize))).collect());
        }
        let starts = self.row_starts(&halves).await?;
        let mut instances = zeroed(starts[halves.count])?;
        let columns = Columns { instance: &mut instances, ..Columns::default() };
        self.stream(&halves, Search::All { starts: &starts }, &mut columns.into_array()).await?;
        let pairs = (0..halves.count / 2).into_par_iter().with_min_len(ITEMS_PER_PIECE);
        let crossed = |half: usize| &instances[starts[half]..starts[half + 1]];
        Ok(pairs.map_init(Vec::new, |sorted, pair| verdict(sorted, [2 * pair, 2 * pair + 1].map(crossed))).collect())
    }
}

fn read_block(read: &Read<'_>, first: usize, count: usize) -> Vec<WorldRay> {
    let mut block = vec![WorldRay::default(); count];
    let pieces = block.par_chunks_mut(ITEMS_PER_PIECE).enumerate();
    pieces.for_each(|(piece, points)| read(first + piece * ITEMS_PER_PIECE, points));
    block
}

fn agreed([ahead, behind]: [usize; 2]) -> Option<bool> {
    (ahead % 2 == behind % 2).then_some(ahead % 2 == 1)
}

/// Judges a point by the instance of each crossing ahead of it and behind it.
fn verdict(sorted: &mut Vec<(u32, usize)>, sides: [&[u32]; 2]) -> Option<bool> {
    sorted.clear();
    sorted.extend((0..2).flat_map(|side| sides[side].iter().map(move |&instance| (instance, side))));
    sorted.sort_unstable();
    let is_inside = |crossings: &[(u32, usize)]| {
        let ahead = crossings.partition_point(|&(_, side)| side == 0);
        agreed([ahead, crossings.len() - ahead]) == Some(true)
    };
    // If no instance holds the point, the closed ones add even numbers, and the totals speak for the open ones.
    if sorted.chunk_by(|a, b| a.0 == b.0).any(is_inside) { Some(true) } else { agreed(sides.map(<[u32]>::len)) }
}
