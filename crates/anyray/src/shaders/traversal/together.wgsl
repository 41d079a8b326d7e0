// Stepping a subgroup of unrelated rays so that few of its lanes sit idle. Needs the subgroups tier.
//
// Lanes only ever wait: each visits the same nodes and leaves in the same order as it would alone.

// Leaves are put off until this many in 32 lanes have one, since a visit costs the same for one lane as for all.
const ANYRAY_LEAF_QUORUM = TUNE_LEAF_QUORUM;

fn anyray_count_lanes(condition: bool, subgroup_size: u32) -> u32 {
    let counts = countOneBits(subgroupBallot(condition));
    return select(counts.x + counts.y + counts.z + counts.w, counts.x, subgroup_size <= 32u);
}

// anyray_step for every lane of a subgroup, done or not. `busy_lanes` is how many are not done.
fn anyray_step_together(
    walk: ptr<function, AnyrayTraversal>,
    stack: ptr<private, AnyrayStack>,
    flags: u32,
    busy_lanes: u32,
    subgroup_size: u32,
) -> bool {
    if !anyray_is_at_leaf(walk) && !anyray_is_done(walk) {
        anyray_visit_node(walk, stack, flags);
    }
    let is_at_leaf = anyray_is_at_leaf(walk);
    var has_candidate = false;
    if anyray_count_lanes(is_at_leaf, subgroup_size) * 32u >= busy_lanes * ANYRAY_LEAF_QUORUM && is_at_leaf {
        has_candidate = anyray_visit_leaf(walk, stack, flags);
    }
    anyray_unwind(walk, stack, flags);
    return has_candidate;
}
