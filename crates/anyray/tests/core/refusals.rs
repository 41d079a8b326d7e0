//! Each misuse and each limit gives an error that names it, and leaves the context working.

use anyray::{
    Cast, Context, ContextOptions, Error, Instance, MAX_COORDINATE, Mesh, Outputs, Path, Query, Scene, TlasInstance,
};
use anyray_gpu::testing::every_tier;
use glam::Vec3;
use pollster::block_on;
use wgpu::{Buffer, BufferUsages, VertexFormat};

use crate::common::{
    built::{Built, FAST, Uploaded, blas_descriptor, context, entry, sizes, tlas_descriptor},
    rays::ray,
    reference::Expected,
    shapes::sheet,
    world::World,
};

/// The first tier has the lowest limits.
fn gpu() -> &'static anyray::Gpu {
    &every_tier()[0]
}

fn buffer(size: u64, usage: BufferUsages) -> Buffer {
    gpu().device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}

fn cast(built: &Built, cast: &Cast<'_>) -> Result<(), Error> {
    gpu().submit(|encoder| built.context.cast(encoder, &built.tlas, cast))
}

#[test]
fn geometry_that_does_not_fit_its_buffers_or_its_structure() {
    let world = World::from(sheet(2));
    let built = Built::new(gpu(), &world, FAST);
    let build = |parts: &[Uploaded]| {
        gpu().submit(|encoder| {
            built.context.build_acceleration_structures(encoder, [&entry(&built.blases[0], parts)], [])
        })
    };
    type Spoil = fn(&mut Uploaded);
    let cases: [(Spoil, &str); _] = [
        (|part| part.first_vertex = 1, "the vertex buffer has 108 bytes but needs 120"),
        (|part| part.stride = 16, "the vertex buffer has 108 bytes but needs 140"),
        (|part| part.stride = u64::MAX, "a stride is"),
        (|part| part.size.vertex_count = u32::MAX, "the vertex buffer has 108 bytes"),
        (|part| part.indices.as_mut().unwrap().1 = 1, "the index buffer has 96 bytes but needs 100"),
        (|part| part.indices = None, "both an index format and an index buffer"),
        (|part| part.size.index_count = None, "both an index format and an index count"),
        (|part| part.size.index_count = Some(4), "the index count is 4, which is not a multiple of 3"),
        (|part| part.size.vertex_format = VertexFormat::Uint32x3, "Uint32x3 is not a position format"),
        (|part| part.vertices = buffer(108, BufferUsages::VERTEX), "needs the usage STORAGE"),
        (|part| part.transform = Some((buffer(48, BufferUsages::STORAGE), 16)), "has 48 bytes but needs 64"),
        (|part| part.transform = Some((buffer(64, BufferUsages::STORAGE), 2)), "the offset of a transform is 2"),
        (|part| *part = Uploaded::new(gpu(), &sheet(3)), "is 18, past the limit of 8"),
    ];
    for (spoil, words) in cases {
        let mut part = Uploaded::new(gpu(), &sheet(2).map(|v| v + Vec3::Z));
        spoil(&mut part);
        assert_says(build(&[part]), words);
    }
    assert_says(build(&[]), "as many geometries");
    built.check(&Expected::with_hits(&world, &[ray(Vec3::new(0.1, 0.2, -1.0), Vec3::Z)]));
}

#[test]
fn structures_that_are_unbuilt_stale_or_of_another_context() {
    let world = World::from(sheet(1));
    let (built, other) = (Built::new(gpu(), &world, FAST), Built::new(gpu(), &world, FAST));
    let (context, parts) = (&built.context, [Uploaded::new(gpu(), &sheet(1))]);
    let build_over = |instance| {
        let mut tlas = context.create_tlas(&tlas_descriptor(1, FAST)).unwrap();
        tlas[0] = Some(instance);
        gpu().submit(|encoder| context.build_acceleration_structures(encoder, [], [&tlas]))
    };
    let unbuilt = context.create_blas(&blas_descriptor(FAST), sizes(&parts)).unwrap();
    assert!(matches!(build_over(TlasInstance::from_blas_untransformed(&unbuilt)), Err(Error::Unbuilt(_))));
    assert!(matches!(block_on(context.validate_blas(&unbuilt)), Err(Error::Unbuilt(_))));
    let unbuilt = context.create_tlas(&tlas_descriptor(1, FAST)).unwrap();
    assert_eq!(context.tlas_address(&unbuilt), Err(Error::Unbuilt("Tlas")));

    assert_eq!(build_over(other.instance(&Instance::of(0))), Err(Error::WrongContext));
    assert_eq!(context.tlas_address(&other.tlas), Err(Error::WrongContext));
    let rebuild =
        |blas| gpu().submit(|encoder| context.build_acceleration_structures(encoder, [&entry(blas, &parts)], []));
    assert_eq!(rebuild(&other.blases[0]), Err(Error::WrongContext));

    let mut wide = built.instance(&Instance::of(0));
    wide.custom_data = 1 << 24;
    assert_says(build_over(wide), "custom data is 16777216, past the limit of 16777215");

    rebuild(&built.blases[0]).unwrap();
    assert_eq!(context.tlas_address(&built.tlas), Err(Error::StaleTlas));
}

#[test]
fn casts_with_unfit_buffers() {
    let built = Built::new(gpu(), &sheet(1).into(), FAST);
    let [rays, hits, uniform] =
        [BufferUsages::STORAGE, BufferUsages::STORAGE, BufferUsages::UNIFORM].map(|usage| buffer(1024, usage));
    let outputs = |hits| Outputs { hits: Some(hits), ..Outputs::default() };
    let good =
        Cast { rays: rays.slice(..), count: 32, cull_mask: 0xff, query: Query::Closest(outputs(hits.slice(..))) };
    let cases = [
        (Cast { count: 33, ..good }, "the ray buffer has 1024 bytes but needs 1056"),
        (Cast { count: u32::MAX, ..good }, "the ray buffer has 1024 bytes"),
        (Cast { rays: uniform.slice(..), ..good }, "the ray buffer needs the usage"),
        (Cast { rays: rays.slice(4..), count: 1, ..good }, "is 4, which is not a multiple of"),
        (Cast { query: Query::Any(outputs(hits.slice(..256))), ..good }, "the hits buffer has 256 bytes but needs 512"),
        (Cast { query: Query::Count(hits.slice(..64)), ..good }, "the counts buffer has 64 bytes but needs 128"),
        (Cast { query: Query::Count(rays.slice(512..)), count: 8, ..good }, "both read and written"),
        (
            Cast { query: Query::All { offsets: rays.slice(..128), outputs: outputs(hits.slice(..)) }, ..good },
            "the offsets buffer has 128 bytes but needs 132",
        ),
    ];
    for (bad, words) in cases {
        assert_says(cast(&built, &bad), words);
    }
}

#[test]
fn structures_past_the_devices_limits_are_refused_with_the_size_needed() {
    let context = context(gpu());
    let create = |triangles: u32| {
        let mut part = Uploaded::new(gpu(), &sheet(1));
        part.size.index_count = Some(3 * triangles);
        context.create_blas(&blas_descriptor(FAST), sizes(&[part]))
    };
    let too_large =
        |error| matches!(error, Error::OverLimit { value, limit, .. } if value > limit && limit > 1_000_000);
    assert!(too_large(create(1 << 30).unwrap_err()));
    assert!(too_large(context.create_tlas(&tlas_descriptor(u32::MAX as usize, FAST)).unwrap_err()));

    // Nothing is built, so the heap's buffer never grows.
    let mut held = Vec::new();
    let error = loop {
        match create(100_000) {
            Ok(blas) => held.push(blas),
            Err(error) => break error,
        }
    };
    assert!(matches!(error, Error::HeapFull { needed, limit, bindings: 1, .. } if needed > limit), "{error}");
    held.swap_remove(0);
    create(100_000).expect("a dropped structure's memory is reused");
}

#[test]
fn contexts_that_the_device_cannot_have() {
    let with = |options| Context::with_options(gpu(), &options);
    assert_eq!(
        with(ContextOptions { path: Some(Path::Hardware), ..Default::default() }).unwrap_err(),
        Error::NoHardware
    );
    let heap_bindings = Context::max_heap_bindings(gpu()) + 1;
    assert_says(with(ContextOptions { heap_bindings, ..Default::default() }), "the number of heap bindings");
}

#[test]
fn scenes_that_would_lose_geometry() {
    let near = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let far = near.map(|[x, y, _]| [x, y, -MAX_COORDINATE]);
    let build = |positions, instance| Scene::build(gpu(), &[Mesh::new(positions, &[[0, 1, 2]])], &[instance]);
    assert_says(build(&far, Instance::of(0)), "mesh 0 has the coordinate -2.8147498e14");
    assert_says(build(&near, Instance::of(1)), "there is no mesh 1");
    let mut distant = Instance::of(0);
    distant.transform[7] = 1e20;
    assert_says(build(&near, distant), "instance 0 has the coordinate 1e20");
}
