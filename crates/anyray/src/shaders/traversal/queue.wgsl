// The schedule for a queue of unrelated rays, which end at very different times: idle lanes draw more from a counter
// while the others go on. Needs the subgroups tier. The including shader declares:
//
//   fn queue_length() -> u32
//   fn queue_draw(count: u32) -> u32      adds to the counter, and returns what it held
//   fn queue_flags() -> u32               the flags of the lane's walk; ANYRAY_ONE_INSTANCE must be the same for all
//   fn queue_begin(walk: ptr<function, AnyrayTraversal>, slot: u32)
//   fn queue_judge(walk: ptr<function, AnyrayTraversal>, slot: u32)      the walk has stopped at a candidate
//   fn queue_finish(slot: u32, hit: AnyrayHit)

// Lanes are refilled when no more than this many in 32 are busy.
const ANYRAY_REFILL_AT = 20u;

// Every invocation must call it. There must be one for each ANYRAY_RAYS_PER_LANE rays of the queue.
fn anyray_drain_queue(stack: ptr<private, AnyrayStack>, subgroup_size: u32) {
    let length = queue_length();
    var walk: AnyrayTraversal;
    var slot = ANYRAY_NONE;
    var allowance = i32(ANYRAY_RAYS_PER_LANE * subgroup_size);
    loop {
        let is_idle = anyray_is_done(&walk);
        if is_idle & (slot < length) {
            queue_finish(slot, walk.committed);
        }
        if subgroupAll(allowance <= 0) {
            return;
        }
        let rank = subgroupExclusiveAdd(u32(is_idle));
        let idle_lanes = anyray_count_lanes(is_idle, subgroup_size);
        var first = 0u;
        if is_idle & (rank == 0u) {
            first = queue_draw(idle_lanes);
        }
        first = subgroupMax(first);
        if is_idle {
            slot = first + rank;
            if slot < length {
                queue_begin(&walk, slot);
            }
        }
        allowance = select(allowance - i32(idle_lanes), 0, first + idle_lanes >= length);
        // With nothing left to draw, the last rays run to their end.
        let busy_limit = select(ANYRAY_REFILL_AT * subgroup_size / 32u, 0u, allowance <= 0);
        loop {
            let busy_lanes = anyray_count_lanes(!anyray_is_done(&walk), subgroup_size);
            // The vote shows the compiler that all lanes leave together, which makes the other votes far cheaper.
            if subgroupAll(busy_lanes <= busy_limit) {
                break;
            }
            if anyray_step_together(&walk, stack, queue_flags(), busy_lanes, subgroup_size) {
                queue_judge(&walk, slot);
            }
        }
    }
}
