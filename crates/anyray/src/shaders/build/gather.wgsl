// Copies primitives from one set of the caller's buffers, so that no later stage knows their formats.

@group(0) @binding(5) var<storage, read_write> primitives: array<PrimitiveRows>;

@compute @workgroup_size(TILE)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let invocation = workgroup_index(id, counts) * TILE + lane;
    let input = input_of(invocation);
    let index = invocation - input.first_invocation;
    if index < input.count {
        primitives[input.first_slot + index] = pack_primitive(primitive_of(input, index));
    }
}
