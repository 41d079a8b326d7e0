// Keeps the GPU busy with a fixed amount of arithmetic, so that its time shows the clock rate. It leaves the caches alone.

@group(0) @binding(0) var<storage, read_write> sink: u32;

const STEPS = 60000u;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var state = id.x;
    for (var step = 0u; step < STEPS; step++) {
        state = state * state + step;
    }
    if state == 0u {
        sink = id.x;
    }
}
