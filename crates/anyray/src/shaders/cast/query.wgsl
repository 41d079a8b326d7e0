// What a batch cast does with one ray, whatever the schedule: start it, note its candidates, and write its results.
//
// FLAGS are the ray flags. With ANYRAY_FORCE_NO_OPAQUE, each crossing is a candidate, and ray i writes the rows
// offsets[i]..offsets[i + 1]. The host declares the load_ and store_ functions, which do nothing for an absent buffer.

var<private> stack: AnyrayStack;
// How many crossings the lane's ray has had.
var<private> crossings: u32;

fn queue_flags() -> u32 {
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

fn queue_begin(walk: ptr<function, AnyrayTraversal>, ray: u32) {
    crossings = 0u;
    anyray_begin(walk, load_structure(ray), rays[ray], queue_flags());
}

fn queue_judge(walk: ptr<function, AnyrayTraversal>, ray: u32) {
    let row = load_offset(ray) + crossings;
    if row < load_offset(ray + 1u) {
        write_row(row, (*walk).candidate);
    }
    crossings++;
}

fn queue_finish(ray: u32, hit: AnyrayHit) {
    store_count(ray, crossings);
    if !anyray_has_flag(FLAGS, ANYRAY_FORCE_NO_OPAQUE) {
        write_row(ray, hit);
    }
}
