//! Layouts and bind groups, and what they show as structures change.

use std::{iter, num::NonZero};

use anyray::{BindingResource, Context, ContextOptions, Path, Requirements};
use anyray_gpu::testing::every_tier;
use glam::Vec3;
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

use crate::{
    harness::{Brief, Program, assert_agree, assert_varied, lowered, native, on_both},
    rays::clear_rays,
    world::{Geometry, Model, World, build_top},
};

/// A shader that declares `scene` as `ty`, and traces `structure`.
fn closest_in(ty: &str, structure: &str) -> String {
    format!(
        "@group(0) @binding(1) var<storage, read_write> results: array<vec4f>;
        @group(1) @binding(0) var scene: {ty};
        @compute @workgroup_size(32)
        fn main(@builtin(global_invocation_id) id: vec3u) {{
            var query: ray_query;
            rayQueryInitialize(&query, {structure}, describe(rays[id.x], RAY_FLAG_FORCE_OPAQUE));
            while rayQueryProceed(&query) {{}}
            results[id.x] = brief(rayQueryGetCommittedIntersection(&query));
        }}"
    )
}

pub fn closest() -> String {
    closest_in("acceleration_structure", "scene")
}

/// Written-out layouts for the rays and results, and for `count` structures or one.
pub fn layouts(context: &Context, visibility: wgpu::ShaderStages, count: Option<u32>) -> [wgpu::BindGroupLayout; 2] {
    let storage = |binding, read_only| {
        let ty = BufferBindingType::Storage { read_only };
        let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let ty = BindingType::AccelerationStructure { vertex_return: false };
    let structure = BindGroupLayoutEntry { binding: 0, visibility, ty, count: count.and_then(NonZero::new) };
    [&[storage(0, true), storage(1, false)][..], &[structure]].map(|entries| {
        context.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries }).unwrap()
    })
}

#[test]
fn a_written_out_layout_binds_an_array_of_structures() {
    let worlds = [World::mixed(1), World::mixed(2)];
    let rays = clear_rays(&[&worlds[1]], 1, 256);
    let (native, lowered) = on_both(|context| {
        let groups = layouts(context, wgpu::ShaderStages::COMPUTE, Some(2));
        let layout = context.gpu().device().create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups.each_ref().map(Some),
            ..Default::default()
        });
        let wgsl = closest_in("binding_array<acceleration_structure, 2>", "scene[1]");
        let program = Program::with(context, &wgsl, Some(&layout), &[]);
        let tlases = worlds.each_ref().map(|world| world.build(context));
        let group = program.bind(1, &[BindingResource::AccelerationStructureArray(&tlases.each_ref())]);
        program.run_bound::<[Brief; 1]>(&rays, &[group])
    });
    assert_varied(&native);
    assert_agree(&rays, &native, &lowered);
}

#[test]
fn a_bind_group_follows_rebuilds_and_the_heap() {
    let worlds = [World::mixed(1), World::mixed(2), World::mixed(3)];
    let rays = clear_rays(&worlds.each_ref(), 1, 256);
    let (native, lowered) = on_both(|context| {
        let program = Program::new(context, &closest());
        let mut tlas = worlds[0].create(context);
        let groups = [program.bind(1, &[tlas.as_binding()])];
        let mut results = Vec::new();
        for world in &worlds {
            let heap = context.heap_buffers();
            // These are never built, but the heap must grow past them to hold the next bottom levels.
            let _ballast: Vec<_> = (0..20 << (2 * results.len())).map(|_| world.models[0].create(context)).collect();
            tlas[..].clone_from_slice(world.create(context).get());
            build_top(context, &tlas).unwrap();
            assert_eq!(context.heap_buffers() != heap, context.path() == Path::Software);
            results.push(program.run_bound::<[Brief; 1]>(&rays, &groups));
        }
        // The bind group alone keeps the structures' memory from being used again.
        drop(tlas);
        let _others = [World::mixed(4), World::mixed(5)].map(|world| world.build(context));
        results.push(program.run_bound(&rays, &groups));
        results
    });
    assert!(native[0] != native[1] && native[1] != native[2] && native[2] == native[3]);
    for (native, lowered) in native.iter().zip(&lowered) {
        assert_varied(native);
        assert_agree(&rays, native, lowered);
    }
}

#[test]
fn compacted_structures_give_the_same_hits() {
    let world = World::mixed(1);
    let rays = clear_rays(&[&world], 1, 256);
    let (native, lowered) = on_both(|context| {
        let program = Program::new(context, &closest());
        let mut tlas = world.build(context);
        let before = program.run::<[Brief; 1]>(&rays, &[&[&tlas]]);
        let originals: Vec<_> = world.models.iter().map(|model| model.build(context)).collect();
        let copies = pollster::block_on(context.compact(&Vec::from_iter(&originals))).unwrap();
        drop(originals);
        for (index, slot) in world.slots.iter().enumerate() {
            tlas[index] = slot.as_ref().map(|placement| placement.instance(&copies[placement.model]));
        }
        build_top(context, &tlas).unwrap();
        assert_eq!(program.run::<[Brief; 1]>(&rays, &[&[&tlas]]), before);
        before
    });
    assert_varied(&native);
    assert_agree(&rays, &native, &lowered);
}

/// Unbuilt structures that take more than the heap's first binding.
fn fill_a_page(context: &Context) -> Vec<anyray::Blas> {
    let model =
        Model { has_boxes: false, geometries: vec![Geometry { is_opaque: true, corners: vec![Vec3::ZERO; 3 << 16] }] };
    // A handle counts records of 64 bytes.
    let is_in_first = |blas: &anyray::Blas| blas.handle().unwrap() * 64 < context.gpu().max_binding_bytes();
    iter::repeat_with(|| model.create(context)).take_while(is_in_first).collect()
}

#[test]
fn a_heap_of_several_bindings_and_an_empty_structure_work() {
    let worlds = [World::mixed(1), World { models: vec![], slots: vec![None] }];
    let rays = clear_rays(&[&worlds[0]], 1, 256);
    let options = ContextOptions { heap_bindings: 3, ..Default::default() };
    let [native, lowered] = [native(), Context::with_options(&every_tier()[0], &options).unwrap()].map(|context| {
        let program = Program::new(&context, &closest());
        let _first_page = (context.path() == Path::Software).then(|| fill_a_page(&context));
        worlds.each_ref().map(|world| program.run::<[Brief; 1]>(&rays, &[&[&world.build(&context)]]))
    });
    assert_varied(&native[0]);
    assert_agree(&rays, &native[0], &lowered[0]);
    assert!(lowered[1].iter().all(|briefs| *briefs == [[0.0; 4]]));
}

#[test]
fn the_adapter_meets_the_requirements_of_its_default_path() {
    let (native, lowered) = (native(), lowered());
    let expected = if native.gpu().is_software() { Path::Software } else { Path::Hardware };
    assert_eq!(Context::new(native.gpu()).unwrap().path(), expected);
    assert_eq!(Context::new(lowered.gpu()).unwrap().path(), Path::Software);

    let adapter = pollster::block_on(anyray::Options::from_env().unwrap().choose_adapter()).unwrap();
    let Requirements { features, limits } = Requirements::new(&adapter);
    assert!(adapter.features().contains(features) && limits.check_limits(&adapter.limits()));
    assert_eq!(features.contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY), expected == Path::Hardware);
}
