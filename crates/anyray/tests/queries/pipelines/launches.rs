//! Launches of every shape, and misuse of a pass.

use anyray::Error;

use super::create;
use crate::harness::{bind, lowered, native};

/// Counts the visits of each invocation, in a buffer at binding 0.
const COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> counts: array<atomic<u32>>;
    var<incoming_ray_payload> incoming: u32;
    @miss @incoming_payload(incoming) fn missed() {}
    @ray_generation fn generate(@builtin(ray_invocation_id) id: vec3u, @builtin(num_ray_invocations) size: vec3u) {
        atomicAdd(&counts[(id.z * size.y + id.y) * size.x + id.x], select(1000u, 1u, all(id < size)));
    }";

#[test]
fn each_invocation_runs_once_with_several_launches_in_a_pass() {
    let context = lowered();
    let (gpu, pipeline) = (context.gpu(), create(&context, COUNT, &[], 0).unwrap());
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut sizes =
        vec![[0, 5, 5], [5, 0, 5], [5, 5, 0], [1, 1, 1], [1, 300, 1], [1, 1, 70_000], [(1 << 22) + 1, 1, 1]];
    sizes.extend((0..40).map(|_| [rng.u32(1..80), rng.u32(1..20), rng.u32(1..4)]));
    let volume = |size: &[u32; 3]| size.iter().product::<u32>() as usize;
    let buffers: Vec<_> =
        sizes.iter().map(|size| gpu.buffer("counts", 4 * (volume(size) as u64 + 1)).unwrap()).collect();
    gpu.submit(|encoder| {
        let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default());
        pass.set_pipeline(&pipeline);
        for (&[x, y, z], buffer) in sizes.iter().zip(&buffers) {
            let group = bind(&context, &pipeline.get_bind_group_layout(0), &[buffer.as_entire_binding().into()]);
            pass.set_bind_group(0, &group.current().unwrap(), &[]);
            pass.trace_rays(x, y, z).unwrap();
        }
    });
    for (size, buffer) in sizes.iter().zip(&buffers) {
        let counts = pollster::block_on(gpu.read::<u32>(buffer, ..)).unwrap();
        assert!(counts[..volume(size)].iter().all(|&count| count == 1) && counts[volume(size)] == 0, "{size:?}");
    }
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
        });
    }
    let last_group = COUNT.replace("@group(0)", "@group(3)");
    assert!(matches!(create(&lowered, &last_group, &[], 0), Err(Error::OverLimit { value: 4, limit: 3, .. })));
    assert!(matches!(create(&lowered, COUNT, &[&["absent"]], 0), Err(Error::Shader(_))));
}
