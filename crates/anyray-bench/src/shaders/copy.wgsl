// Copies one buffer to another of its size, as fast as memory allows.

@group(0) @binding(0) var<storage> source: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;

@compute @workgroup_size(256)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let index = workgroup_index(id, counts) * 256 + lane;
    if index < arrayLength(&copy) {
        copy[index] = source[index];
    }
}
