//! Brute force in f64: every ray against every triangle.
//!
//! f32 cannot tell on which side of an edge a ray passes when it passes within rounding of it. So each crossing is either
//! certain or merely possible, and carries the bounds on its errors that `docs/exactness.md` derives.

use anyray::{Hit, HitIds, Instance, NONE, Ray};
use glam::{DAffine3, DMat3, DVec2, DVec3, Vec3, Vec3Swizzles};

use super::{
    built::{Found, Row},
    world::{Part, World},
};

/// The relative error of one rounding to f32.
pub const U: f64 = f32::EPSILON as f64 / 2.0;
/// The triangle test sees a vertex within this share of its distance from the ray's origin.
const VERTEX_ERROR: f64 = 16.0 * U;
/// An instance that would drift by more than this share of its size is translated in a way that does not drift.
const MAX_DRIFT: f64 = 1.0 / 2048.0;

/// A true value, and how far from it a computed one may be.
#[derive(Clone, Copy, Debug)]
pub struct Within<T>(pub T, pub f64);

#[derive(Clone, Debug)]
pub struct Crossing {
    /// The instance, geometry and primitive.
    pub ids: [u32; 3],
    /// Whether rounding cannot turn it into a miss.
    pub is_certain: bool,
    /// Whether the ray sees the vertices anticlockwise in object space.
    pub is_anticlockwise: bool,
    pub t: Within<f64>,
    pub uv: Within<DVec2>,
    pub normal: Within<DVec3>,
}

/// Rays, and all the crossings that each may have.
#[derive(Clone, Debug)]
pub struct Expected {
    pub rays: Vec<Ray>,
    pub cull_mask: u8,
    pub crossings: Vec<Vec<Crossing>>,
}

/// An instance's inverse, and what computing and applying it in f32 can lose.
struct Placement {
    inverse: DMat3,
    translation: DVec3,
    /// Bounds the terms that each entry of the inverse is summed from. It is zero for the identity, which loses nothing.
    terms: DMat3,
    /// The inverse's own error moves a vertex by at most this share of its distance from the object's origin.
    vertex_error: f64,
    /// How far rounding in the translation moves the whole object.
    drift: f64,
}

impl Placement {
    fn new(transform: DAffine3, mesh: &[Part]) -> Self {
        let (m, size) = (transform.matrix3.abs(), transform.matrix3.determinant().abs());
        let cross = |a: DVec3, b: DVec3| a.yzx() * b.zxy() + a.zxy() * b.yzx();
        let cofactors =
            DMat3::from_cols(cross(m.y_axis, m.z_axis), cross(m.z_axis, m.x_axis), cross(m.x_axis, m.y_axis));
        let cancellation = m.x_axis.dot(cofactors.x_axis) / size;
        let terms = if transform == DAffine3::IDENTITY { DMat3::ZERO } else { cofactors.transpose() / size };
        let vertex_error = (9.0 + 5.0 * cancellation) * U * (terms * m * DVec3::ONE).max_element();
        let (inverse, translation) = (transform.matrix3.inverse(), transform.translation);
        let corners = || mesh.iter().flat_map(Part::active).flatten();
        let extent = corners().fold(Vec3::MIN, Vec3::max) - corners().fold(Vec3::MAX, Vec3::min);
        let drift = 8.0 * U * (inverse.abs() * translation.abs()).max_element();
        let is_far = drift > 1.01 * MAX_DRIFT * f64::from(extent.max_element());
        Self { inverse, translation, terms, vertex_error, drift: if is_far { 0.0 } else { drift } }
    }
}

/// A vertex as a ray sees it: a point in a plane where the ray is (0, 0), and the time at which the ray passes it.
#[derive(Clone, Copy)]
struct Seen {
    point: Within<DVec2>,
    t: Within<f64>,
    /// A bit for each side of the ray, on each axis, that the vertex is certainly on.
    sides: u32,
}

/// A ray in an instance's space.
struct View<'a> {
    ray: &'a Ray,
    placement: &'a Placement,
    origin: DVec3,
    direction: DVec3,
    axis: usize,
    /// How far rounding moves the ray's origin, and each unit of its length.
    origin_error: f64,
    direction_error: f64,
}

impl<'a> View<'a> {
    fn new(ray: &'a Ray, placement: &'a Placement) -> Self {
        let origin = Vec3::from(ray.origin).as_dvec3() - placement.translation;
        let direction = Vec3::from(ray.direction).as_dvec3();
        Self {
            ray,
            placement,
            origin: placement.inverse * origin,
            direction: placement.inverse * direction,
            axis: (placement.inverse * direction).abs().max_position(),
            origin_error: placement.drift + 4.0 * U * (placement.terms * origin.abs()).max_element(),
            direction_error: 3.0 * U * (placement.terms * direction.abs()).max_element(),
        }
    }

    fn see(&self, vertex: Vec3) -> Seen {
        let (vertex, speed) = (vertex.as_dvec3(), self.direction[self.axis]);
        let relative = vertex - self.origin;
        let t = relative[self.axis] / speed;
        let aside = relative - self.direction * t;
        let point = DVec2::new(aside[(self.axis + 1) % 3], aside[(self.axis + 2) % 3] * speed.signum());
        let moved = self.origin_error
            + self.direction_error * t.abs()
            + self.placement.vertex_error * vertex.abs().max_element();
        let error = VERTEX_ERROR * relative.abs().max_element() + 2.0 * moved;
        let sides = point.cmpgt(DVec2::splat(error)).bitmask() | point.cmplt(DVec2::splat(-error)).bitmask() << 2;
        Seen { point: Within(point, error), t: Within(t, error / speed.abs()), sides }
    }

    fn cross(&self, ids: [u32; 3], corners: [Vec3; 3], seen: [Seen; 3]) -> Option<Crossing> {
        let edge = |Within(a, a_error): Within<DVec2>, Within(b, b_error): Within<DVec2>| {
            let error = a_error * b.abs().element_sum() + b_error * a.abs().element_sum() + 2.0 * a_error * b_error;
            (a.perp_dot(b), error)
        };
        let edges = [1, 2, 0].map(|start| edge(seen[start].point, seen[(start + 1) % 3].point));
        let (weights, errors) = (DVec3::from(edges.map(|edge| edge.0)), DVec3::from(edges.map(|edge| edge.1)));
        let (left, right) = (weights.cmpgt(errors), weights.cmplt(-errors));
        if left.any() && right.any() {
            return None;
        }

        let times = DVec3::from(seen.map(|vertex| vertex.t.0));
        let (area, area_error) = (weights.element_sum(), errors.element_sum());
        let (mut early, mut late) = (times.min_element(), times.max_element());
        let mut uv = Within(DVec2::splat(0.5), 0.5 + 8.0 * U);
        if area.abs() > 2.0 * area_error {
            let (shares, errors) = (weights / area, errors / (area.abs() - area_error));
            let t = shares.dot(times);
            let error = errors.dot((times - t).abs());
            (early, late) = (early.max(t - error), late.min(t + error));
            uv = Within(shares.yz(), errors.element_sum() + 16.0 * U);
        }
        let rounding = seen.iter().map(|vertex| vertex.t.1).fold(0.0, f64::max);
        let (early, late) = (early - rounding, late + rounding);
        let (t_min, t_max) = (f64::from(self.ray.t_min), f64::from(self.ray.t_max));
        (late > t_min && early < t_max).then(|| Crossing {
            ids,
            is_certain: (left.all() || right.all()) && early > t_min && late < t_max,
            is_anticlockwise: area < 0.0,
            t: Within(early.midpoint(late), (late - early) / 2.0),
            uv,
            normal: self.normal(corners.map(|corner| corner.as_dvec3())),
        })
    }

    fn normal(&self, [a, b, c]: [DVec3; 3]) -> Within<DVec3> {
        let turn = self.placement.inverse.transpose();
        let normal = turn * (b - a).cross(c - a);
        let terms = (turn.abs() * DVec3::ONE).length() * a.distance(b) * a.distance(c);
        Within(normal.normalize_or_zero(), (16.0 * U + self.placement.vertex_error) * terms / normal.length())
    }

    fn cross_part(&self, [instance, geometry]: [u32; 2], part: &Part, found: &mut Vec<Crossing>) {
        let seen: Vec<_> = part.positions.iter().map(|&vertex| self.see(vertex)).collect();
        let sides = |index: u32| seen.get(index as usize).map_or(0, |vertex| vertex.sides);
        for (primitive, &[a, b, c]) in (0..).zip(&part.triangles) {
            if sides(a) & sides(b) & sides(c) == 0
                && let Some(corners) = part.corners([a, b, c])
            {
                found.extend(self.cross([instance, geometry, primitive], corners, [a, b, c].map(|i| seen[i as usize])));
            }
        }
    }
}

fn is_valid(ray: &Ray) -> bool {
    let (origin, direction) = (Vec3::from(ray.origin), Vec3::from(ray.direction));
    origin.is_finite()
        && direction.is_finite()
        && direction != Vec3::ZERO
        && ray.t_min.is_finite()
        && ray.t_min <= ray.t_max
}

impl Crossing {
    pub fn matches(&self, row: &Row) -> bool {
        let uv = DVec2::from(row.hit.uv.map(f64::from));
        let normal = Vec3::from(row.normal).as_dvec3();
        self.ids == row.ids()
            && (f64::from(row.hit.t) - self.t.0).abs() <= self.t.1
            && (uv - self.uv.0).abs().max_element() <= self.uv.1
            && normal.distance(self.normal.0) <= self.normal.1.min(2.1)
    }
}

impl Expected {
    pub fn new(world: &World, rays: &[Ray], cull_mask: u8) -> Self {
        let is_seen = |(_, instance, _): &(_, &Instance, _)| instance.mask & cull_mask != 0;
        let mut crossings = vec![Vec::new(); rays.len()];
        for (index, instance, transform) in world.active_instances().filter(is_seen) {
            let placement = Placement::new(transform, &world.meshes[instance.mesh]);
            for (ray, found) in rays.iter().zip(&mut crossings).filter(|(ray, _)| is_valid(ray)) {
                let view = View::new(ray, &placement);
                for (geometry, part) in (0..).zip(&world.meshes[instance.mesh]) {
                    view.cross_part([index, geometry], part, found);
                }
            }
        }
        Self { rays: rays.to_vec(), cull_mask, crossings }
    }

    /// For rays that see every instance, and of which a fifth are sure to hit, so that checking them proves something.
    pub fn with_hits(world: &World, rays: &[Ray]) -> Self {
        let expected = Self::new(world, rays, 0xff);
        let hits = expected.crossings.iter().filter(|all| all.iter().any(|crossing| crossing.is_certain)).count();
        assert!(5 * hits >= rays.len().max(1), "only {hits} of {} rays are sure to hit", rays.len());
        expected
    }

    /// The first way in which the answers for a ray are wrong.
    pub fn fault(&self, ray: usize, found: &Found) -> Option<&'static str> {
        const MISS: Row = Row {
            hit: Hit { t: f32::INFINITY, uv: [0.0; 2], primitive: NONE },
            owner: HitIds { instance: NONE, geometry: NONE },
            normal: [0.0; 3],
        };
        let (crossings, all) = (&self.crossings[ray], &found.all[ray]);
        let mut ids: Vec<_> = all.iter().map(Row::ids).collect();
        ids.sort_unstable();
        // Crossings are in the order of their indices.
        let is_true = |row: &Row| {
            crossings.binary_search_by_key(&row.ids(), |crossing| crossing.ids).is_ok_and(|i| crossings[i].matches(row))
        };
        let is_in_range = |row: &Row| self.rays[ray].t_min < row.hit.t && row.hit.t < self.rays[ray].t_max;
        let is_missed = |crossing: &Crossing| crossing.is_certain && ids.binary_search(&crossing.ids).is_err();
        let faults = [
            (crossings.iter().any(is_missed), "a crossing is missed"),
            (!all.iter().all(is_true), "a crossing is false or inexact"),
            (!all.iter().all(is_in_range), "a crossing is outside the ray's range"),
            (ids.array_windows().any(|[a, b]| a == b), "a crossing is reported twice"),
            (found.closest[ray] != *all.first().unwrap_or(&MISS), "the closest hit is not the first crossing"),
            (
                !all.contains(&found.any[ray]) && !(all.is_empty() && found.any[ray] == MISS),
                "the any-hit is no crossing",
            ),
        ];
        faults.into_iter().find_map(|(is_wrong, fault)| is_wrong.then_some(fault))
    }

    pub fn check(&self, found: &Found) {
        let faults: Vec<_> = (0..self.rays.len()).filter_map(|ray| Some((ray, self.fault(ray, found)?))).collect();
        if let Some(&(ray, fault)) = faults.first() {
            let (crossings, all) = (&self.crossings[ray], &found.all[ray]);
            panic!(
                "{} of {} rays are wrong. In ray {ray}, {fault}\n{:?}\nexpected {:?}\nall {:?}\nclosest {:?}\nany {:?}",
                faults.len(),
                self.rays.len(),
                self.rays[ray],
                &crossings[..crossings.len().min(6)],
                &all[..all.len().min(6)],
                found.closest[ray],
                found.any[ray],
            );
        }
    }
}
