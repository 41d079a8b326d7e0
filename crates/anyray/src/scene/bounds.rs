//! Boxes in f64, and the choice of the points that the GPU's f32 coordinates are measured from.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::{Coordinate, parallel::ITEMS_PER_PIECE};

/// A box that is no further from zero than this many times its size stays where it is, at a cost of three bits.
const NEAR_SIZES: f64 = 4.0;
/// A mesh shares its neighbours' centre up to this many times its size away, at a cost of ten bits.
const SHARED_SIZES: f64 = 1024.0;

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    /// Of the points that are finite.
    pub fn of<T: Coordinate>(points: &[[T; 3]]) -> Self {
        if points.len() > ITEMS_PER_PIECE {
            return points.par_chunks(ITEMS_PER_PIECE).map(Self::of).reduce(|| Self::EMPTY, Self::join);
        }
        let finite = points.iter().map(widen).filter(|point| point.is_finite());
        finite.fold(Self::EMPTY, |bounds, point| bounds.join(Self { low: point, high: point }))
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// False for an empty box too.
    pub fn is_finite(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    pub fn transformed(self, transform: DAffine3) -> Self {
        let middle = transform.transform_point3(self.low.midpoint(self.high));
        let reach = transform.matrix3.abs() * (self.high - self.low) / 2.0;
        Self { low: middle - reach, high: middle + reach }
    }

    /// A point to measure from: zero on each axis where the box is near it. Elsewhere it is a round number next to the
    /// box, which any f32 in the box subtracts exactly.
    pub fn centre(self) -> DVec3 {
        if !(self.is_finite() && self.size() > 0.0) {
            return DVec3::ZERO;
        }
        let (middle, step) = (self.low.midpoint(self.high), self.size().log2().ceil().exp2());
        let is_far = middle.abs().cmpgt(DVec3::splat(NEAR_SIZES * self.size()));
        DVec3::select(is_far, (middle / step).round() * step, DVec3::ZERO)
    }

    /// The centre for a mesh that has moved from `before`: the same, unless that has become much less precise.
    pub fn centre_after(self, before: Self, centre: DVec3) -> DVec3 {
        let earlier_reach = if before.is_finite() { before.reach(centre) } else { 0.0 };
        if self.reach(centre) <= earlier_reach + NEAR_SIZES * self.size() && self.is_near_enough(centre) {
            centre
        } else {
            self.centre()
        }
    }

    pub fn is_near_enough(self, centre: DVec3) -> bool {
        self.reach(centre) <= SHARED_SIZES * self.size()
    }

    fn size(self) -> f64 {
        (self.high - self.low).max_element()
    }

    /// The largest coordinate, measured from `centre`.
    fn reach(self, centre: DVec3) -> f64 {
        (self.high - centre).max(centre - self.low).max_element()
    }
}

pub fn widen<T: Coordinate>(&[x, y, z]: &[T; 3]) -> DVec3 {
    DVec3::new(x.into(), y.into(), z.into())
}
