// Takes every path of the wave one step further.
//
// Input: the paths and their hits. Output: light on the film, the surviving paths packed at the front of `next_paths`,
// and shadow rays. A workgroup reserves room in each queue with one atomic.

// The workgroup's survivors in the low half, and its shadow rays in the high half.
var<workgroup> counts: atomic<u32>;
var<workgroup> path_count: u32;
var<workgroup> first_slots: vec2u;

fn halves_of(word: u32) -> vec2u {
    return vec2u(word & 0xffffu, word >> 16u);
}

@compute @workgroup_size(SHADE_LANES)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&counts, 0u);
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
    let ranks = halves_of(atomicAdd(&counts, u32(survives) | (u32(casts_shadow) << 16u)));
    workgroupBarrier();
    if lane == 0u {
        let totals = halves_of(atomicLoad(&counts));
        first_slots = vec2u(atomicAdd(&control.survivors, totals.x), atomicAdd(&control.shadows, totals.y));
    }
    let slots = workgroupUniformLoad(&first_slots) + ranks;
    if survives {
        store_path(slots.x, next.path);
    }
    if casts_shadow {
        store_shadow(slots.y, next.shadow);
    }
}
