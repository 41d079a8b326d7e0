//! Seeded rays that have only one right answer. Either side of a tie or a graze is right, so those are left out.

use fastrand::Rng;
use glam::{DVec3, Vec3};
use naga::RayFlag;

use crate::world::{SPHERE_RADIUS, World, point, sphere_centre};

/// How far a clear ray stays from each edge and silhouette, and its crossings from each other and from its ends.
pub const CLEARANCE: f64 = 2e-3;
/// The least cosine between a clear ray and the normal of what it crosses.
const LEAST_COSINE: f64 = 0.05;

/// As in `world.wgsl`.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Ray {
    pub origin: Vec3,
    pub t_min: f32,
    pub direction: Vec3,
    pub t_max: f32,
    pub flags: u32,
    pub cull_mask: u32,
    /// How many in four of its candidates it accepts.
    pub acceptance: u32,
    pub seed: u32,
}

impl Ray {
    fn random(rng: &mut Rng) -> Self {
        let origin = 4.0 * point(rng);
        Self {
            origin,
            t_min: if rng.bool() { 0.0 } else { 2.0 * rng.f32() },
            direction: (2.0 * point(rng) - origin).normalize() * (0.5 + rng.f32()),
            t_max: [f32::INFINITY, 1e9, 2.0 + 6.0 * rng.f32()][rng.usize(..3)],
            flags: 0,
            // The bits above the lowest eight mean nothing.
            cull_mask: [0xff, u32::MAX, rng.u32(..), 1 << rng.u32(..9)][rng.usize(..4)],
            acceptance: rng.u32(..=4),
            seed: rng.u32(..),
        }
    }
}

/// `count` rays without flags that are clear in all of `worlds`.
pub fn clear_rays(worlds: &[&World], seed: u64, count: usize) -> Vec<Ray> {
    let rng = &mut Rng::with_seed(seed);
    let rays = (0..3 * count).map(|_| Ray::random(rng));
    let clear: Vec<_> = rays.filter(|ray| worlds.iter().all(|world| world.is_clear(ray))).take(count).collect();
    assert_eq!(clear.len(), count);
    clear
}

/// Whether wgpu allows these flags together.
pub fn are_valid(flags: u32) -> bool {
    use RayFlag as F;
    let exclusive = [
        F::FORCE_OPAQUE | F::FORCE_NO_OPAQUE | F::CULL_OPAQUE | F::CULL_NO_OPAQUE,
        F::SKIP_TRIANGLES | F::SKIP_AABBS,
        F::SKIP_TRIANGLES | F::CULL_BACK_FACING | F::CULL_FRONT_FACING,
    ];
    exclusive.iter().all(|set| (flags & set.bits()).count_ones() <= 1)
}

/// Where a line meets a primitive or passes close to it.
struct Approach {
    t: f64,
    is_graze: bool,
}

fn approach_triangle(origin: DVec3, direction: DVec3, corners: &[Vec3]) -> Option<Approach> {
    let [a, b, c] = [0, 1, 2].map(|corner| corners[corner].as_dvec3() - origin);
    let normal = (b - a).cross(c - a);
    let facing = direction.dot(normal);
    let least =
        [b.cross(c), c.cross(a), a.cross(b)].map(|side| direction.dot(side) / facing).into_iter().fold(1.0, f64::min);
    let is_oblique = facing.abs() < LEAST_COSINE * direction.length() * normal.length();
    (least > -CLEARANCE).then(|| Approach { t: a.dot(normal) / facing, is_graze: least < CLEARANCE || is_oblique })
}

fn approach_sphere(origin: DVec3, direction: DVec3, centre: Vec3) -> Option<Approach> {
    let (offset, radius) = (centre.as_dvec3() - origin, f64::from(SPHERE_RADIUS));
    let middle = offset.dot(direction) / direction.length_squared();
    let cosine_squared = 1.0 - (offset - middle * direction).length_squared() / radius.powi(2);
    let t = middle - radius * cosine_squared.max(0.0).sqrt() / direction.length();
    (cosine_squared > -CLEARANCE).then_some(Approach { t, is_graze: cosine_squared < LEAST_COSINE.powi(2) })
}

impl World {
    fn is_clear(&self, ray: &Ray) -> bool {
        let mut approaches = Vec::new();
        for placement in self.slots.iter().flatten() {
            let inverse = placement.transform.as_daffine3().inverse();
            let origin = inverse.transform_point3(ray.origin.as_dvec3());
            let direction = inverse.transform_vector3(ray.direction.as_dvec3());
            let model = &self.models[placement.model];
            for (index, geometry) in model.geometries.iter().enumerate() {
                if model.has_boxes {
                    let centres = (0..geometry.corners.len() / 2).map(|primitive| sphere_centre(index, primitive));
                    approaches.extend(centres.filter_map(|centre| approach_sphere(origin, direction, centre)));
                } else {
                    let triangles = geometry.corners.chunks(3);
                    approaches.extend(triangles.filter_map(|corners| approach_triangle(origin, direction, corners)));
                }
            }
        }
        let mut times: Vec<_> = approaches.iter().map(|approach| approach.t).collect();
        times.extend([ray.t_min, ray.t_max].map(f64::from));
        times.sort_by(f64::total_cmp);
        approaches.iter().all(|approach| !approach.is_graze) && times.array_windows().all(|[a, b]| b - a > CLEARANCE)
    }
}
