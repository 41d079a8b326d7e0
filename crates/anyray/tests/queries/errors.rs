//! Misuse of the host API is the same typed error on both paths.

use anyray::{BindGroupDescriptor, BindGroupEntry, BlasBuildEntry, Context, ContextOptions, Error, HEAP_BINDING, Path};
use wgpu::{
    AccelerationStructureInstanceFlags as InstanceFlags, BlasTriangleGeometrySizeDescriptor as Size, BufferUsages,
    ShaderStages,
};

use crate::{
    bindings::layouts,
    harness::{bind, forced, lowered, native, native_gpu},
    world::{World, build_top, triangle_geometry},
};

const BUILD: wgpu::AccelerationStructureUpdateMode = wgpu::AccelerationStructureUpdateMode::Build;

fn compile(context: &Context, wgsl: &str) -> Result<wgpu::ShaderModule, Error> {
    context.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    })
}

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
fn a_build_that_contradicts_the_descriptor_is_refused() {
    use wgpu::AccelerationStructureFlags as Flags;
    let created = World::of_triangles(1).models[0].geometries[0].triangle_size();
    let opaque = Size { flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE, ..created };
    let flat = Size { vertex_format: wgpu::VertexFormat::Float32x2, ..created };
    let indexed = Size { index_format: Some(wgpu::IndexFormat::Uint32), index_count: Some(60), ..created };
    for context in [native(), lowered()] {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: 4096,
            usage: context.blas_input_usage(),
            mapped_at_creation: false,
        };
        let buffer = context.gpu().device().create_buffer(&descriptor);
        let plain = || triangle_geometry(&created, &buffer);
        let build = |flags, size: &Size, triangles| {
            let descriptor = wgpu::CreateBlasDescriptor { label: None, flags, update_mode: BUILD };
            let blas = &context.create_blas(
                &descriptor,
                wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] },
            )?;
            let entry = BlasBuildEntry { blas, geometry: wgpu::BlasGeometries::TriangleGeometries(vec![triangles]) };
            context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [&entry], []))?;
            Ok::<_, Error>(blas.clone())
        };
        let transformed = || wgpu::BlasTriangleGeometry { transform_buffer: Some(&buffer), ..plain() };
        let mistakes = [
            (Flags::empty(), &opaque, plain()),
            (Flags::empty(), &indexed, plain()),
            (Flags::empty(), &created, triangle_geometry(&flat, &buffer)),
            (Flags::empty(), &created, transformed()),
            (Flags::USE_TRANSFORM, &created, plain()),
            (Flags::empty(), &created, wgpu::BlasTriangleGeometry { vertex_stride: 8, ..plain() }),
        ];
        for (index, (flags, size, triangles)) in mistakes.into_iter().enumerate() {
            assert!(matches!(build(flags, size, triangles), Err(Error::Mismatch(_))), "{index}");
        }
        let odd_stride = build(Flags::empty(), &created, wgpu::BlasTriangleGeometry { vertex_stride: 14, ..plain() });
        assert_eq!(matches!(odd_stride, Err(Error::Misaligned { .. })), context.path() == Path::Hardware);

        let blas = build(Flags::USE_TRANSFORM, &created, transformed()).unwrap();
        let top = |flags, max_instances| {
            context.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode: BUILD })
        };
        let mut tlas = top(Flags::ALLOW_RAY_HIT_VERTEX_RETURN, 1).unwrap();
        tlas[0] = Some(anyray::TlasInstance::from_blas_untransformed(&blas));
        assert!(matches!(build_top(&context, &tlas), Err(Error::Mismatch(_))));
        assert!(matches!(top(Flags::USE_TRANSFORM, 1), Err(Error::Mismatch(_))));
        assert!(top(Flags::empty(), u32::MAX).is_err());
    }
}

#[test]
fn hardware_without_vertex_return_says_so() {
    let context = forced(&native_gpu(wgpu::Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN), Path::Hardware);
    assert!(matches!(compile(&context, "enable wgpu_ray_query_vertex_return;"), Err(Error::NeedsSoftware(_))));
    let flags = wgpu::AccelerationStructureFlags::ALLOW_RAY_HIT_VERTEX_RETURN;
    let descriptor = wgpu::CreateTlasDescriptor { label: None, max_instances: 1, flags, update_mode: BUILD };
    assert!(matches!(context.create_tlas(&descriptor), Err(Error::NeedsSoftware(_))));
}

#[test]
fn a_shader_as_saved_for_a_browser_compiles() {
    for context in [native(), lowered()] {
        compile(&context, "\u{feff}enable subgroups, wgpu_ray_query;\r\nfn f() { var q: ray_query; }").unwrap();
        pollster::block_on(context.gpu().finish()).unwrap();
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
    let error = compile(&lowered(), "enable wgpu_ray_query;\nfn f() { rayQueryProceed(&absent); }").unwrap_err();
    assert!(matches!(&error, Error::Shader(error) if error.line == 2), "{error}");
}
