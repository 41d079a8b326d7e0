// Chooses a cast's schedule from a sample of its rays, in one workgroup. Both kernels are dispatched after it, and it
// leaves one of them with nothing to do.

@group(0) @binding(2) var<storage, read_write> schedule: Schedule;

// Two rays travel together if the cosine between them is above this, and they start within this share of the scene's size.
const LEAST_COSINE = 0.9;
const GREATEST_GAP = 1.0 / 16.0;
// Refilling gains more on unrelated rays than it loses on others, so it is chosen unless this share travel together.
const LEAST_SHARE = 0.7;

var<workgroup> alike: atomic<u32>;

fn travel_together(first: u32, second: u32) -> bool {
    let header = load_structure(first) + ANYRAY_HEADER;
    let extent = bitcast<vec3f>(anyray_heap_row(header, 1u).xyz) - bitcast<vec3f>(anyray_heap_row(header, 0u).xyz);
    let a = rays[first];
    let b = rays[second];
    return dot(a.direction, b.direction) > LEAST_COSINE * length(a.direction) * length(b.direction)
        && anyray_largest(abs(a.origin - b.origin)) <= anyray_largest(extent) * GREATEST_GAP;
}

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&alike, 0u);
    }
    workgroupBarrier();
    // Two rays that a subgroup would share, from evenly spaced places. The odd stride avoids one column of a picture.
    let first = (lane * ((cast_params.count / CAST_WORKGROUP - 3u) | 1u)) & ~15u;
    atomicAdd(&alike, u32(travel_together(first, first + 1u + lane % 15u)));
    workgroupBarrier();
    if lane == 0u {
        let is_coherent = f32(atomicLoad(&alike)) >= LEAST_SHARE * f32(CAST_WORKGROUP);
        schedule.plain_workgroups = vec3u(select(0u, (cast_params.count - 1u) / CAST_WORKGROUP + 1u, is_coherent), 1u, 1u);
        atomicStore(&schedule.next_ray, select(0u, cast_params.count, is_coherent));
    }
}
