//! Launches of every shape, and misuse of a pass.

use anyray::{Context, Error};
use anyray_gpu::testing::top_tier;
use wgpu::{BufferUsages, util::DeviceExt};

use super::{create, launch};
use crate::{
    harness::{bind, lowered, lowered_on, native},
    rays::clear_rays,
    world::World,
};

/// Counts the visits of each invocation, in a buffer at binding 0.
const COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
    @group(3) @binding(0) var<uniform> unused: u32;
    var<incoming_ray_payload> incoming: u32;
    @miss @incoming_payload(incoming) fn missed() {}
    @ray_generation fn generate(@builtin(ray_invocation_id) id: vec3u, @builtin(num_ray_invocations) size: vec3u) {
        atomicAdd(&counts[(id.z * size.y + id.y) * size.x + id.x], select(1000u, 1u, all(id < size)));
    }";

/// Makes all of these launches in one pass, each into a buffer of its own, and returns the counts and one word more.
fn count(context: &Context, sizes: &[[u32; 3]], is_indirect: impl Fn(usize) -> bool) -> Vec<Vec<u32>> {
    let (gpu, pipeline) = (context.gpu(), create(context, COUNT, &[], 0).unwrap());
    let buffer = |&size| gpu.buffer("counts", 4 * (volume(size) as u64 + 1)).unwrap();
    let buffers: Vec<_> = sizes.iter().map(buffer).collect();
    let arguments = upload(context, sizes, BufferUsages::INDIRECT | BufferUsages::STORAGE);
    gpu.submit(|encoder| {
        let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default()).forget_lifetime();
        pass.set_pipeline(&pipeline);
        for (index, (&[x, y, z], buffer)) in sizes.iter().zip(&buffers).enumerate() {
            let group = bind(context, &pipeline.get_bind_group_layout(0), &[buffer.as_entire_binding().into()]);
            pass.push_debug_group("launch");
            pass.set_bind_group(0, &group.current().unwrap(), &[]);
            match is_indirect(index) {
                true => pass.trace_rays_indirect(&arguments, 12 * index as u64).unwrap(),
                false => pass.trace_rays(x, y, z).unwrap(),
            }
            pass.pop_debug_group();
        }
    });
    buffers.iter().map(|buffer| pollster::block_on(gpu.read(buffer, ..)).unwrap()).collect()
}

fn upload(context: &Context, sizes: &[[u32; 3]], usage: BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(sizes);
    context.gpu().device().create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// How many invocations a launch should run.
fn volume(size: [u32; 3]) -> usize {
    Some(size.map(u128::from).iter().product::<u128>()).filter(|&volume| volume <= 1 << 30).unwrap_or(0) as usize
}

#[test]
fn each_invocation_runs_once_with_several_launches_in_a_pass() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut small = vec![[0, 5, 5], [5, 0, 5], [5, 5, 0], [1, 1, 1], [1, 300, 1]];
    small.extend((0..40).map(|_| [rng.u32(1..80), rng.u32(1..20), rng.u32(1..4)]));
    let large = [[1, 1, 70_000], [(1 << 22) + 1, 1, 1]];
    let too_large = [[1 << 16, 1 << 16, 1], [(1 << 30) + 1, 1, 1], [u32::MAX; 3]];
    // The last is a bit for the even launches and one for the odd, which is set if they are indirect.
    let cases: [(_, &[_], _); _] = [
        (native(), &small, 0b01),
        (lowered(), &small, 0b01),
        (lowered(), &small, 0b10),
        (lowered(), &large, 0b00),
        (lowered(), &[&large[..], &too_large].concat(), 0b11),
    ];
    for (context, sizes, indirect) in cases {
        for (&size, counts) in sizes.iter().zip(count(&context, sizes, |index| indirect >> (index % 2) & 1 == 1)) {
            assert!(counts[..volume(size)].iter().all(|&count| count == 1) && counts[volume(size)] == 0, "{size:?}");
        }
    }
}

#[test]
fn stages_are_told_their_subgroup() {
    let wgsl = "
        @group(0) @binding(1) var<storage, read_write> results: array<vec2u>;
        @group(1) @binding(0) var scene: acceleration_structure;
        var<ray_payload> outgoing: u32;
        var<incoming_ray_payload> incoming: u32;
        @miss @incoming_payload(incoming) fn missed(@builtin(subgroup_invocation_id) rank: u32) { incoming = rank; }
        @ray_generation fn generate(@builtin(ray_invocation_id) id: vec3u, @builtin(subgroup_size) size: u32) {
            traceRay(scene, describe(rays[id.x], RAY_FLAG_SKIP_TRIANGLES), &outgoing);
            results[id.x] = vec2u(outgoing, size);
        }";
    let (context, world) = (lowered_on(top_tier()), World::of_triangles(1));
    let pipeline = create(&context, wgsl, &[], 1).unwrap();
    let results =
        launch::<[u32; 2]>(&context, &pipeline, [64, 1, 1], &clear_rays(&[], 1, 64), &[world.build(&context)]);
    let size = results[0][1];
    assert!(size >= 4 && results.iter().zip(0..).all(|(&result, lane)| result == [lane % size, size]), "{results:?}");
}

#[test]
fn misuse_is_a_typed_error() {
    let (native, lowered) = (native(), lowered());
    for (context, other) in [(&native, &lowered), (&lowered, &native)] {
        let [own, foreign] = [context, other].map(|context| create(context, COUNT, &[], 0).unwrap());
        context.gpu().submit(|encoder| {
            let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default());
            assert!(matches!(pass.trace_rays(1, 1, 1), Err(Error::Mismatch(_))));
            pass.set_pipeline(&foreign);
            assert!(matches!(pass.trace_rays(1, 1, 1), Err(Error::Mismatch(_))));
            pass.set_pipeline(&own);
            assert!(matches!(pass.trace_rays(1 << 16, 1 << 16, 1), Err(Error::OverLimit { .. })));
            let [plain, usable] = [BufferUsages::empty(), BufferUsages::STORAGE]
                .map(|usage| upload(context, &[[1; 3]; 2], BufferUsages::INDIRECT | usage));
            assert!(matches!(pass.trace_rays_indirect(&plain, 0), Err(Error::MissingUsage { .. })));
            assert!(matches!(pass.trace_rays_indirect(&usable, 2), Err(Error::Misaligned { .. })));
            assert!(matches!(pass.trace_rays_indirect(&usable, 16), Err(Error::ShortBuffer { .. })));
        });
    }
    let last_group = COUNT.replace("@group(0) @binding(0)", "@group(3) @binding(1)");
    assert!(matches!(create(&lowered, &last_group, &[], 0), Err(Error::OverLimit { value: 4, limit: 3, .. })));
    assert!(matches!(create(&lowered, COUNT, &[&["absent"]], 0), Err(Error::Shader(_))));
}
