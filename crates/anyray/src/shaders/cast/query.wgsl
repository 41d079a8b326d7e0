// What a batch cast does with one ray, whatever the schedule: start it, note its candidates, and write its results.
//
// FLAGS are the ray flags. With ANYRAY_FORCE_NO_OPAQUE, each crossing is a candidate, and ray i writes the rows
// offsets[i]..offsets[i + 1]. The host declares the load_ and store_ functions, which do nothing for an absent buffer.

@group(0) @binding(0) var<uniform> cast_params: CastParams;
@group(0) @binding(1) var<storage> rays: array<AnyrayRay>;

var<private> stack: AnyrayStack;

fn flags() -> u32 {
    return FLAGS | anyray_hide(cast_params.cull_mask);
}

fn write_row(row: u32, hit: AnyrayHit) {
    var ids = vec3u(ANYRAY_NONE);
    var found = vec3u(cast_params.infinity, 0u, 0u);
    var normal = vec3f();
    if anyray_is_hit(hit) {
        let leaf = anyray_hit_ids(hit);
        let instance = anyray_hit_instance(hit);
        ids = vec3u(leaf.primitive, select(instance.index, instance.custom_data, BY_CUSTOM_DATA), leaf.geometry);
        found = bitcast<vec3u>(vec3f(hit.t, anyray_hit_barycentrics(hit)));
        normal = anyray_hit_normal(hit);
    }
    store_hit(row, vec4u(found, ids.x));
    store_ids(row, ids.yz);
    store_normal(row, normal);
}

// `earlier` is how many crossings the ray had before this one.
fn note_crossing(ray: u32, earlier: u32, hit: AnyrayHit) {
    let row = load_offset(ray) + earlier;
    if row < load_offset(ray + 1u) {
        write_row(row, hit);
    }
}

fn finish_ray(ray: u32, crossings: u32, hit: AnyrayHit) {
    store_count(ray, crossings);
    if !anyray_has_flag(FLAGS, ANYRAY_FORCE_NO_OPAQUE) {
        write_row(ray, hit);
    }
}

// Runs a ray that has begun to its end, alone. Returns its crossings.
fn run_alone(walk: ptr<function, AnyrayTraversal>, ray: u32, earlier: u32) -> u32 {
    var crossings = earlier;
    while anyray_proceed(walk, &stack, flags()) {
        note_crossing(ray, crossings, (*walk).candidate);
        crossings++;
    }
    return crossings;
}
