// Takes every path of the wave one step further.
//
// Input: the paths and their hits. Output: light on the film, the surviving paths packed at the front of `next_paths`,
// and shadow rays. A workgroup reserves room in each queue with one atomic, and sorts its survivors by direction, since
// they start close together and then walk the same part of the tree.

const BINS = 8u;

var<workgroup> path_count: u32;
// The survivors in each bin of directions, then the shadow rays.
var<workgroup> counts: array<atomic<u32>, BINS + 1u>;
var<workgroup> first_slots: array<u32, BINS + 1u>;

fn bin_of(direction: vec3f) -> u32 {
    let octant = dot(vec3u(direction < vec3f()), vec3u(1u, 2u, 4u));
    let size = abs(direction);
    let axis = select(select(2u, 1u, size.y > size.z), 0u, size.x > max(size.y, size.z));
    return (3u * octant + axis) * BINS / 24u;
}

fn reserve_slots() {
    var total = 0u;
    for (var bin = 0u; bin < BINS; bin++) {
        total += atomicLoad(&counts[bin]);
    }
    var slot = atomicAdd(&control.survivors, total);
    for (var bin = 0u; bin < BINS; bin++) {
        first_slots[bin] = slot;
        slot += atomicLoad(&counts[bin]);
    }
    first_slots[BINS] = atomicAdd(&control.shadows, atomicLoad(&counts[BINS]));
}

@compute @workgroup_size(SHADE_LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane <= BINS {
        atomicStore(&counts[lane], 0u);
    }
    if lane == 0u {
        path_count = control.wave.paths;
    }
    let count = workgroupUniformLoad(&path_count);
    if group.x * SHADE_LANES >= count {
        return;
    }
    let slot = group.x * SHADE_LANES + lane;
    var next: Step;
    if slot < count {
        next = step_path(load_path(slot), load_hit(slot));
    }

    let survives = largest_of(next.path.throughput) > 0.0;
    let casts_shadow = is_positive(largest_of(next.shadow.radiance));
    let bin = bin_of(next.path.direction);
    var ranks: vec2u;
    if survives {
        ranks.x = atomicAdd(&counts[bin], 1u);
    }
    if casts_shadow {
        ranks.y = atomicAdd(&counts[BINS], 1u);
    }
    workgroupBarrier();
    if lane == 0u {
        reserve_slots();
    }
    workgroupBarrier();
    if survives {
        store_path(first_slots[bin] + ranks.x, next.path);
    }
    if casts_shadow {
        store_shadow(first_slots[BINS] + ranks.y, next.shadow);
    }
}
