// Stepping a subgroup of unrelated rays so that few of its lanes sit idle. Needs the subgroups tier.
//
// Lanes only ever wait: each visits the same nodes and leaves in the same order as it would alone.

// Leaves, and moves between levels, are put off until this many in 32 busy lanes have one, since either costs the same
// for one lane as for all.
const ANYRAY_QUORUM = 8u;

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
    if !anyray_is_at_leaf(walk) & anyray_has_nodes((*walk).nodes) {
        anyray_visit_node(walk, stack, flags);
    }
    let is_at_primitive = anyray_is_at_leaf(walk) & !anyray_is_at_top(walk, flags);
    var has_candidate = false;
    if (anyray_count_lanes(is_at_primitive, subgroup_size) * 32u >= busy_lanes * ANYRAY_QUORUM) & is_at_primitive {
        has_candidate = anyray_visit_leaf(walk, flags);
    }
    if !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE) {
        let must_change = anyray_must_change_level(walk);
        if (anyray_count_lanes(must_change, subgroup_size) * 32u >= busy_lanes * ANYRAY_QUORUM) & must_change {
            anyray_change_level(walk, stack, flags);
        }
    }
    anyray_unwind(walk, stack);
    return has_candidate;
}
