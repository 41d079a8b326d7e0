// Copies triangles and boxes from one set of the caller's buffers into `primitives`, so that no later stage knows
// their formats. One invocation a primitive; `inputs` lists the geometries in the order of their first invocations.

@group(0) @binding(1) var<storage> inputs: array<Input>;
@group(0) @binding(2) var<storage> vertices: array<u32>;
@group(0) @binding(3) var<storage> indices: array<u32>;
@group(0) @binding(4) var<storage> transforms: array<f32>;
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
    if index >= input.count {
        return;
    }
    if input.kind == ANYRAY_KIND_BOXES {
        primitives[input.first_slot + index] = pack_primitive(read_box(input, index));
    } else {
        primitives[input.first_slot + index] = pack_primitive(read_triangle(input, index));
    }
}
