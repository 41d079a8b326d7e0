//! Misuse of the host API is the same typed error on both paths.

use anyray::{BindGroupDescriptor, BindGroupEntry, BlasBuildEntry, Context, ContextOptions, Error, HEAP_BINDING, Path};
use wgpu::{AccelerationStructureInstanceFlags as InstanceFlags, BufferUsages, ShaderStages};

use crate::{
    bindings::layouts,
    harness::{bind, lowered, native},
    world::{World, build_top, triangle_geometry},
};

#[test]
fn unbuilt_and_stale_structures_are_refused() {
    let world = World::of_triangles(1);
    for context in [native(), lowered()] {
        let (model, placement) = (&world.models[0], world.slots.iter().flatten().next().unwrap());
        let (blas, mut tlas) = (model.create(&context), world.create(&context));
        let group = bind(&context, &layouts(&context, ShaderStages::COMPUTE, None)[1], &[tlas.as_binding()]);
        assert_eq!(group.current().err(), Some(Error::Unbuilt("Tlas")));

        tlas[0] = Some(placement.instance(&blas));
        assert!(matches!(build_top(&context, &tlas), Err(Error::Unbuilt(_))));
        model.build_into(&context, &blas, context.blas_input_usage()).unwrap();
        build_top(&context, &tlas).unwrap();
        group.current().unwrap();

        model.build_into(&context, &blas, context.blas_input_usage()).unwrap();
        assert_eq!(group.current().err(), Some(Error::StaleTlas));
        build_top(&context, &tlas).unwrap();
        group.current().unwrap();

        tlas[0].as_mut().unwrap().flags = InstanceFlags::FORCE_OPAQUE | InstanceFlags::FORCE_NO_OPAQUE;
        assert!(matches!(build_top(&context, &tlas), Err(Error::Mismatch(_))));
    }
}

#[test]
fn short_buffers_and_wrong_usages_are_refused() {
    let model = &World::of_triangles(1).models[1];
    for context in [native(), lowered()] {
        let (blas, usage) = (model.create(&context), context.blas_input_usage());
        let error = model.build_into(&context, &blas, BufferUsages::VERTEX).unwrap_err();
        assert!(matches!(error, Error::MissingUsage { usage: missing, .. } if missing == usage), "{error}");

        let descriptor = wgpu::BufferDescriptor { label: None, size: 716, usage, mapped_at_creation: false };
        let (buffer, size) = (context.gpu().device().create_buffer(&descriptor), model.geometries[0].triangle_size());
        let geometry =
            wgpu::BlasGeometries::TriangleGeometries((0..2).map(|_| triangle_geometry(&size, &buffer)).collect());
        let entry = BlasBuildEntry { blas: &blas, geometry };
        let built = context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [&entry], []));
        assert_eq!(built, Err(Error::ShortBuffer { buffer: "vertex", size: 716, needed: 720 }));
    }
}

#[test]
fn a_structure_binds_only_in_its_own_context_and_below_the_heap() {
    let create = |context: &Context, owner: &Context, binding| {
        let tlas = World { models: vec![], slots: vec![None] }.create(owner);
        let layout = &layouts(context, ShaderStages::COMPUTE, None)[1];
        let entries = &[BindGroupEntry { binding, resource: tlas.as_binding() }];
        context.create_bind_group(&BindGroupDescriptor { label: None, layout, entries }).err()
    };
    let (native, lowered) = (native(), lowered());
    assert_eq!(create(&native, &lowered, 0), Some(Error::WrongContext));
    assert_eq!(create(&lowered, &native, 0), Some(Error::WrongContext));
    assert!(matches!(create(&lowered, &lowered, HEAP_BINDING), Some(Error::OverLimit { .. })));
}

#[test]
fn each_path_refuses_what_it_lacks() {
    let options = ContextOptions { path: Some(Path::Hardware), ..Default::default() };
    assert_eq!(Context::with_options(lowered().gpu(), &options).err(), Some(Error::NoHardware));

    let context = native();
    let tlas = World::of_triangles(1).build(&context);
    assert!(matches!(context.tlas_address(&tlas), Err(Error::NeedsSoftware(_))));
}

#[test]
fn an_invalid_shader_is_an_error_at_its_line() {
    let source = wgpu::ShaderSource::Wgsl("enable wgpu_ray_query;\nfn f() { rayQueryProceed(&absent); }".into());
    let error = lowered().create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }).unwrap_err();
    assert!(matches!(&error, Error::Shader(error) if error.line == 2), "{error}");
}
