// What every stage that traces shares. The host declares RAY_FLAGS.

var<private> stack: AnyrayStack;

fn hit_of(found: AnyrayHit) -> Hit {
    if !anyray_is_hit(found) {
        return Hit(ABSENT, 0u, 0u, vec2f());
    }
    let ids = anyray_hit_ids(found);
    return Hit(anyray_hit_instance(found).index, ids.geometry, ids.primitive, anyray_hit_barycentrics(found));
}

fn begin_ray(walk: ptr<function, AnyrayTraversal>, origin: vec3f, direction: vec3f, t_max: f32) {
    anyray_begin(walk, frame.structure, AnyrayRay(origin, 0.0, direction, t_max), RAY_FLAGS);
}

fn judge_candidate(walk: ptr<function, AnyrayTraversal>, kind: u32) {
    let ray_hash = hash_ray(walk.ray.origin, walk.ray.direction);
    if stops_ray(hit_of(walk.candidate), anyray_hit_is_front(walk.candidate), kind, ray_hash) {
        anyray_confirm(walk, RAY_FLAGS);
    }
}

fn run_alone(walk: ptr<function, AnyrayTraversal>, kind: u32) {
    while anyray_proceed(walk, &stack, RAY_FLAGS) {
        judge_candidate(walk, kind);
    }
}
