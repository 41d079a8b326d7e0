//! Checking the pieces of split leaves: what lies in each one's cell, and that the cells fill space without overlap.

use glam::{DVec3, UVec3};

const STEPS: u32 = 32;

/// The steps of a leaf's grid that one piece owns, from `first` up to but not including `end`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    first: UVec3,
    end: UVec3,
}

impl Cell {
    pub fn unpack(word: u32) -> Self {
        let field = |shift: u32| UVec3::from([0, 10, 20].map(|axis| (word >> (axis + shift)) % STEPS));
        Self { first: field(0), end: STEPS - field(5) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first.max(other.first).cmplt(self.end.min(other.end)).all()
    }

    /// Whether cells that do not overlap leave no gap.
    pub fn fill_space(cells: &[Self]) -> bool {
        cells.iter().map(|cell| cell.end.saturating_sub(cell.first).element_product()).sum::<u32>() == STEPS.pow(3)
    }

    /// The corners of the part of a leaf's one or two triangles that is in the cell.
    pub fn clip(self, corners: &[DVec3]) -> Vec<DVec3> {
        let low = corners.iter().copied().fold(DVec3::INFINITY, DVec3::min);
        let high = corners.iter().copied().fold(DVec3::NEG_INFINITY, DVec3::max);
        let extent = (high.as_vec3() - low.as_vec3()).max_element().max(2f32.powi(-60));
        let step = f64::from(f32::from_bits(extent.to_bits() & 0x7f80_0000)) / 16.0;
        let plane = |axis: usize, steps: u32| ((low[axis] / step).floor() + f64::from(steps)) * step;
        let clip_triangle = |&[b, c]: &[DVec3; 2]| {
            let mut polygon = vec![corners[0], b, c];
            for axis in 0..3 {
                if self.first[axis] > 0 {
                    polygon = keep(&polygon, |point| plane(axis, self.first[axis]) - point[axis]);
                }
                if self.end[axis] < STEPS {
                    polygon = keep(&polygon, |point| point[axis] - plane(axis, self.end[axis]));
                }
            }
            polygon
        };
        corners[1..].array_windows().flat_map(clip_triangle).map(|point| point.clamp(low, high)).collect()
    }
}

/// The part of a convex polygon where `depth` is not positive.
fn keep(polygon: &[DVec3], depth: impl Fn(DVec3) -> f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (&start, &end) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (from, to) = (depth(start), depth(end));
        if from <= 0.0 {
            kept.push(start);
        }
        if (from <= 0.0) != (to <= 0.0) {
            kept.push(start.lerp(end, from / (from - to)));
        }
    }
    kept
}
