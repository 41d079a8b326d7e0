// wgpu's ray queries, on top of the stepwise traversal. The lowering pass turns each rayQuery call into one of these.
//
// Every misuse that wgpu defines is harmless. A query that is uninitialised, or whose ray is invalid, is a finished
// walk with no hit, and wgpu gives a shader no way to tell those apart.

// What takes the place of an `acceleration_structure`. The heap address is in x; the rest pads an array's elements.
struct AnyrayStructure {
    address: vec4u,
}

struct AnyrayRayDesc {
    flags: u32,
    cull_mask: u32,
    tmin: f32,
    tmax: f32,
    origin: vec3f,
    dir: vec3f,
}

struct AnyrayRayIntersection {
    kind: u32,
    t: f32,
    instance_custom_data: u32,
    instance_index: u32,
    sbt_record_offset: u32,
    geometry_index: u32,
    primitive_index: u32,
    barycentrics: vec2f,
    front_face: bool,
    object_to_world: mat4x3f,
    world_to_object: mat4x3f,
}

const ANYRAY_INTERSECTION_TRIANGLE = 1u;
const ANYRAY_INTERSECTION_GENERATED = 2u;
const ANYRAY_INTERSECTION_AABB = 3u;

// All zeros is an uninitialised query.
struct AnyrayQuery {
    walk: AnyrayTraversal,
    flags: u32,
    // What the last Proceed returned. Neither is set before the first.
    has_candidate: bool,
    is_finished: bool,
}

// What the pass proved of a query. It is a constant, so the driver's compiler drops the code that it rules out.
struct AnyrayQueryFacts {
    possible_flags: u32,
    certain_flags: u32,
    // It only proceeds in loops that do nothing else.
    ignores_candidates: bool,
}

// The walk's flags, written so that a compiler sees which bits are constant.
fn anyray_known_flags(facts: AnyrayQueryFacts, flags: u32) -> u32 {
    // A box can only ever be a candidate.
    let skips = select(0u, ANYRAY_SKIP_AABBS, facts.ignores_candidates);
    return (flags & (facts.possible_flags | anyray_hide(0u))) | facts.certain_flags | skips;
}

// Each of these sets of flags excludes one another.
fn anyray_flags_conflict(flags: u32) -> bool {
    let sets = vec3u(
        ANYRAY_FORCE_OPAQUE | ANYRAY_FORCE_NO_OPAQUE | ANYRAY_CULL_OPAQUE | ANYRAY_CULL_NO_OPAQUE,
        ANYRAY_SKIP_TRIANGLES | ANYRAY_SKIP_AABBS,
        ANYRAY_SKIP_TRIANGLES | ANYRAY_CULL_BACK_FACING | ANYRAY_CULL_FRONT_FACING,
    );
    return any(countOneBits(sets & vec3u(flags)) > vec3u(1u));
}

fn anyray_query_initialize(
    facts: AnyrayQueryFacts,
    query: ptr<function, AnyrayQuery>,
    structure: AnyrayStructure,
    ray: AnyrayRayDesc,
) {
    let ray_flags = ray.flags & facts.possible_flags;
    let flags = anyray_known_flags(facts, ray_flags | anyray_hide(ray.cull_mask));
    var walk: AnyrayTraversal;
    anyray_begin(&walk, structure.address.x, AnyrayRay(ray.origin, ray.tmin, ray.dir, ray.tmax), flags);
    if ray.tmin < 0.0 || anyray_flags_conflict(ray_flags) {
        anyray_terminate(&walk);
    }
    *query = AnyrayQuery(walk, flags, false, false);
}

fn anyray_query_proceed(facts: AnyrayQueryFacts, stack: ptr<private, AnyrayStack>, query: ptr<function, AnyrayQuery>) -> bool {
    let flags = anyray_known_flags(facts, (*query).flags);
    var walk = (*query).walk;
    var has_candidate = false;
    while !(has_candidate | anyray_is_done(&walk)) {
        has_candidate = anyray_step(&walk, stack, flags) & !facts.ignores_candidates;
    }
    *query = AnyrayQuery(walk, flags, has_candidate, !has_candidate);
    return has_candidate;
}

fn anyray_query_confirm(query: ptr<function, AnyrayQuery>) {
    var walk = (*query).walk;
    if (*query).has_candidate && !anyray_hit_is_box(walk.candidate) {
        anyray_confirm(&walk, (*query).flags);
    }
    (*query).walk = walk;
}

fn anyray_query_generate(query: ptr<function, AnyrayQuery>, t: f32) {
    var walk = (*query).walk;
    if (*query).has_candidate && anyray_hit_is_box(walk.candidate) {
        anyray_generate(&walk, t, (*query).flags);
    }
    (*query).walk = walk;
}

fn anyray_query_terminate(query: ptr<function, AnyrayQuery>) {
    var walk = (*query).walk;
    anyray_terminate(&walk);
    (*query).walk = walk;
}

// A shader pays only for the fields that it uses: the loads for the others are dead code.
fn anyray_intersection(hit: AnyrayHit, exists: bool, box_kind: u32, top: u32) -> AnyrayRayIntersection {
    if !exists {
        return AnyrayRayIntersection();
    }
    let is_box = anyray_hit_is_box(hit);
    let instance = anyray_hit_instance(hit);
    let ids = anyray_hit_ids(hit);
    return AnyrayRayIntersection(
        select(ANYRAY_INTERSECTION_TRIANGLE, box_kind, is_box),
        hit.t,
        instance.custom_data,
        instance.index,
        instance.intersection_index,
        ids.geometry,
        ids.primitive,
        select(anyray_hit_barycentrics(hit), vec2f(), is_box),
        anyray_hit_is_front(hit),
        anyray_hit_object_to_world(hit, top),
        anyray_hit_world_to_object(hit),
    );
}

fn anyray_vertices(hit: AnyrayHit, exists: bool) -> array<vec3f, 3> {
    if exists && !anyray_hit_is_box(hit) {
        return anyray_hit_vertices(hit);
    }
    return array<vec3f, 3>();
}

fn anyray_has_committed(query: ptr<function, AnyrayQuery>) -> bool {
    return (*query).is_finished & anyray_is_hit((*query).walk.committed);
}

fn anyray_query_committed(query: ptr<function, AnyrayQuery>) -> AnyrayRayIntersection {
    let walk = (*query).walk;
    return anyray_intersection(walk.committed, anyray_has_committed(query), ANYRAY_INTERSECTION_GENERATED, walk.top);
}

fn anyray_query_candidate(query: ptr<function, AnyrayQuery>) -> AnyrayRayIntersection {
    let walk = (*query).walk;
    return anyray_intersection(walk.candidate, (*query).has_candidate, ANYRAY_INTERSECTION_AABB, walk.top);
}

fn anyray_query_committed_vertices(query: ptr<function, AnyrayQuery>) -> array<vec3f, 3> {
    return anyray_vertices((*query).walk.committed, anyray_has_committed(query));
}

fn anyray_query_candidate_vertices(query: ptr<function, AnyrayQuery>) -> array<vec3f, 3> {
    return anyray_vertices((*query).walk.candidate, (*query).has_candidate);
}

// Keeps the heap in a layout that is derived from the shader.
fn anyray_use_bindings() {
    _ = anyray_heap_row(0u, 0u);
}

// A query that nothing initialises may be in an entry point with no structure, and so with no heap.
fn anyray_idle_proceed(facts: AnyrayQueryFacts, query: ptr<function, AnyrayQuery>) -> bool { return false; }
fn anyray_idle_confirm(query: ptr<function, AnyrayQuery>) {}
fn anyray_idle_generate(query: ptr<function, AnyrayQuery>, t: f32) {}
fn anyray_idle_terminate(query: ptr<function, AnyrayQuery>) {}
fn anyray_idle_committed(query: ptr<function, AnyrayQuery>) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_idle_candidate(query: ptr<function, AnyrayQuery>) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_idle_committed_vertices(query: ptr<function, AnyrayQuery>) -> array<vec3f, 3> { return array<vec3f, 3>(); }
fn anyray_idle_candidate_vertices(query: ptr<function, AnyrayQuery>) -> array<vec3f, 3> { return array<vec3f, 3>(); }
