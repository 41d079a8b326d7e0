enable wgpu_ray_query;

@group(0) @binding(0) var scene: acceleration_structure;

// This stands in for a texture's alpha. A leaf looks the same after half a turn, so both triangles of a card agree.
fn is_on_leaf(barycentrics: vec2f) -> bool {
    let card = 2.0 * barycentrics - 1.0;
    return abs(card.y) < 1.0 - card.x * card.x;
}

fn trace(flags: u32, origin: vec3f, direction: vec3f) -> RayIntersection {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(flags, 0xffu, NEAR, FAR, origin, direction));
    while rayQueryProceed(&query) {
        if is_on_leaf(rayQueryGetCandidateIntersection(&query).barycentrics) {
            rayQueryConfirmIntersection(&query);
        }
    }
    return rayQueryGetCommittedIntersection(&query);
}

fn radiance(direction: vec3f) -> vec3f {
    let hit = trace(RAY_FLAG_NONE, EYE, direction);
    if hit.kind == RAY_QUERY_INTERSECTION_NONE {
        return sky(direction);
    }
    let point = EYE + hit.t * direction;
    let is_shadowed = trace(RAY_FLAG_TERMINATE_ON_FIRST_HIT, point, TO_SUN).kind != RAY_QUERY_INTERSECTION_NONE;
    // The instances are the ground, and then a trunk and a crown for each tree.
    if hit.instance_index == 0u {
        return vec3f(0.7, 0.6, 0.45) * daylight(vec3f(0.0, 1.0, 0.0), is_shadowed);
    }
    let leaf = vec3f(0.15, 0.5, 0.05) + 0.15 * palette(hit.primitive_index / 2u);
    return select(leaf, vec3f(0.25, 0.15, 0.08), hit.instance_index % 2u == 1u) * daylight(TO_SUN, is_shadowed);
}
