//! Rays that are invalid, run along axes, or have extreme lengths and ranges.

use anyray::Ray;
use glam::{Affine3A, Vec3, vec3};

use crate::common::{
    check, check_against,
    rays::{aimed, ray},
    reference::Expected,
    seeded,
    shapes::{self, blob, sheet},
    world::{Draw, Part, World, placed},
};

#[test]
fn invalid_rays_miss_and_leave_their_neighbours_alone() {
    let world = shapes::sphere(3).into();
    let good = ray(vec3(0.1, 0.2, -3.0), vec3(0.01, 0.02, 1.0));
    let mut bad = vec![
        Ray { direction: [0.0; 3], ..good },
        Ray { direction: [-0.0; 3], ..good },
        Ray { t_min: 5.0, t_max: 1.0, ..good },
        Ray { t_max: -f32::INFINITY, ..good },
        Ray { t_max: f32::NAN, ..good },
    ];
    for value in [f32::NAN, -f32::NAN, f32::INFINITY, -f32::INFINITY] {
        for field in 0..7 {
            let mut fields: [f32; 8] = bytemuck::cast(good);
            fields[field] = value;
            bad.push(bytemuck::cast(fields));
        }
    }
    let rays: Vec<_> = bad.into_iter().flat_map(|bad| [bad, good]).collect();
    for (_, found) in check(&world, &rays) {
        assert!(found.all.as_chunks().0.iter().all(|[bad, good]| bad.is_empty() && good.len() == 2));
    }
}

#[test]
fn no_rays_give_no_hits() {
    let world = sheet(1).into();
    for (_, found) in check_against(&world, &Expected::new(&world, &[], 0xff)) {
        assert!(found.closest.is_empty());
    }
}

#[test]
fn rays_along_axes_with_zeros_of_either_sign() {
    let rng = &mut seeded(1);
    // The origins are on a lattice that holds every plane of the cubes, and so of the boxes around them.
    let cubes = [0.25, 0.5, 1.0].map(|size| shapes::cube(4).map(|v| v * size));
    let part = cubes.into_iter().fold(blob(4).map(|v| v * 1.5), Part::join);
    let draw = |_| {
        let origin = (rng.point() * 10.0).round() / 8.0 * rng.point().signum();
        let mut direction = rng.point() * *rng.choice(&[0.0, 0.0, 1e-42, 1e-30, 1e-12]).unwrap();
        for _ in 0..rng.usize(1..=2) {
            direction[rng.usize(..3)] = if rng.bool() { 1.0 } else { -1.0 };
        }
        ray(origin, direction)
    };
    let rays: Vec<_> = (0..1500).map(draw).collect();
    let moved = placed(0, Affine3A::from_translation(Vec3::splat(0.5)));
    let mut world = World::from(part);
    check(&world, &rays);
    world.instances.push(moved);
    check(&world, &rays);
}

#[test]
fn distances_are_in_units_of_the_direction() {
    let rng = &mut seeded(2);
    let world = shapes::crowd(rng, 12);
    let stretch = |ray: Ray| {
        let factor = rng.magnitude(-40.0, 40.0);
        Ray {
            direction: ray.direction.map(|d| d * factor),
            t_min: ray.t_min / factor,
            t_max: ray.t_max / factor,
            ..ray
        }
    };
    let rays: Vec<_> = aimed(&mut seeded(3), &world, 1000).into_iter().map(stretch).collect();
    check(&world, &rays);
}

#[test]
fn rays_from_far_away() {
    let rng = &mut seeded(4);
    let draw = |_| {
        let direction = rng.direction();
        ray(rng.point() - direction * rng.magnitude(6.0, 17.0), direction)
    };
    check(&blob(6).into(), &(0..1000).map(draw).collect::<Vec<_>>());
}

#[test]
fn a_range_leaves_out_both_of_its_ends_and_may_reach_behind_the_origin() {
    let layers = [-1.0, 0.0, 1.0, 2.0].map(|z| sheet(2).map(|v| v + Vec3::Z * z));
    let world = World::of_mesh(layers.to_vec());
    let cases: [(f32, f32, &[f32]); 7] = [
        (0.0, f32::INFINITY, &[1.0, 2.0]),
        (0.0, 2.0, &[1.0]),
        (1.0, 2.0f32.next_up(), &[2.0]),
        (1.0f32.next_down(), 1.0f32.next_up(), &[1.0]),
        (1.0, 1.0, &[]),
        (-3.0, -0.5, &[-1.0]),
        (f32::MIN, f32::MAX, &[-1.0, 0.0, 1.0, 2.0]),
    ];
    let rays = cases.map(|(t_min, t_max, _)| Ray { t_min, t_max, ..ray(vec3(0.3, 0.1, 0.0), Vec3::Z) });
    for (_, found) in check(&world, &rays) {
        for (rows, (t_min, t_max, times)) in found.all.iter().zip(cases) {
            assert_eq!(rows.iter().map(|row| row.hit.t).collect::<Vec<_>>(), times, "from {t_min} to {t_max}");
        }
    }
}
