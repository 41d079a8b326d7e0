// The subgroup schedule for a queue of unrelated rays: idle lanes draw more from a counter while the others go on.
// The stage declares the `queue_` functions.

// Lanes are refilled when no more than this many in 32 are busy.
const REFILL_AT = 20u;

@compute @workgroup_size(LANES)
fn main(@builtin(subgroup_size) subgroup_size: u32) {
    let length = queue_length();
    var walk: AnyrayTraversal;
    var slot = ABSENT;
    var intent = Intent(SCATTERED_RAY, NO_SHELL);
    var busy_limit = REFILL_AT * subgroup_size / 32u;
    loop {
        let is_idle = anyray_is_done(&walk);
        if is_idle && slot < length {
            queue_finish(slot, walk.committed);
        }
        let rank = subgroupExclusiveAdd(u32(is_idle));
        let idle_lanes = anyray_count_lanes(is_idle, subgroup_size);
        var first = 0u;
        if is_idle && rank == 0u {
            first = queue_draw(idle_lanes);
        }
        first = subgroupMax(first);
        if is_idle {
            slot = first + rank;
            if slot < length {
                intent = queue_begin(&walk, slot);
            }
        }
        if first >= length && busy_limit == 0u {
            return;
        }
        // With nothing left to draw, the last rays run to their end.
        busy_limit = select(busy_limit, 0u, first + idle_lanes >= length);
        var busy_lanes = anyray_count_lanes(!anyray_is_done(&walk), subgroup_size);
        while busy_lanes > busy_limit {
            if anyray_step_together(&walk, &stack, flags_for(intent), busy_lanes, subgroup_size) {
                judge_candidate(&walk, intent);
            }
            busy_lanes = anyray_count_lanes(!anyray_is_done(&walk), subgroup_size);
        }
    }
}
