// What every stage that traces shares. The host declares RAY_FLAGS.
//
// The camera sees through the back of a single-sided surface. What it finds there would be dark if that surface still
// shaded it, as a model inside its outline's hull or a room seen from outside would be. So the material that a path
// came in by is its *shell*, and its later rays pass through the fronts of that material.

struct Intent {
    kind: u32,
    shell: u32,
}

struct Entry {
    t: f32,
    shell: u32,
}

var<private> stack: AnyrayStack;
// That of the lane's ray.
var<private> intent: Intent;
// The nearest back that a camera ray has passed through.
var<private> entry: Entry;

fn hit_of(found: AnyrayHit) -> Hit {
    if !anyray_is_hit(found) {
        return Hit(ABSENT, 0u, 0u, vec2f());
    }
    let ids = anyray_hit_ids(found);
    return Hit(anyray_hit_instance(found).custom_data, ids.geometry, ids.primitive, anyray_hit_barycentrics(found));
}

fn queue_flags() -> u32 {
    let minds_sides = HAS_HIDDEN_BACKS && (intent.kind == CAMERA_RAY || intent.shell != NO_SHELL);
    return select(RAY_FLAGS, (RAY_FLAGS & ~ANYRAY_FORCE_OPAQUE) | ANYRAY_FORCE_NO_OPAQUE, minds_sides);
}

fn begin_ray(walk: ptr<function, AnyrayTraversal>, origin: vec3f, direction: vec3f, t_max: f32, purpose: Intent) {
    intent = purpose;
    anyray_begin(walk, frame.structure, AnyrayRay(origin, 0.0, direction, t_max), RAY_FLAGS);
}

fn queue_judge(walk: ptr<function, AnyrayTraversal>, slot: u32) {
    let hit = hit_of(walk.candidate);
    let row = material_of(geometry_of(instance_of(hit), hit), hit);
    let material = load_Material(row);
    let front = anyray_hit_is_front(walk.candidate);
    let shell = 1u + row % LAST_SHELL;
    let ray_hash = hash_ray(walk.ray.origin, walk.ray.direction);
    if (front && shell == intent.shell) || !stops_ray(hit, material, intent.kind, ray_hash) {
        return;
    }
    if intent.kind != CAMERA_RAY || front || (material.flags & HIDES_BACK) == 0u {
        anyray_confirm(walk, RAY_FLAGS);
        return;
    }
    // A surface that is sampled as a light must stay where paths can find it.
    let t = walk.candidate.t;
    if material.emitter_rate == 0.0 && (entry.shell == NO_SHELL || t < entry.t || (t == entry.t && shell < entry.shell)) {
        entry = Entry(t, shell);
    }
}

fn run_alone(walk: ptr<function, AnyrayTraversal>) {
    while anyray_proceed(walk, &stack, queue_flags()) {
        queue_judge(walk, 0u);
    }
}
