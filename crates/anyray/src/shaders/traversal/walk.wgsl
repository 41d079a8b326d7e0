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
    var local = ray;
    if !anyray_link_is_full(link) && anyray_link_leaves(link) == 1u {
        _ = anyray_enter_instance(walk, &local, structure + anyray_link_block(link), flags);
    } else if !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE) {
        (*walk).nodes = ANYRAY_ROOT_ONLY;
    }
    (*walk).aim = anyray_aim(local.origin, local.direction);
}

// Starts a walk at the bottom level whose address is `structure`, with a ray in its own space.
fn anyray_begin_bottom(walk: ptr<function, AnyrayTraversal>, structure: u32, ray: AnyrayRay, flags: u32) {
    let kind = anyray_heap_row(structure + ANYRAY_HEADER, 0u).w;
    anyray_reset(walk, structure, kind, ray);
    if anyray_is_valid(ray) && !anyray_skips_kind(kind, flags) {
        (*walk).aim = anyray_aim(ray.origin, ray.direction);
        (*walk).nodes = ANYRAY_ROOT_ONLY;
    }
}

// Moves the walk, and `ray`, into the instance whose leaf is at `address`, unless the ray cannot see it.
fn anyray_enter_instance(walk: ptr<function, AnyrayTraversal>, ray: ptr<function, AnyrayRay>, address: u32, flags: u32) -> bool {
    let ids = anyray_load_instance_ids(address);
    let m = anyray_load_matrix(address);
    let is_far = anyray_has_flag(ids.flags, ANYRAY_INSTANCE_IS_FAR);
    let start = select((*ray).origin, (*ray).origin - m[3], is_far);
    let origin = fma(m[0], start.xxx, select(m[3], vec3f(), is_far)) + fma(m[1], start.yyy, m[2] * start.z);
    let direction = anyray_turn(m, (*ray).direction);
    let kind = select(ANYRAY_KIND_TRIANGLES, ANYRAY_KIND_BOXES, anyray_has_flag(ids.flags, ANYRAY_INSTANCE_OF_BOXES));
    let is_visible = ((ids.mask & ~(flags >> ANYRAY_MASK_SHIFT)) != 0u) & !anyray_skips_kind(kind, flags)
        & anyray_can_aim(origin, direction);
    if is_visible {
        (*walk).structure = ids.structure;
        (*walk).kind = kind;
        (*walk).instance = address;
        (*walk).instance_flags = ids.flags;
        (*walk).nodes = ANYRAY_ROOT_ONLY;
        (*walk).leaves = 0u;
        (*ray).origin = origin;
        (*ray).direction = direction;
    }
    return is_visible;
}

// Whether the walk is at an instance's leaf, or has just finished an instance and has more to do.
fn anyray_must_change_level(walk: ptr<function, AnyrayTraversal>) -> bool {
    if anyray_is_done(walk) & ((*walk).top_depth != 0u) & ((*walk).depth == (*walk).top_depth) {
        (*walk).leaves = ANYRAY_LEAVING;
        (*walk).kind = ANYRAY_KIND_INSTANCES;
    }
    return anyray_is_at_leaf(walk) & ((*walk).kind == ANYRAY_KIND_INSTANCES);
}

// Leaves a finished instance, enters the next, or both. They share one function so that lanes share the new aim's cost.
fn anyray_change_level(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) {
    var near_slots = (*walk).aim.near_slots;
    if (*walk).leaves == ANYRAY_LEAVING {
        (*walk).depth -= 3u;
        (*walk).nodes = (*stack)[(*walk).depth];
        (*walk).leaf_block = (*stack)[(*walk).depth + 1u];
        let bytes = (*stack)[(*walk).depth + 2u];
        (*walk).leaves = bytes & 0xffu;
        near_slots = (vec3u(bytes) >> vec3u(8u, 16u, 24u)) & vec3u(0xffu);
        (*walk).top_depth = 0u;
        (*walk).structure = (*walk).top;
    }
    var ray = (*walk).ray;
    if anyray_is_at_leaf(walk) {
        let slot = anyray_nearest_slot(near_slots, (*walk).leaves);
        (*walk).leaves ^= slot;
        let nodes = (*walk).nodes;
        let bytes = (*walk).leaves + dot(near_slots, vec3u(1u << 8u, 1u << 16u, 1u << 24u));
        let depth = (*walk).depth;
        // With nothing left in the top level, the walk never has to come back to it.
        let must_return = (depth > 0u) | !anyray_is_done(walk);
        if anyray_enter_instance(walk, &ray, (*walk).leaf_block + firstLeadingBit(slot), flags) & must_return {
            (*stack)[depth] = nodes;
            (*stack)[depth + 1u] = (*walk).leaf_block;
            (*stack)[depth + 2u] = bytes;
            (*walk).depth = depth + 3u;
            (*walk).top_depth = depth + 3u;
        }
    }
    (*walk).aim = anyray_aim(ray.origin, ray.direction);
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
    let waiting = (*walk).nodes;
    // When any hit will do, finding the nearest costs more than it saves.
    let is_any_hit = anyray_has_flag(flags, ANYRAY_TERMINATE_ON_FIRST_HIT);
    let slot = select(anyray_nearest_slot(aim.near_slots, waiting & 0xffu), waiting & (0u - waiting), is_any_hit);
    let siblings = waiting ^ slot;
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

// Visits the next triangles or box, and returns whether it stopped at a candidate. The walk must be at such a leaf.
fn anyray_visit_leaf(walk: ptr<function, AnyrayTraversal>, flags: u32) -> bool {
    if !anyray_has_flag(flags, ANYRAY_SKIP_AABBS) && (*walk).kind == ANYRAY_KIND_BOXES {
        return anyray_visit_box(walk, flags);
    }
    return anyray_visit_triangles(walk, flags);
}

// Takes more work off the stack if the visits so far left none. It ends each step.
fn anyray_unwind(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>) {
    if anyray_is_done(walk) & ((*walk).depth > 0u) {
        (*walk).depth--;
        (*walk).nodes = (*stack)[(*walk).depth];
    }
}

// Visits at most one node and one leaf of each level, and returns whether it stopped at a candidate. The walk must not
// be done.
fn anyray_step(walk: ptr<function, AnyrayTraversal>, stack: ptr<private, AnyrayStack>, flags: u32) -> bool {
    if !anyray_is_at_leaf(walk) {
        anyray_visit_node(walk, stack, flags);
    }
    var has_candidate = false;
    if anyray_is_at_leaf(walk) & !anyray_is_at_top(walk, flags) {
        has_candidate = anyray_visit_leaf(walk, flags);
    }
    if !anyray_has_flag(flags, ANYRAY_ONE_INSTANCE) && anyray_must_change_level(walk) {
        anyray_change_level(walk, stack, flags);
    }
    anyray_unwind(walk, stack);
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
