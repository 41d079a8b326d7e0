// The stepwise two-level traversal: begin, then step or proceed.
//
// Every function takes the same `flags`: the ray flags, and the cull mask through anyray_hide. Where they are constant,
// the driver's compiler drops the code that they rule out; with ANYRAY_FORCE_OPAQUE | ANYRAY_SKIP_AABBS that is all of
// the code for candidates.

const ANYRAY_MASK_SHIFT = 24u;

// The flags that hide the instances whose masks share no bit with `cull_mask`.
fn anyray_hide(cull_mask: u32) -> u32 {
    return ~cull_mask << ANYRAY_MASK_SHIFT;
}

// A ray that is not finite, has no direction or has an empty range is a miss. t_max may be infinite.
fn anyray_is_valid(ray: AnyrayRay) -> bool {
    let is_number = (bitcast<vec2u>(vec2f(ray.t_min, ray.t_max)) & vec2u(0x7fffffffu)) <= vec2u(0x7f7fffffu, 0x7f800000u);
    return all(is_number) & anyray_can_aim(ray.origin, ray.direction) & (ray.t_min <= ray.t_max);
}

fn anyray_can_aim(origin: vec3f, direction: vec3f) -> bool {
    return anyray_is_within(origin, ANYRAY_MAX_SLOWNESS) & anyray_is_within(direction, ANYRAY_MAX_SLOWNESS)
        & !anyray_is_within(direction, 1.0 / ANYRAY_MAX_SLOWNESS);
}

fn anyray_skips_kind(kind: u32, flags: u32) -> bool {
    return anyray_has_flag(flags, select(ANYRAY_SKIP_TRIANGLES, ANYRAY_SKIP_AABBS, kind == ANYRAY_KIND_BOXES));
}

fn anyray_reset(walk: ptr<function, AnyrayTraversal>, structure: u32, kind: u32, ray: AnyrayRay) {
    anyray_terminate(walk);
    (*walk).ray = ray;
    (*walk).committed = AnyrayHit(min(ray.t_max, 0x1.fffffep127f), vec2f(), 0u, 0u);
    (*walk).top = structure;
    (*walk).structure = structure;
    (*walk).kind = kind;
    (*walk).instance = 0u;
    (*walk).instance_flags = 0u;
}

// A structure's root is the first slot of a block at its start.
const ANYRAY_ROOT_ONLY = ANYRAY_LINK_FULL | 1u;

// Starts a walk at the top level whose address is `structure`.
fn anyray_begin(walk: ptr<function, AnyrayTraversal>, structure: u32, ray: AnyrayRay, flags: u32) {
    anyray_reset(walk, structure, ANYRAY_KIND_INSTANCES, ray);
    if !anyray_is_valid(ray) {
        return;
    }
    // A lone instance is entered at once: its own root tests the same bounds more tightly.
    let link = anyray_heap_row(structure, 0u).w;
    if !anyray_link_is_full(link) && anyray_link_leaves(link) == 1u {
        _ = anyray_enter_instance(walk, structure + anyray_link_block(link), flags);
    } else if !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE) {
        anyray_aim_world(walk);
        (*walk).nodes = ANYRAY_ROOT_ONLY;
    }
}

// Starts a walk at the bottom level whose address is `structure`, with a ray in its own space.
fn anyray_begin_bottom(walk: ptr<function, AnyrayTraversal>, structure: u32, ray: AnyrayRay, flags: u32) {
    let kind = anyray_heap_row(structure + ANYRAY_HEADER, 0u).w;
    anyray_reset(walk, structure, kind, ray);
    if anyray_is_valid(ray) && !anyray_skips_kind(kind, flags) {
        anyray_aim_object(walk, ray.origin, ray.direction);
    }
}

fn anyray_aim_world(walk: ptr<function, AnyrayTraversal>) {
    var aim = (*walk).aim;
    anyray_aim_at_boxes(&aim, (*walk).ray.origin, (*walk).ray.direction);
    (*walk).aim = aim;
}

fn anyray_aim_object(walk: ptr<function, AnyrayTraversal>, origin: vec3f, direction: vec3f) {
    var aim: AnyrayAim;
    anyray_aim_at_triangles(&aim, origin, direction);
    (*walk).aim = aim;
    (*walk).nodes = ANYRAY_ROOT_ONLY;
    (*walk).leaves = 0u;
}

// Moves into the instance whose leaf is at `address`, unless the ray cannot see it.
fn anyray_enter_instance(walk: ptr<function, AnyrayTraversal>, address: u32, flags: u32) -> bool {
    let ids = anyray_load_instance_ids(address);
    let inverse = anyray_load_matrix(address);
    // Translating first keeps the precision of instances that are far from the world's origin.
    let origin = anyray_turn(inverse, (*walk).ray.origin - inverse[3]);
    let direction = anyray_turn(inverse, (*walk).ray.direction);
    let kind = select(ANYRAY_KIND_TRIANGLES, ANYRAY_KIND_BOXES, anyray_has_flag(ids.flags, ANYRAY_INSTANCE_OF_BOXES));
    let is_visible = ((ids.mask & ~(flags >> ANYRAY_MASK_SHIFT)) != 0u) & !anyray_skips_kind(kind, flags)
        & anyray_can_aim(origin, direction);
    if is_visible {
        (*walk).structure = ids.structure;
        (*walk).kind = kind;
        (*walk).instance = address;
        (*walk).instance_flags = ids.flags;
        anyray_aim_object(walk, origin, direction);
    }
    return is_visible;
}

fn anyray_visit_instance(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) {
    let slot = anyray_nearest_slot((*walk).aim.near_slots, (*walk).leaves);
    (*walk).leaves ^= slot;
    let nodes = (*walk).nodes;
    let leaves = (*walk).leaves;
    let depth = (*walk).depth;
    // With nothing left in the top level, the walk never has to come back to it.
    let must_return = depth > 0u || !anyray_is_done(walk);
    if anyray_enter_instance(walk, (*walk).leaf_block + firstLeadingBit(slot), flags) && must_return {
        (*stack)[depth] = nodes;
        (*stack)[depth + 1u] = (*walk).leaf_block;
        (*stack)[depth + 2u] = leaves;
        (*walk).depth = depth + 3u;
        (*walk).top_depth = depth + 3u;
    }
}

fn anyray_leave_instance(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>) {
    let depth = (*walk).depth - 3u;
    (*walk).nodes = (*stack)[depth];
    (*walk).leaf_block = (*stack)[depth + 1u];
    (*walk).leaves = (*stack)[depth + 2u];
    (*walk).depth = depth;
    (*walk).top_depth = 0u;
    (*walk).structure = (*walk).top;
    (*walk).kind = ANYRAY_KIND_INSTANCES;
    anyray_aim_world(walk);
}

// Whether the next thing to visit is a leaf, which comes before any node.
fn anyray_is_at_leaf(walk: ptr<function, AnyrayTraversal>) -> bool {
    return (*walk).leaves != 0u;
}

// Whether the walk is among instances, and not inside one.
fn anyray_is_at_top(walk: ptr<function, AnyrayTraversal>, flags: u32) -> bool {
    return !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE) && (*walk).kind == ANYRAY_KIND_INSTANCES;
}

// Tests the children of the nearest waiting node. The walk must be neither done nor at a leaf.
fn anyray_visit_node(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) {
    let aim = (*walk).aim;
    var slot = anyray_nearest_slot(aim.near_slots, (*walk).nodes & 0xffu);
    if TUNE_UNORDERED && anyray_has_flag(flags, ANYRAY_TERMINATE_ON_FIRST_HIT) {
        slot = (*walk).nodes & (0u - (*walk).nodes);
    }
    let siblings = (*walk).nodes ^ slot;
    let address = (*walk).structure + (anyray_full_block(siblings) | firstLeadingBit(slot));
    let node = anyray_heap_record(address);
    let slabs = anyray_slabs(aim, node[0].xyz, (*walk).ray.t_min, (*walk).committed.t);
    let touched = anyray_test_boxes(slabs, node[1], node[2], node[3]);
    let link = node[0].w;
    let children = touched & anyray_link_nodes(link);
    if children != 0u && anyray_has_nodes(siblings) {
        (*stack)[(*walk).depth] = siblings;
        (*walk).depth++;
    }
    (*walk).nodes = select(siblings, (link & ~0xffu) | children, children != 0u);
    (*walk).leaf_block = (*walk).structure + anyray_link_block(link);
    (*walk).leaves = touched & anyray_link_leaves(link);
}

// Visits the next leaf, and returns whether it stopped at a candidate. The walk must be at a leaf.
fn anyray_visit_leaf(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) -> bool {
    if anyray_is_at_top(walk, flags) {
        anyray_visit_instance(walk, stack, flags);
        return false;
    }
    if !anyray_has_flag(flags, ANYRAY_SKIP_AABBS) && (*walk).kind == ANYRAY_KIND_BOXES {
        return anyray_visit_box(walk, flags);
    }
    return anyray_visit_triangles(walk, flags);
}

// Takes more work off the stack if the visits so far left none. It must follow each visit, or a node's and a leaf's.
fn anyray_unwind(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) {
    let has_top = !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE);
    if has_top && anyray_is_done(walk) && (*walk).top_depth != 0u && (*walk).depth == (*walk).top_depth {
        anyray_leave_instance(walk, stack);
    }
    if anyray_is_done(walk) && (*walk).depth > 0u {
        (*walk).depth--;
        (*walk).nodes = (*stack)[(*walk).depth];
    }
}

// Visits at most one node and one leaf, and returns whether it stopped at a candidate. The walk must not be done.
fn anyray_step(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) -> bool {
    if !anyray_is_at_leaf(walk) {
        anyray_visit_node(walk, stack, flags);
    }
    var has_candidate = false;
    if anyray_is_at_leaf(walk) {
        has_candidate = anyray_visit_leaf(walk, stack, flags);
    }
    anyray_unwind(walk, stack, flags);
    return has_candidate;
}

// Steps to the next candidate and returns true, or to the end and returns false.
fn anyray_proceed(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) -> bool {
    var has_candidate = false;
    while !(has_candidate | anyray_is_done(walk)) {
        has_candidate = anyray_step(walk, stack, flags);
    }
    return has_candidate;
}
