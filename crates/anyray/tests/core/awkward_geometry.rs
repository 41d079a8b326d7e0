//! Geometry that is empty, invalid, or made to defeat a builder.

use anyray::{Instance, MAX_COORDINATE};
use glam::{Affine3A, Vec3, vec3};

use crate::common::{
    built::{BUILDS, Built, Uploaded},
    check, check_against, on_every_tier,
    rays::{self, aimed, ray},
    reference::Expected,
    seeded,
    shapes::{self, blob, sheet, soup},
    world::{Draw, Part, World, placed},
};
use crate::stepwise::mean_steps;

#[test]
fn empty_structures_are_missed() {
    let rng = &mut seeded(1);
    let invalid = sheet(20).map(|_| Vec3::NAN);
    let no_vertices = Part { positions: Vec::new(), triangles: vec![[0, 1, 2]] };
    let meshes = vec![Vec::new(), vec![Part::default()], vec![invalid], vec![no_vertices]];
    let mut worlds: Vec<_> = meshes.iter().cloned().map(World::of_mesh).collect();
    worlds.push(World::default());
    worlds.push(World { meshes: vec![vec![sheet(1)]], instances: Vec::new() });
    worlds.push(World { meshes, instances: (0..4).map(Instance::of).collect() });
    let rays = [rays::scattered(rng, 40, 1.0), vec![ray(Vec3::ZERO, Vec3::Z), ray(Vec3::NEG_ONE, Vec3::ONE)]].concat();
    for world in worlds {
        for (_, found) in check_against(&world, &Expected::new(&world, &rays, 0xff)) {
            assert!(found.all.iter().all(Vec::is_empty));
        }
    }
}

#[test]
fn invalid_triangles_are_inactive_and_the_others_keep_their_indices() {
    let rng = &mut seeded(2);
    let whole = blob(10).shuffled(rng);
    let mut part = whole.clone();
    let vertices = part.positions.len();
    for value in
        [f32::NAN, -f32::NAN, f32::from_bits(u32::MAX), f32::INFINITY, -f32::INFINITY, f32::MAX, MAX_COORDINATE]
    {
        for axis in 0..3 {
            part.positions[rng.usize(..vertices)][axis] = value;
        }
    }
    for (i, triangle) in part.triangles.iter_mut().step_by(17).enumerate() {
        triangle[i % 3] = [vertices as u32, u32::MAX, 1 << 30, triangle[(i + 1) % 3]][i % 4];
    }
    check(&part.into(), &aimed(rng, &whole.into(), 1500));
}

#[test]
fn triangles_without_area_hide_nothing() {
    let rng = &mut seeded(3);
    let collapse = |i: usize| {
        let (a, b) = (rng.point(), rng.point());
        [[a, a, a], [a, a, b], [a, b, a], [a, a.midpoint(b), b]][i % 4]
    };
    let collapsed: Part = (0..400).map(collapse).collect();
    let through_corners = collapsed.positions.iter().map(|&corner| ray(corner - Vec3::Z * 4.0, Vec3::Z)).collect();
    let rays = [through_corners, rays::scattered(rng, 300, 1.0)].concat();
    check(&collapsed.join(blob(4)).into(), &rays);
}

#[test]
fn singular_and_non_finite_instances_are_inactive() {
    let rng = &mut seeded(4);
    let whole = shapes::crowd(rng, 48);
    let mut world = whole.clone();
    for (i, instance) in world.instances.iter_mut().step_by(2).enumerate() {
        let m = &mut instance.transform;
        match i {
            0..12 => m[i] = [f32::NAN, f32::INFINITY, -f32::INFINITY][i % 3],
            12..15 => m[4 * (i % 3)..][..3].fill(0.0),
            15..18 => *m = [1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0, 7.0, 8.0, 9.0, 0.0],
            _ => *m = [0.0; 12],
        }
    }
    check(&world, &aimed(rng, &whole, 500));
}

#[test]
fn a_hundred_thousand_triangles_with_one_centroid() {
    let rng = &mut seeded(5);
    let draw = |i: usize| {
        let reach = rng.point() * if i.is_multiple_of(500) { 1.0 } else { 0.01 };
        [reach, -reach, reach * rng.point()]
    };
    let world = (0..100_000).map(draw).collect::<Part>().into();
    let rays: Vec<_> =
        (0..24).map(|i| ray(rng.direction() * if i == 0 { 0.012 } else { 0.4 }, rng.direction())).collect();
    for (built, _) in check(&world, &rays) {
        // The first ray passes among the small triangles, and the others meet only the boxes of the 200 large ones.
        let steps = mean_steps(&built, &rays[1..]);
        assert!(steps < 1000.0, "{steps} steps a ray");
    }
}

#[test]
fn a_dense_cluster_and_one_far_outlier() {
    let rng = &mut seeded(6);
    let outlier: Part = [shapes::triangle(rng, Vec3::splat(1e12), 1e7)].into_iter().collect();
    let cluster = soup(rng, 3000, 0.03);
    let rays = [aimed(rng, &cluster.clone().into(), 500), vec![ray(Vec3::splat(2.0), Vec3::ONE)]].concat();
    for ((alone, _), (both, _)) in
        check(&cluster.clone().into(), &rays).iter().zip(check(&cluster.join(outlier).into(), &rays))
    {
        let (alone, both) = (mean_steps(alone, &rays), mean_steps(&both, &rays));
        // The root's grid is too coarse to tell its children apart, so a ray may have to visit all eight.
        assert!(both < alone + 8.0, "the outlier takes a ray from {alone} steps to {both}");
    }
}

/// Each shell is twice as large as the last, so the best tree is a chain, and rays along it keep every level waiting.
#[test]
fn chains_at_both_levels_stay_within_the_stack() {
    let rng = &mut seeded(7);
    let shell = |exponent: f32| {
        let size = exponent.exp2();
        (0..12).map(|_| shapes::triangle(rng, Vec3::ZERO, 0.3).map(|v| (v + Vec3::X) * size)).collect::<Part>()
    };
    let chain = (0..64).map(|i| i as f32 - 44.0).map(shell).fold(Part::default(), Part::join);
    let scaled = |i: usize| placed(0, Affine3A::from_scale(Vec3::splat((i as f32 / 4.0).exp2())));
    let world = World { meshes: vec![vec![chain]], instances: (0..100).map(scaled).collect() };
    let rays: Vec<_> = (0..12).map(|_| ray(Vec3::ZERO, Vec3::X + rng.point() * 0.1)).collect();
    check(&world, &rays);
}

#[test]
fn building_again_and_again_gives_the_same_valid_tree_and_the_same_bits() {
    let rng = &mut seeded(8);
    let world: World = blob(5).join(soup(rng, 300, 0.1)).map(|v| v * vec3(3.0, 1.0, 2.0)).into();
    let rays = aimed(rng, &world, 300);
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let (mut built, meshes) = (Built::new(gpu, &world, flags), Uploaded::all(gpu, &world));
            let (first, found) = (built.statistics(0), built.cast(&rays, 0xff));
            // A CPU runs workgroups a few at a time, so races between them show mostly on a GPU.
            for round in 0..if gpu.is_software() { 10 } else { 1000 } {
                built.build(&meshes, &world.instances);
                assert_eq!(built.statistics(0), first);
                if round % 10 == 9 {
                    let again = built.cast(&rays, 0xff);
                    assert!(again.closest == found.closest && again.all == found.all);
                }
            }
        }
    });
}
