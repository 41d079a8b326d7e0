// The state of one ray's walk through a structure, and what a caller may do with it between steps.

// A hit or a candidate. Read it with the functions of hits.wgsl.
struct AnyrayHit {
    t: f32,
    // Barycentric weights of the second and third vertex in the order that the leaf stores them.
    stored_uv: vec2f,
    // The leaf's address above the ANYRAY_HIT bits, or zero for no hit.
    leaf: u32,
    // The address of the instance's leaf, or zero in a walk that began at a bottom level.
    instance: u32,
}

const ANYRAY_HIT_SECOND = 1u;
const ANYRAY_HIT_FRONT = 2u;
const ANYRAY_HIT_BOX = 4u;
const ANYRAY_HIT_ADDRESS_SHIFT = 3u;

// All zeros is a finished walk with no hit.
struct AnyrayTraversal {
    ray: AnyrayRay,
    aim: AnyrayAim,
    // The closest hit so far. Its t is the end of the ray even when there is none.
    committed: AnyrayHit,
    candidate: AnyrayHit,
    // The address of the structure where the walk began, and of the one that it is in.
    top: u32,
    structure: u32,
    // What the leaves of that structure hold: an ANYRAY_KIND.
    kind: u32,
    // The address of the instance's leaf, and its flags.
    instance: u32,
    instance_flags: u32,
    // A full link whose low byte has the nodes that are still to be visited.
    nodes: u32,
    // The address of a block, and a bit for each of its leaves that is still to be visited.
    leaf_block: u32,
    leaves: u32,
    // The entries on the stack, and how many of them belong to the top level while the walk is in an instance.
    depth: u32,
    top_depth: u32,
}

// Set in `leaves` when the next leaf's first triangle has already been offered as a candidate.
const ANYRAY_FIRST_OFFERED = 0x100u;
// `leaves` is this when an instance is finished and the walk has yet to go back to the top level.
const ANYRAY_LEAVING = 0x200u;

alias AnyrayStack = array<u32, ANYRAY_STACK_ENTRIES>;

fn anyray_has_flag(flags: u32, flag: u32) -> bool {
    return (flags & flag) != 0u;
}

fn anyray_has_nodes(nodes: u32) -> bool {
    return (nodes & 0xffu) != 0u;
}

fn anyray_is_done(walk: ptr<function, AnyrayTraversal>) -> bool {
    return (((*walk).nodes & 0xffu) | (*walk).leaves) == 0u;
}

// Ends the walk, keeping its committed hit.
fn anyray_terminate(walk: ptr<function, AnyrayTraversal>) {
    (*walk).nodes = 0u;
    (*walk).leaves = 0u;
    (*walk).depth = 0u;
    (*walk).top_depth = 0u;
}

// Commits `hit` if it is before the committed hit, or level with it and has lower indices.
fn anyray_commit(walk: ptr<function, AnyrayTraversal>, hit: AnyrayHit, flags: u32) {
    let committed = (*walk).committed;
    var wins = hit.t < committed.t || committed.leaf == 0u;
    if !anyray_has_flag(flags, ANYRAY_TERMINATE_ON_FIRST_HIT) && !wins && hit.t == committed.t {
        wins = anyray_has_lower_indices(hit, committed);
    }
    if wins {
        (*walk).committed = hit;
        if anyray_has_flag(flags, ANYRAY_TERMINATE_ON_FIRST_HIT) {
            anyray_terminate(walk);
        }
    }
}

// Accepts the current candidate, which must be a triangle.
fn anyray_confirm(walk: ptr<function, AnyrayTraversal>, flags: u32) {
    anyray_commit(walk, (*walk).candidate, flags);
}

// Reports a hit at `t` on the current candidate, which must be a box. One outside the ray's range is ignored.
fn anyray_generate(walk: ptr<function, AnyrayTraversal>, t: f32, flags: u32) {
    if t >= (*walk).ray.t_min && t <= (*walk).committed.t {
        var hit = (*walk).candidate;
        hit.t = t;
        anyray_commit(walk, hit, flags);
    }
}
