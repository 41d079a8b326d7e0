// The least that the pass needs of a library. GROUP stands for its bind group.

@group(GROUP) @binding(900) var<storage> anyray_heap: array<u32>;

struct AnyrayStructure { address: vec4u }
struct AnyrayQuery { state: u32 }
struct AnyrayQueryFacts { possible_flags: u32, certain_flags: u32, ignores_candidates: bool }
struct AnyrayRayDesc { flags: u32, cull_mask: u32, tmin: f32, tmax: f32, origin: vec3f, dir: vec3f }
struct AnyrayRayIntersection { kind: u32, t: f32, sbt_record_offset: u32 }
alias AnyrayStack = array<u32, 25>;
alias AnyrayPointer = ptr<function, AnyrayQuery>;

fn anyray_use_bindings() { _ = anyray_heap[0]; }

fn anyray_query_initialize(f: AnyrayQueryFacts, q: AnyrayPointer, s: AnyrayStructure, ray: AnyrayRayDesc) {
    (*q).state = min(anyray_heap[s.address.x], ray.flags);
}

fn anyray_query_proceed(f: AnyrayQueryFacts, stack: ptr<private, AnyrayStack>, q: AnyrayPointer) -> bool {
    return anyray_heap[(*stack)[0]] == (*q).state;
}

fn anyray_query_confirm(q: AnyrayPointer) {}
fn anyray_query_generate(q: AnyrayPointer, step: f32) { _ = step; }
fn anyray_query_terminate(q: AnyrayPointer) {}
fn anyray_query_committed(q: AnyrayPointer) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_query_candidate(q: AnyrayPointer) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_query_committed_vertices(q: AnyrayPointer) -> array<vec3f, 3> { return array<vec3f, 3>(); }
fn anyray_query_candidate_vertices(q: AnyrayPointer) -> array<vec3f, 3> { return array<vec3f, 3>(); }

fn anyray_idle_proceed(f: AnyrayQueryFacts, q: AnyrayPointer) -> bool { return false; }
fn anyray_idle_confirm(q: AnyrayPointer) {}
fn anyray_idle_generate(q: AnyrayPointer, t: f32) {}
fn anyray_idle_terminate(q: AnyrayPointer) {}
fn anyray_idle_committed(q: AnyrayPointer) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_idle_candidate(q: AnyrayPointer) -> AnyrayRayIntersection { return AnyrayRayIntersection(); }
fn anyray_idle_committed_vertices(q: AnyrayPointer) -> array<vec3f, 3> { return array<vec3f, 3>(); }
fn anyray_idle_candidate_vertices(q: AnyrayPointer) -> array<vec3f, 3> { return array<vec3f, 3>(); }
