//! Sets of rays.

use anyray::Ray;
use fastrand::Rng;
use glam::{Vec3, vec3};

use super::world::{Draw, World};

pub fn ray(origin: Vec3, direction: Vec3) -> Ray {
    Ray::new(origin.into(), direction.into())
}

/// Unrelated rays from all over the cube from `-reach` to `reach`.
pub fn scattered(rng: &mut Rng, count: usize, reach: f32) -> Vec<Ray> {
    (0..count).map(|_| ray(rng.point() * reach, rng.direction())).collect()
}

/// A narrow view of the origin from `eye`, in rows: rays that travel together.
pub fn camera(eye: Vec3, side: usize) -> Vec<Ray> {
    let (right, up) = eye.normalize().any_orthonormal_pair();
    let offset = |index: usize| ((index as f32 + 0.5) / side as f32 - 0.5) * 0.6;
    (0..side * side).map(|i| ray(eye, right * offset(i % side) + up * offset(i / side) - eye.normalize())).collect()
}

/// Rays at, or just past, random triangles, each from a distance that suits its triangle's size. So they find triangles
/// of any size anywhere. Their lengths vary, and a quarter have ranges that end near the triangle.
pub fn aimed(rng: &mut Rng, world: &World, count: usize) -> Vec<Ray> {
    let triangles: Vec<Vec<_>> =
        world.meshes.iter().map(|parts| parts.iter().flat_map(|part| part.active()).collect()).collect();
    let instances: Vec<_> = world.active_instances().collect();
    let draw = |index: usize| {
        let (_, instance, transform) = rng.choice(&instances).unwrap();
        let corners = rng.choice(&triangles[instance.mesh]).unwrap();
        let [a, b, c] = corners.map(|corner| transform.transform_point3(corner.as_dvec3()).as_vec3());
        let weights = vec3(rng.between(-0.1, 1.0), rng.between(-0.1, 1.0), rng.between(0.3, 1.0));
        let target = a + ((b - a) * weights.x + (c - a) * weights.y) / weights.element_sum();
        let origin =
            target + rng.direction() * (b - a).abs().max((c - a).abs()).max_element() * rng.magnitude(-2.0, 6.0);
        let t = rng.magnitude(-4.0, 4.0);
        let whole = ray(origin, (target - origin) / t);
        let (t_min, t_max) = (t * rng.between(-1.0, 1.1), t * rng.between(0.9, 1.5));
        if index.is_multiple_of(4) { Ray { t_min, t_max, ..whole } } else { whole }
    };
    (0..count).map(draw).collect()
}
