//! Refitting at both levels, and scenes that change in every frame.

use anyray::Error;
use glam::{Affine3A, Vec3, Vec3Swizzles};
use wgpu::AccelerationStructureFlags as Flags;

use crate::common::{
    built::{BUILDS, Built, FAST, QUALITY, Uploaded, blas_descriptor, entry, sizes},
    on_every_tier, on_top_tier,
    rays::aimed,
    reference::Expected,
    seeded,
    shapes::{self, blob, soup},
    world::{Draw, Part, World, placed, rows},
};

/// Builds the first world, then refits it to each of the others, and back to the first.
fn check_refits(worlds: &[World]) {
    let rng = &mut seeded(0);
    // Rays go to where things were as well as to where they are.
    let has_targets = |world: &&World| world.active_instances().next().is_some();
    let rays: Vec<_> = worlds.iter().filter(has_targets).flat_map(|world| aimed(rng, world, 200)).collect();
    let expected: Vec<_> = worlds.iter().map(|world| Expected::new(world, &rays, 0xff)).collect();
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let mut built = Built::new(gpu, &worlds[0], flags | Flags::ALLOW_UPDATE);
            built.check(&expected[0]);
            for index in (1..worlds.len()).chain([0]) {
                built.refit(&Uploaded::all(gpu, &worlds[index]), &worlds[index].instances).unwrap();
                built.validate(&worlds[index]);
                built.check(&expected[index]);
            }
        }
    });
}

#[test]
fn vertices_may_move_anywhere() {
    let rng = &mut seeded(1);
    let parts = [blob(12).shuffled(rng), soup(rng, 500, 0.1), shapes::slivers(rng, 50, 0.02)];
    let moved =
        |place: &mut dyn FnMut(Vec3) -> Vec3| World::of_mesh(parts.clone().map(|part| part.map(&mut *place)).to_vec());
    check_refits(&[
        moved(&mut |v| v),
        moved(&mut |v| v + (v.y * 5.0).sin() * Vec3::X * 0.3),
        moved(&mut |v| v * 1e4 + 1e6),
        moved(&mut |v| v.with_y(0.0) * 1e-5),
        moved(&mut |v| v + rng.point() * 0.2),
    ]);
}

#[test]
fn structures_of_every_size_are_refitted_in_one_call() {
    let rng = &mut seeded(2);
    let counts = [0, 1, 2, 8, 9, 65, 256, 257, 2400];
    let beside = |mesh| placed(mesh, Affine3A::from_translation(Vec3::X * 2.0 * mesh as f32));
    let draw = |()| World {
        meshes: counts.map(|count| vec![soup(rng, count, 0.1)]).to_vec(),
        instances: (0..counts.len()).map(beside).collect(),
    };
    check_refits(&[(); 2].map(draw));
}

/// Past 2¹⁸ triangles the builder collapses in several dispatches, and past 2¹⁹ a refit joins runs in two.
#[test]
fn a_large_mesh_is_built_and_refitted() {
    let rng = &mut seeded(8);
    on_top_tier(|gpu| {
        let part = blob(if gpu.is_software() { 150 } else { 320 });
        let worlds = [part.clone(), part.map(|v| v.lerp(v.zxy(), v.x))].map(World::from);
        let mut built = Built::new(gpu, &worlds[0], FAST | Flags::ALLOW_UPDATE);
        built.refit(&Uploaded::all(gpu, &worlds[1]), &worlds[1].instances).unwrap();
        built.validate(&worlds[1]);
        built.check(&Expected::with_hits(&worlds[1], &aimed(rng, &worlds[1], 20)));
    });
}

#[test]
fn triangles_that_met_only_by_position_may_come_apart() {
    let rng = &mut seeded(3);
    let joined: Part = blob(6).active().collect();
    let burst = joined.clone().map(|v| v + rng.point() * 0.1);
    check_refits(&[joined.into(), burst.into()]);
}

#[test]
fn triangles_go_and_come_back_with_their_vertices() {
    let rng = &mut seeded(4);
    let mut spoilt = |share| World::from(blob(8).map(|v| if rng.f32() < share { v.with_y(f32::NAN) } else { v }));
    check_refits(&[0.1, 0.0, 0.5, 1.0, 0.02].map(&mut spoilt));
    check_refits(&[1.0, 0.0].map(spoilt));
}

#[test]
fn instances_may_move_change_and_vanish() {
    let rng = &mut seeded(5);
    for count in [1, 2, 300] {
        let first = shapes::crowd(rng, count);
        let others = World { instances: shapes::crowd(rng, count).instances, ..first.clone() };
        let mut fewer = others.clone();
        fewer.instances.iter_mut().step_by(2).for_each(|instance| instance.transform = [0.0; 12]);
        check_refits(&[first.clone(), others, fewer.clone()]);
        check_refits(&[fewer, first]);
    }
}

#[test]
fn only_a_structure_built_for_it_with_the_same_counts_is_refitted() {
    let world = shapes::crowd(&mut seeded(6), 4);
    on_top_tier(|gpu| {
        let mut meshes = Uploaded::all(gpu, &world);
        let mut rigid = Built::new(gpu, &world, FAST);
        for meshes in [&meshes[..], &[]] {
            let message = rigid.refit(meshes, &world.instances).unwrap_err().to_string();
            assert_eq!(message, "a structure that is refitted needs the flag ALLOW_UPDATE");
        }

        let mut built = Built::new(gpu, &world, FAST | Flags::ALLOW_UPDATE);
        let context = built.context.clone();
        let unbuilt = context.create_blas(&blas_descriptor(FAST | Flags::ALLOW_UPDATE), sizes(&meshes[0])).unwrap();
        let entries = [entry(&unbuilt, &meshes[0])];
        assert_eq!(
            gpu.submit(|encoder| context.refit_acceleration_structures(encoder, &entries, [])),
            Err(Error::Unbuilt("Blas"))
        );
        assert_eq!(built.refit(&meshes, &world.instances[..3]), Err(Error::RefitCount { given: 3, built: 4 }));
        meshes[0][0].size.index_count = Some(3);
        assert_eq!(built.refit(&meshes, &world.instances), Err(Error::RefitCount { given: 1, built: 108 }));
        built.validate(&world);
    });
}

#[test]
fn a_thousand_frames_of_refits_and_builds_take_no_more_memory_than_the_first_few() {
    let rng = &mut seeded(7);
    let mut world = World { meshes: vec![vec![blob(2)], vec![soup(rng, 30, 0.3)]], instances: Vec::new() };
    world.instances = (0..10).map(|i| placed(i % 2, rng.transform(3.0))).collect();
    on_top_tier(|gpu| {
        let meshes = Uploaded::all(gpu, &world);
        let mut built = Built::new(gpu, &world, FAST | Flags::ALLOW_UPDATE);
        let mut steady = None;
        for frame in 0..1000 {
            let part = &mut world.meshes[0][0];
            *part = blob(2).map(|v| v * (1.5 + (frame as f32 / 10.0 + v.x).sin()));
            gpu.queue().write_buffer(&meshes[0][0].vertices, 0, bytemuck::cast_slice(&part.positions));
            world.instances[frame % 10].transform = rows(rng.transform(3.0));
            if frame.is_multiple_of(10) {
                let flags = [FAST, QUALITY][frame / 10 % 2] | Flags::ALLOW_UPDATE;
                built.blases[1] = built.context.create_blas(&blas_descriptor(flags), sizes(&meshes[1])).unwrap();
                built.build(&meshes, &world.instances);
            } else {
                built.refit(&meshes[..1], &world.instances).unwrap();
            }
            if frame % 100 == 99 {
                built.validate(&world);
                built.check(&Expected::with_hits(&world, &aimed(rng, &world, 100)));
                let memory = (built.context.heap_buffers(), gpu.scratch_bytes());
                assert_eq!(steady.get_or_insert_with(|| memory.clone()), &memory, "in frame {frame}");
            }
        }
    });
}
