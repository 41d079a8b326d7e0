// The subgroup schedule of a batch cast: lanes draw rays from a counter until none are left.
//
// Rays that travel together visit the same nodes at the same time, so their subgroup runs them all to the end before it
// draws again. Unrelated rays end at very different times, so their idle lanes are refilled while the others go on.

@group(0) @binding(2) var<storage, read_write> next_ray: atomic<u32>;

// Unrelated rays are refilled when no more than this many in 32 lanes are busy.
const REFILL_AT = TUNE_REFILL_AT;
// Two rays travel together if the cosine between them is above this, and they start within this share of the scene's size.
const LEAST_COSINE = 0.9;
const GREATEST_GAP = 1.0 / 16.0;

// Whether most of the lanes that call this have a ray like the first one's.
fn travel_together(ray: AnyrayRay, scene_size: f32, subgroup_size: u32) -> bool {
    let direction = ray.direction * inverseSqrt(dot(ray.direction, ray.direction));
    let gap = anyray_largest(abs(ray.origin - subgroupBroadcastFirst(ray.origin)));
    let is_alike = dot(direction, subgroupBroadcastFirst(direction)) > LEAST_COSINE && gap <= scene_size * GREATEST_GAP;
    return 2u * anyray_count_lanes(is_alike, subgroup_size) > anyray_count_lanes(true, subgroup_size);
}

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(subgroup_size) subgroup_size: u32) {
    var walk: AnyrayTraversal;
    var ray = ANYRAY_NONE;
    var crossings = 0u;
    loop {
        var is_together = false;
        var is_exhausted = false;
        if anyray_is_done(&walk) {
            if ray < cast_params.count {
                finish_ray(ray, crossings, walk.committed);
            }
            let rank = subgroupExclusiveAdd(1u);
            let drawn = anyray_count_lanes(true, subgroup_size);
            var first = 0u;
            if rank == 0u {
                first = atomicAdd(&next_ray, drawn);
            }
            ray = subgroupBroadcastFirst(first) + rank;
            crossings = 0u;
            is_exhausted = ray >= cast_params.count;
            if !is_exhausted {
                let header = load_structure(ray) + ANYRAY_HEADER;
                let extent = bitcast<vec3f>(anyray_heap_row(header, 1u).xyz) - bitcast<vec3f>(anyray_heap_row(header, 0u).xyz);
                is_together = travel_together(rays[ray], anyray_largest(extent), subgroup_size);
                anyray_begin(&walk, load_structure(ray), rays[ray], flags());
            }
        }
        if TUNE_MODE == 1u { is_together = true; }
        if TUNE_MODE == 2u { is_together = false; }
        if subgroupAll(is_exhausted) {
            return;
        }
        let runs_to_end = subgroupAny(is_together | is_exhausted);
        if TUNE_SPLIT && runs_to_end {
            crossings = run_alone(&walk, ray, crossings);
            continue;
        }
        let busy_limit = select(subgroup_size * REFILL_AT / 32u, 0u, runs_to_end);
        var busy_lanes = anyray_count_lanes(!anyray_is_done(&walk), subgroup_size);
        while busy_lanes > busy_limit {
            if anyray_step_together(&walk, &stack, flags(), select(busy_lanes, busy_lanes * TUNE_Q0, runs_to_end), subgroup_size) {
                note_crossing(ray, crossings, walk.candidate);
                crossings++;
            }
            busy_lanes = anyray_count_lanes(!anyray_is_done(&walk), subgroup_size);
        }
    }
}
