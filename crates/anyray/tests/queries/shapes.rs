//! Queries wherever a shader can put them.

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};

use crate::{
    harness::{Brief, Program, assert_agree, assert_varied, bind, exchange, module, native, on_both},
    rays::clear_rays,
    world::{Geometry, Model, Placement, World, point},
};

/// Runs `wgsl` on both paths, with a world of its own at each binding of the groups, which have these sizes.
fn compare<const N: usize>(wgsl: &str, group_sizes: &[usize]) {
    let worlds: Vec<_> = (0..group_sizes.iter().sum::<usize>() as u64).map(World::mixed).collect();
    let rays = clear_rays(&worlds.iter().collect::<Vec<_>>(), 1, 1024);
    let (native, lowered) = on_both(|context| {
        let tlases: Vec<_> = worlds.iter().map(|world| world.build(context)).collect();
        let mut rest = &tlases.iter().collect::<Vec<_>>()[..];
        let groups: Vec<_> = group_sizes.iter().map(|&size| rest.split_off(..size).unwrap()).collect();
        Program::new(context, wgsl).run::<[Brief; N]>(&rays, &groups)
    });
    assert_varied(&native);
    assert_agree(&rays, &native, &lowered);
}

#[test]
fn helpers_loops_and_branches() {
    compare::<5>(include_str!("shaders/control_flow.wgsl"), &[2, 1]);
}

#[test]
fn queries_that_are_alive_together_keep_their_own_state() {
    compare::<3>(include_str!("shaders/interleaved.wgsl"), &[1, 1]);
}

const OPAQUE_LEVEL: &str = "
    @group(0) @binding(1) var<storage, read_write> results: array<vec4f>;
    @group(1) @binding(0) var scene_0: acceleration_structure;
    fn level_0(origin: vec3f, direction: vec3f, t_min: f32, t_max: f32) -> vec2f {
        var query: ray_query;
        rayQueryInitialize(&query, scene_0, RayDesc(RAY_FLAG_FORCE_OPAQUE, 0xffu, t_min, t_max, origin, direction));
        rayQueryProceed(&query);
        let hit = rayQueryGetCommittedIntersection(&query);
        return vec2f(select(-1.0, hit.t, hit.kind != 0u), f32(hit.instance_index * 100u + hit.primitive_index));
    }";

/// A shader whose candidates at each level trace the structure of the level below, down to one of triangles.
fn nested_shader(top: usize) -> String {
    let level = |level| {
        let below = level - 1;
        format!(
            "@group(1) @binding({level}) var scene_{level}: acceleration_structure;
            fn level_{level}(origin: vec3f, direction: vec3f, t_min: f32, t_max: f32) -> vec2f {{
                var best = vec2f(-1.0, 0.0);
                var query: ray_query;
                rayQueryInitialize(&query, scene_{level}, RayDesc(0u, 0xffu, t_min, t_max, origin, direction));
                while rayQueryProceed(&query) {{
                    let inward = rayQueryGetCandidateIntersection(&query).world_to_object;
                    let end = select(best.x, t_max, best.x < 0.0);
                    let found = level_{below}(inward * vec4f(origin, 1.0), inward * vec4f(direction, 0.0), t_min, end);
                    if found.x >= 0.0 {{
                        rayQueryGenerateIntersection(&query, found.x);
                        best = found;
                    }}
                }}
                let hit = rayQueryGetCommittedIntersection(&query);
                return vec2f(select(-1.0, hit.t, hit.kind != 0u), best.y);
            }}"
        )
    };
    let levels: String = (1..=top).map(level).collect();
    format!(
        "{OPAQUE_LEVEL} {levels}
        @compute @workgroup_size(32)
        fn main(@builtin(global_invocation_id) id: vec3u) {{
            let ray = rays[id.x];
            let found = level_{top}(ray.origin, ray.direction, ray.t_min, ray.t_max);
            results[id.x] = vec4f(f32(found.x >= 0.0), found.x, found.y % 100.0, 0.0);
        }}"
    )
}

#[test]
fn procedural_candidates_nest_structures_four_deep() {
    let rng = &mut Rng::with_seed(7);
    let mut flat = World { models: vec![Model::triangles(rng, 2)], slots: vec![] };
    let mut placed = vec![Affine3A::IDENTITY];
    let (mut levels, mut radius) = (Vec::new(), 3f32.sqrt());
    for level in 0..4 {
        let copy = |_| {
            let turn = Quat::from_scaled_axis(3.0 * point(rng));
            Affine3A::from_scale_rotation_translation(Vec3::splat(0.9), turn, point(rng).normalize())
        };
        let copies: Vec<_> = (0..3).map(copy).collect();
        placed = copies.iter().flat_map(|&outer| placed.iter().map(move |&inner| outer * inner)).collect();
        let bounds = Geometry { is_opaque: false, corners: vec![Vec3::splat(-radius), Vec3::splat(radius)] };
        let model =
            if level == 0 { flat.models[0].clone() } else { Model { has_boxes: true, geometries: vec![bounds] } };
        let slots = copies.into_iter().map(|copy| Some(Placement::plain(0, copy))).collect();
        levels.push(World { models: vec![model], slots });
        radius = 0.9 * radius + 1.0;
    }
    flat.slots = placed.into_iter().map(|transform| Some(Placement::plain(0, transform))).collect();
    let rays = clear_rays(&[&flat], 7, 512);

    let (nested, lowered) = on_both(|context| {
        let tlases: Vec<_> = levels.iter().map(|level| level.build(context)).collect();
        Program::new(context, &nested_shader(3)).run::<[Brief; 1]>(&rays, &[&tlases.iter().collect::<Vec<_>>()])
    });
    let context = native();
    let flattened = Program::new(&context, &nested_shader(0)).run(&rays, &[&[&flat.build(&context)]]);
    assert_varied(&flattened);
    assert_agree(&rays, &flattened, &lowered);
    assert_agree(&rays, &nested, &lowered);
}

#[test]
fn fragment_shaders_trace() {
    let world = World::mixed(8);
    let rays = clear_rays(&[&world], 8, 32 * 32);
    let (native, lowered) = on_both(|context| {
        let (device, module) = (context.gpu().device(), &module(context, include_str!("shaders/fragment.wgsl")));
        let format = wgpu::TextureFormat::Rgba8Unorm;
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 32, height: 32, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let (view, tlas) = (&target.create_view(&Default::default()), world.build(context));
        exchange::<[Brief; 1]>(context, &rays, |encoder, buffers| {
            let colour = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            };
            let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(colour)], ..Default::default() };
            let mut pass = encoder.begin_render_pass(&descriptor);
            pass.set_pipeline(&pipeline);
            for (index, resources) in (0..).zip([&buffers[..], &[tlas.as_binding()]]) {
                let group = bind(context, &pipeline.get_bind_group_layout(index), resources);
                pass.set_bind_group(index, &group.current().unwrap(), &[]);
            }
            pass.draw(0..3, 0..1);
        })
    });
    assert_varied(&native);
    assert_agree(&rays, &native, &lowered);
}

#[test]
fn overrides_layouts_and_names_that_hide_built_ins_survive() {
    let wgsl = "
        override flags1: u32;
        @id(7) override lanes2 = 1u;
        struct Padded { @size(32) first: vec4f, @align(32) second: vec4f }
        @group(0) @binding(1) var<storage, read_write> results: array<Padded>;
        @group(1) @binding(0) var scene: acceleration_structure;
        fn fma(hit: RayIntersection) -> vec4f { return brief(hit); }
        @compute @workgroup_size(lanes2)
        fn main(@builtin(global_invocation_id) id: vec3u) {
            var query: ray_query;
            rayQueryInitialize(&query, scene, describe(rays[id.x], flags1));
            while rayQueryProceed(&query) {}
            results[id.x].second = fma(rayQueryGetCommittedIntersection(&query));
        }";
    let world = World::mixed(9);
    let rays = clear_rays(&[&world], 9, 256);
    let (native, lowered) = on_both(|context| {
        let program = Program::with(context, wgsl, None, &[("flags1", 17.0), ("7", 32.0)]);
        program.run::<[Brief; 4]>(&rays, &[&[&world.build(context)]])
    });
    assert_varied(&native.iter().map(|padded| [padded[2]]).collect::<Vec<_>>());
    assert_agree(&rays, &native, &lowered);
}
