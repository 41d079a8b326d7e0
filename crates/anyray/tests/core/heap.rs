//! The memory that structures share: growth, reuse, several bindings, and batches of builds.

use anyray::{Context, ContextOptions, Error, Instance, Path, TlasInstance};
use glam::Vec3;
use pollster::block_on;
use wgpu::AccelerationStructureFlags as Flags;

use crate::common::{
    built::{BUILDS, Built, FAST, QUALITY, Uploaded, blas_descriptor, context, entry, sizes, tlas_descriptor},
    on_every_tier, on_tier, on_top_tier,
    rays::aimed,
    reference::Expected,
    seeded,
    shapes::{self, blob, soup},
    world::World,
};

#[test]
fn structures_survive_the_heaps_growth_and_the_reuse_of_their_neighbours_memory() {
    let rng = &mut seeded(1);
    let worlds = [shapes::crowd(rng, 5), blob(8).into(), soup(rng, 3000, 0.05).into(), shapes::crowd(rng, 40)];
    let expected = worlds.each_ref().map(|world| Expected::with_hits(world, &aimed(rng, world, 100)));
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let context = context(gpu);
            let build = |i: usize| Built::from_buffers(&context, &worlds[i], &Uploaded::all(gpu, &worlds[i]), flags);
            let mut all = [0, 1, 2].map(|i| (i, build(i))).to_vec();
            let size = context.heap_buffers()[0].size();
            // What comes after is built over the large scene's old records.
            all.pop();
            all.extend([3, 0, 3].map(|i| (i, build(i))));
            assert_eq!(context.heap_buffers()[0].size(), size);
            all.iter().for_each(|(i, built)| _ = built.check(&expected[*i]));
        }
    });
}

#[test]
fn a_top_level_keeps_its_bottom_levels_alive() {
    let rng = &mut seeded(2);
    let (world, other) = (World::from(blob(4)), World::from(blob(4).map(|v| v + Vec3::ONE)));
    let expected = Expected::with_hits(&world, &aimed(rng, &world, 100));
    on_every_tier(|gpu| {
        let mut built = Built::new(gpu, &world, FAST);
        (built.blases, built.tlas[0]) = (Vec::new(), None);
        let _other = Built::from_buffers(&built.context, &other, &Uploaded::all(gpu, &other), FAST);
        built.check(&expected);
    });
}

#[test]
fn builds_in_one_encoder_or_one_call_take_effect_in_order() {
    let rng = &mut seeded(3);
    let worlds = [(); 3].map(|()| World::from(soup(rng, 300, 0.1)));
    let expected = worlds.each_ref().map(|world| Expected::with_hits(world, &aimed(rng, world, 100)));
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let context = context(gpu);
            let meshes = worlds.each_ref().map(|world| Uploaded::all(gpu, world).remove(0));
            let record = |encoder: &mut _, mesh: usize| {
                let blas = context.create_blas(&blas_descriptor(flags), sizes(&meshes[mesh])).unwrap();
                let tlas = context.create_tlas(&tlas_descriptor(1, flags)).unwrap();
                let mut built = Built { context: context.clone(), blases: vec![blas], tlas };
                built.tlas[0] = Some(built.instance(&Instance::of(0)));
                let entries = [(mesh + 1) % 3, mesh].map(|mesh| entry(&built.blases[0], &meshes[mesh]));
                context.build_acceleration_structures(encoder, &entries, [&built.tlas]).unwrap();
                built
            };
            // The heap grows between the calls.
            let all = gpu.submit(|encoder| [0, 1, 2].map(|mesh| record(encoder, mesh)));
            for ((built, world), expected) in all.iter().zip(&worlds).zip(&expected) {
                built.validate(world);
                built.check(expected);
            }
        }
    });
}

#[test]
fn a_structure_may_straddle_two_bindings() {
    let rng = &mut seeded(4);
    let mut world = shapes::crowd(rng, 30);
    world.meshes[0] = vec![blob(12)];
    let expected = Expected::with_hits(&world, &aimed(rng, &world, 500));
    // The first tier has the smallest bindings.
    on_tier(0, |gpu| {
        let meshes = Uploaded::all(gpu, &world);
        let options = ContextOptions { heap_bindings: 2, path: Some(Path::Software), ..Default::default() };
        let context = Context::with_options(gpu, &options).unwrap();
        let border = gpu.max_binding_bytes().min(1 << 31) / 64;
        // Ever smaller structures, never built, fill the first binding to within a few hundred records.
        let mut filler = Vec::new();
        for triangles in [100_000, 3000, 100] {
            let mut part = meshes[0][0].clone();
            part.size.index_count = Some(3 * triangles);
            let create = || context.create_blas(&blas_descriptor(FAST), sizes(std::slice::from_ref(&part))).unwrap();
            filler.extend(std::iter::repeat_with(create).take_while(|blas| blas.handle().unwrap() < border - 100));
            filler.pop();
        }
        let straddles = |built: &Built| {
            let start = built.blases[0].handle().unwrap();
            (start..start + built.statistics(0).bytes / 64).contains(&(border + 100)) && start < border
        };
        for flags in [FAST, QUALITY, FAST | Flags::ALLOW_UPDATE] {
            let mut built = Built::from_buffers(&context, &world, &meshes, flags | Flags::ALLOW_COMPACTION);
            assert!(straddles(&built));
            built.check(&expected);
            built.blases[0] = block_on(context.compact(&[&built.blases[0]])).unwrap().remove(0);
            built.build(&[], &world.instances);
            built.validate(&world);
            built.check(&expected);
        }
    });
}

#[test]
fn of_two_entries_for_one_structure_the_last_wins_whatever_their_sizes() {
    let rng = &mut seeded(20);
    let worlds = [10, 1000].map(|count| World::from(soup(rng, count, 0.1)));
    on_top_tier(|gpu| {
        let (context, meshes) = (context(gpu), worlds.each_ref().map(|world| Uploaded::all(gpu, world).remove(0)));
        let blas = context.create_blas(&blas_descriptor(FAST), sizes(&meshes[1])).unwrap();
        for (order, expected) in [([0, 1], 1000), ([1, 0], 10)] {
            let entries = order.map(|mesh| entry(&blas, &meshes[mesh]));
            gpu.submit(|encoder| context.build_acceleration_structures(encoder, &entries, [])).unwrap();
            assert_eq!(block_on(context.validate_blas(&blas)).unwrap().primitives, expected);
        }
    });
}

#[test]
fn reused_memory_shows_nothing_of_the_structure_before() {
    let world = World::from(blob(8));
    on_top_tier(|gpu| {
        let (context, mesh) = (context(gpu), Uploaded::all(gpu, &world).remove(0));
        let descriptor = blas_descriptor(FAST | Flags::ALLOW_UPDATE | Flags::ALLOW_COMPACTION);
        let create = || context.create_blas(&descriptor, sizes(&mesh)).unwrap();
        let before = create();
        gpu.submit(|encoder| context.build_acceleration_structures(encoder, [&entry(&before, &mesh)], [])).unwrap();
        let handle = before.handle();
        drop(before);
        let blas = create();
        assert_eq!(blas.handle(), handle);

        let mut unsubmitted = gpu.device().create_command_encoder(&Default::default());
        context.build_acceleration_structures(&mut unsubmitted, [&entry(&blas, &mesh)], []).unwrap();
        assert_eq!(block_on(context.compact(&[&blas])).unwrap_err(), Error::Unsubmitted("Blas"));
        assert_eq!(block_on(context.blas_summary(&blas)).unwrap_err(), Error::Unsubmitted("Blas"));
        drop(unsubmitted);

        let tlas = context.create_tlas(&tlas_descriptor(1, FAST)).unwrap();
        let instances =
            gpu.upload("instances", &[TlasInstance::from_blas_untransformed(&blas).to_raw().unwrap()]).unwrap();
        gpu.submit(|encoder| context.build_tlas_from_buffer(encoder, &tlas, instances.slice(..), 1)).unwrap();
        assert_eq!(block_on(context.tlas_summary(&tlas)).unwrap().dropped, 1);
        assert_eq!(block_on(context.validate_tlas(&tlas, &[blas])).unwrap_err(), Error::Unbuilt("Blas"));
    });
}

#[test]
fn a_top_level_built_later_does_not_double_the_heap() {
    let world = World::from(soup(&mut seeded(21), 3000, 0.05));
    on_top_tier(|gpu| {
        let built = Built::new(gpu, &world, FAST);
        let size = built.context.heap_buffers()[0].size();
        let tlas = built.context.create_tlas(&tlas_descriptor(10, FAST)).unwrap();
        gpu.submit(|encoder| built.context.build_acceleration_structures(encoder, [], [&tlas])).unwrap();
        assert_eq!(built.context.heap_buffers()[0].size(), size);
    });
}
