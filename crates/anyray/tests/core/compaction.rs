//! The sizes that are promised before a build, and compaction after it.

use anyray::Error;
use glam::Vec3;
use pollster::block_on;
use wgpu::AccelerationStructureFlags as Flags;

use crate::common::{
    built::{Built, FAST, QUALITY, Uploaded, blas_descriptor, context, entry, sizes, tlas_descriptor},
    on_every_tier, on_top_tier,
    rays::aimed,
    reference::Expected,
    seeded,
    shapes::{self, blob, soup},
    world::{Part, World},
};

const STYLES: [Flags; 3] = [FAST, QUALITY, FAST.union(Flags::ALLOW_UPDATE)];

#[test]
fn a_build_stays_within_the_sizes_that_were_promised() {
    let rng = &mut seeded(1);
    // Close twins make the most nodes, and slivers the most pieces.
    let twins = soup(rng, 1500, 1e-3).active().flat_map(|corners| [corners; 2]).collect();
    let parts = [Part::default(), soup(rng, 1, 1.0), shapes::slivers(rng, 257, 0.01), twins, blob(30)];
    on_every_tier(|gpu| {
        for (part, flags) in parts.iter().flat_map(|part| STYLES.map(|flags| (part, flags))) {
            let (context, uploaded) = (context(gpu), [Uploaded::new(gpu, part)]);
            let promised = context.blas_sizes(&blas_descriptor(flags), &sizes(&uploaded)).unwrap();
            let [blas, next] =
                [(); 2].map(|()| context.create_blas(&blas_descriptor(flags), sizes(&uploaded)).unwrap());
            assert_eq!((next.handle().unwrap() - blas.handle().unwrap()) * 64, promised.reserved_bytes);
            gpu.release_scratch();
            gpu.submit(|encoder| context.build_acceleration_structures(encoder, [&entry(&blas, &uploaded)], []))
                .unwrap();
            assert!(gpu.scratch_bytes() <= promised.scratch_bytes, "{} of {promised:?}", gpu.scratch_bytes());
            assert!(block_on(context.validate_blas(&blas)).unwrap().bytes <= promised.reserved_bytes);
        }
    });
}

#[test]
fn a_top_level_stays_within_the_sizes_that_were_promised() {
    let world = shapes::crowd(&mut seeded(2), 3000);
    on_top_tier(|gpu| {
        for flags in STYLES {
            let mut built = Built::new(gpu, &world, flags);
            let promised = built.context.tlas_sizes(&tlas_descriptor(3000, flags)).unwrap();
            gpu.release_scratch();
            built.build(&[], &world.instances);
            assert!(gpu.scratch_bytes() <= promised.scratch_bytes, "{} of {promised:?}", gpu.scratch_bytes());
            assert!(block_on(built.context.tlas_summary(&built.tlas)).unwrap().bytes <= promised.reserved_bytes);
        }
    });
}

#[test]
fn compacted_copies_are_smaller_give_the_same_bits_and_can_be_refitted() {
    let rng = &mut seeded(3);
    let mut world = shapes::crowd(rng, 20);
    world.meshes.extend([vec![blob(16)], Vec::new()]);
    let expected = Expected::with_hits(&world, &aimed(rng, &world, 300));
    let mut moved = world.clone();
    moved.meshes[0][0].positions.iter_mut().for_each(|v| *v *= Vec3::new(2.0, 0.5, 1.0));
    on_every_tier(|gpu| {
        for flags in STYLES {
            let mut built = Built::new(gpu, &world, flags | Flags::ALLOW_COMPACTION);
            let (context, before) = (built.context.clone(), built.check(&expected));
            let span = |built: &Built| (built.blases[4].handle().unwrap() - built.blases[3].handle().unwrap()) * 64;
            let (reserved, used) = (span(&built), block_on(context.blas_summary(&built.blases[3])).unwrap().bytes);
            built.blases = block_on(context.compact(&Vec::from_iter(&built.blases))).unwrap();
            assert!(span(&built) == used.next_multiple_of(512) && used < reserved * 3 / 4, "{used} of {reserved}");
            built.build(&[], &world.instances);
            // These take the originals' memory.
            let _others = Built::from_buffers(&context, &moved, &Uploaded::all(gpu, &moved), flags);
            built.validate(&world);
            assert!(built.check(&expected).all == before.all);
            if flags.contains(Flags::ALLOW_UPDATE) {
                built.refit(&Uploaded::all(gpu, &moved), &moved.instances).unwrap();
                built.validate(&moved);
                built.check(&Expected::with_hits(&moved, &expected.rays));
            }
        }
    });
}

#[test]
fn compaction_needs_its_flag_and_a_build_and_is_final() {
    let world = World::from(blob(2));
    on_top_tier(|gpu| {
        let (built, parts) = (Built::new(gpu, &world, FAST), Uploaded::all(gpu, &world).remove(0));
        let context = &built.context;
        let compact = |blas| block_on(context.compact(&[blas]));
        let build =
            |blas| gpu.submit(|encoder| context.build_acceleration_structures(encoder, [&entry(blas, &parts)], []));
        assert!(compact(&built.blases[0]).unwrap_err().to_string().ends_with("needs the flag ALLOW_COMPACTION"));
        let blas = context.create_blas(&blas_descriptor(Flags::ALLOW_COMPACTION), sizes(&parts)).unwrap();
        assert_eq!(compact(&blas).unwrap_err(), Error::Unbuilt("Blas"));
        build(&blas).unwrap();
        let copies = compact(&blas).unwrap();
        assert!(matches!(compact(&copies[0]), Err(Error::Mismatch(_))));
        assert!(matches!(build(&copies[0]), Err(Error::Mismatch(_))));
        assert!(block_on(context.compact(&[])).unwrap().is_empty());
    });
}
