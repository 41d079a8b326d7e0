//! Bounds and areas against a visit to every placed triangle.

use anyray_scene::{Geometry, Scene};
use glam::{Affine3A, DVec3, Quat, Vec3};

use crate::common::Polygons;

#[test]
fn measures_match_brute_force() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut vector = move || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 4.0 - 2.0;
        let mut scene = Scene::default();
        for mesh in 0..3 {
            let triangles = Polygons::random(seed + mesh).fanned().iter().map(|t| t.map(|at| at as u32)).collect();
            // The last vertex is in no triangle.
            let positions = (0..12).map(|_| vector()).chain([Vec3::splat(99.0)]).collect();
            scene.add_mesh(Geometry::new(positions, triangles));
        }
        for instance in 0..20 {
            let scale = if instance % 2 == 0 { Vec3::splat(vector().x) } else { vector() };
            let transform =
                Affine3A::from_scale_rotation_translation(scale, Quat::from_scaled_axis(vector()), vector());
            scene.add_instance(instance % 3, transform);
        }

        let (mut min, mut max, mut area, mut count) = (DVec3::INFINITY, DVec3::NEG_INFINITY, 0.0, 0);
        for instance in &scene.instances {
            for corners in scene.meshes[instance.mesh].geometries[0].corners() {
                let [a, b, c] =
                    corners.map(|corner| instance.transform.as_daffine3().transform_point3(corner.as_dvec3()));
                (min, max) = (min.min(a).min(b).min(c), max.max(a).max(b).max(c));
                (area, count) = (area + (b - a).cross(c - a).length() / 2.0, count + 1);
            }
        }
        let bounds = scene.bounds().unwrap();
        assert_eq!((bounds.min, bounds.max, scene.triangle_count()), (min.as_vec3(), max.as_vec3(), count));
        assert!((scene.area() - area).abs() <= 1e-6 * area, "{} is not {area}", scene.area());
    }
}

/// Visiting each of these triangles would take minutes.
#[test]
fn measures_ten_billion_placed_triangles() {
    let mut scene = Scene::default();
    let positions = (0..300_000).map(|at| [Vec3::ZERO, Vec3::X, Vec3::Y][at % 3]).collect();
    let mesh = scene.add_mesh(Geometry::new(positions, (0..100_000).map(|at| [0, 1, 2].map(|c| 3 * at + c)).collect()));
    for at in 0..100_000 {
        scene.add_instance(
            mesh,
            Affine3A::from_rotation_translation(Quat::from_rotation_y(at as f32), Vec3::X * at as f32),
        );
    }
    assert_eq!(scene.triangle_count(), 10_000_000_000);
    assert!((scene.area() / 5e9 - 1.0).abs() < 1e-6);
    assert_eq!(scene.bounds().unwrap().max.y.round(), 1.0);
}
