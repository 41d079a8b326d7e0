//! Generated scenes of every shape and scale.

use anyray::Instance;
use fastrand::Rng;
use glam::{Affine3A, Vec3, vec3};

use crate::common::{
    built::{Built, FAST, Found},
    check, check_against, on_every_tier,
    rays::{self, aimed},
    reference::Expected,
    seeded,
    shapes::{self, blob, crowd, sheet, soup},
    world::{Draw, Part, World, placed},
};

fn check_aimed(rng: &mut Rng, world: impl Into<World>) {
    let world = world.into();
    check(&world, &aimed(rng, &world, 1000));
}

#[test]
fn a_mesh_of_mixed_geometries() {
    let rng = &mut seeded(1);
    let floor = sheet(1).map(|v| vec3(v.x, -0.3, v.y) * 3.0);
    let world = World::of_mesh(vec![blob(12), soup(rng, 800, 0.1), floor, shapes::slivers(rng, 100, 0.02)]);
    let sets = [rays::camera(vec3(2.0, 1.5, 3.0), 32), rays::scattered(rng, 1000, 1.5), aimed(rng, &world, 1000)];
    check(&world, &sets.concat());
}

#[test]
fn sizes_around_those_of_a_node_a_tile_and_a_level() {
    let rng = &mut seeded(2);
    let counts = [1, 2, 3, 7, 8, 9, 16, 17, 63, 64, 65, 255, 256, 257, 513, 2047, 2048, 2049];
    let meshes = counts.map(|count| vec![soup(rng, count, 0.1)]).to_vec();
    let beside = |mesh| placed(mesh, Affine3A::from_translation(Vec3::X * 2.0 * mesh as f32));
    check_aimed(rng, World { meshes, instances: (0..counts.len()).map(beside).collect() });
}

#[test]
fn a_large_mesh_in_shuffled_order() {
    let rng = &mut seeded(3);
    let world = blob(42).shuffled(rng).into();
    check(&world, &aimed(rng, &world, 500));
}

#[test]
fn overlapping_mirrored_and_sheared_instances() {
    let rng = &mut seeded(4);
    for count in [1, 2, 9, 300] {
        let world = crowd(rng, count);
        check(&world, &aimed(rng, &world, 400));
    }
}

#[test]
fn rays_see_only_the_instances_in_their_mask() {
    let rng = &mut seeded(5);
    let mut world = crowd(rng, 30);
    world.instances[7].mask = 0;
    let rays = aimed(rng, &world, 300);
    for cull_mask in [0, 0x01, 0x80, 0x5a, 0xff] {
        check_against(&world, &Expected::new(&world, &rays, cull_mask));
    }
    let lone = World { instances: vec![Instance { mask: 2, ..Instance::of(0) }], ..world };
    check_against(&lone, &Expected::new(&lone, &aimed(rng, &lone, 50), 1));
}

#[test]
fn a_mirror_image_keeps_its_normals_outward() {
    let mirrored = placed(0, Affine3A::from_scale(vec3(-2.0, 1.0, 1.0)));
    let world = World { meshes: vec![vec![shapes::cube(1)]], instances: vec![mirrored] };
    for (_, found) in check(&world, &[rays::ray(vec3(5.0, 0.25, 0.5), Vec3::NEG_X)]) {
        assert_eq!(found.closest[0].hit.t, 3.0);
        assert!(Vec3::from(found.closest[0].normal).abs_diff_eq(Vec3::X, 1e-6));
    }
}

#[test]
fn flat_scenes_on_each_axis() {
    let rng = &mut seeded(6);
    for (axis, level) in [(0, 0.0), (1, -3.0), (2, 1000.5)] {
        let flatten = |v: Vec3| {
            let mut point = [level, v.x, v.y];
            point.rotate_right(axis);
            Vec3::from(point)
        };
        check_aimed(rng, sheet(20).map(flatten));
    }
}

#[test]
fn a_scene_along_one_line() {
    let rng = &mut seeded(7);
    let beads: Part = (0..1000).map(|i| shapes::triangle(rng, Vec3::Y * i as f32, 0.01)).collect();
    check_aimed(rng, beads);
}

#[test]
fn tiny_triangles_far_from_the_origin() {
    let rng = &mut seeded(8);
    // The edges are some ten units in the last place of the coordinates.
    let far = vec3(1e6, -1e6, 1e6);
    check_aimed(rng, blob(8).map(|v| far + v * 4.0));
    let instances = (0..20).map(|_| placed(0, Affine3A::from_translation(far) * rng.transform(4.0))).collect();
    check_aimed(rng, World { meshes: vec![vec![blob(2)]], instances });
}

#[test]
fn instances_at_every_distance_from_the_origin() {
    let rng = &mut seeded(12);
    let instances = (0..80).map(|i| placed(0, rng.transform((i as f32 / 4.0).exp2()))).collect();
    check_aimed(rng, World { meshes: vec![vec![blob(2)]], instances });
}

#[test]
fn triangles_whose_sizes_span_thirty_powers_of_two() {
    let rng = &mut seeded(9);
    let draw = |_| {
        let size = rng.magnitude(-15.0, 15.0);
        let centre = rng.direction() * size * 4.0;
        shapes::triangle(rng, centre, size)
    };
    let part: Part = (0..1500).map(draw).collect();
    check_aimed(rng, part);
}

#[test]
fn instances_whose_sizes_span_thirty_powers_of_two() {
    let rng = &mut seeded(10);
    let draw = |_| placed(0, Affine3A::from_scale(Vec3::splat(rng.magnitude(-15.0, 15.0))) * rng.transform(4.0));
    let instances = (0..100).map(draw).collect();
    check_aimed(rng, World { meshes: vec![vec![shapes::octahedron()]], instances });
}

#[test]
fn whole_scenes_at_the_ends_of_the_range() {
    let rng = &mut seeded(11);
    for exponent in [-40.0f32, -20.0, 20.0, 47.0] {
        check_aimed(rng, blob(5).map(|v| v * exponent.exp2()));
    }
}

#[test]
fn the_reference_notices_each_kind_of_wrong_answer() {
    let world = shapes::sphere(4).into();
    let expected = Expected::with_hits(&world, &[rays::ray(Vec3::splat(-2.0), vec3(1.0, 1.1, 0.8))]);
    for right in on_every_tier(|gpu| Built::new(gpu, &world, FAST).check(&expected)) {
        let spoilers: [fn(&mut Found); 8] = [
            |found| _ = found.all[0].pop(),
            |found| found.all[0].extend_from_within(1..),
            |found| found.all[0][1].hit.t *= 1.0001,
            |found| found.all[0][1].hit.uv[0] += 0.001,
            |found| found.all[0][1].hit.primitive ^= 1,
            |found| found.all[0][1].normal[0] += 0.0001,
            |found| found.closest[0] = found.all[0][1],
            |found| found.any[0].hit.t = f32::INFINITY,
        ];
        for (index, spoil) in spoilers.into_iter().enumerate() {
            let mut found = right.clone();
            found.any[0] = found.closest[0];
            spoil(&mut found);
            assert!(expected.fault(0, &found).is_some(), "fault {index} passes");
        }
    }
}
