//! Which way a geometry's triangles face, taken together.

use anyray_scene::{Bounds, Geometry};
use glam::{DVec3, Vec3};

/// A surface is closed if its triangles' normals cancel to within this share of its area.
const OPEN_SHARE: f64 = 1e-3;
/// It encloses something if its volume is above this share of its area to the power 3/2. A cube's is 0.07.
const LEAST_FULLNESS: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub struct Facing {
    pub area: f64,
    /// The sum of the normals, each times its triangle's area.
    pub normal: DVec3,
    /// Negative if the triangles face what they enclose.
    volume: f64,
    bounds: Bounds,
}

impl Facing {
    pub fn of(geometry: &Geometry) -> Self {
        let bounds = Bounds { min: Vec3::MAX, max: Vec3::MIN };
        let mut sum = Self { area: 0.0, normal: DVec3::ZERO, volume: 0.0, bounds };
        let mut apex = None;
        for [a, b, c] in geometry.corners().filter(|corners| corners.iter().all(|corner| corner.is_finite())) {
            let normal = (b.as_dvec3() - a.as_dvec3()).cross(c.as_dvec3() - a.as_dvec3()) / 2.0;
            sum.area += normal.length();
            sum.normal += normal;
            sum.volume += normal.dot(a.as_dvec3() - apex.get_or_insert(a).as_dvec3()) / 3.0;
            sum.bounds = Bounds { min: sum.bounds.min.min(a).min(b).min(c), max: sum.bounds.max.max(a).max(b).max(c) };
        }
        sum
    }

    /// Its box, if it is closed and faces inward.
    pub fn hull(self) -> Option<Bounds> {
        let is_closed = self.normal.length() < OPEN_SHARE * self.area;
        (is_closed && self.volume < -LEAST_FULLNESS * self.area.powf(1.5)).then_some(self.bounds)
    }
}
