// What every stage that traces shares. The host declares RAY_FLAGS.

var<private> stack: AnyrayStack;
// Of the lane's ray: its kind, and the channels that have passed every candidate so far.
var<private> ray_kind: u32;
var<private> passing: vec3<bool>;

fn hit_of(found: AnyrayHit) -> Hit {
    if !anyray_is_hit(found) {
        return Hit(ABSENT, 0u, 0u, vec2f());
    }
    let ids = anyray_hit_ids(found);
    return Hit(anyray_hit_instance(found).custom_data, ids.geometry, ids.primitive, anyray_hit_barycentrics(found));
}

fn queue_flags() -> u32 {
    return RAY_FLAGS;
}

fn begin_ray(walk: ptr<function, AnyrayTraversal>, origin: vec3f, direction: vec3f, t_max: f32, kind: u32) {
    ray_kind = kind;
    passing = vec3(true);
    anyray_begin(walk, frame.structure, AnyrayRay(origin, 0.0, direction, t_max), RAY_FLAGS);
}

fn queue_judge(walk: ptr<function, AnyrayTraversal>, slot: u32) {
    let front = anyray_hit_is_front(walk.candidate);
    var passes = passing_channels(hit_of(walk.candidate), front, ray_kind, walk.ray.origin, walk.ray.direction);
    // Other rays pass or stop whole, and go on looking for a nearer hit.
    if HAS_TRANSMISSION && ray_kind == PUNCTUAL_RAY {
        passes &= passing;
        passing = passes;
    }
    if !any(passes) {
        anyray_confirm(walk, RAY_FLAGS);
    }
}

fn run_alone(walk: ptr<function, AnyrayTraversal>) {
    while anyray_proceed(walk, &stack, queue_flags()) {
        queue_judge(walk, 0u);
    }
}
