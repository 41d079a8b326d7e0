enable wgpu_ray_query;

@group(0) @binding(0) var scene: acceleration_structure;

fn trace(flags: u32, origin: vec3f, direction: vec3f) -> RayIntersection {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(flags, 0xffu, NEAR, FAR, origin, direction));
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query);
}

fn radiance(direction: vec3f) -> vec3f {
    let hit = trace(RAY_FLAG_NONE, EYE, direction);
    if hit.kind == RAY_QUERY_INTERSECTION_NONE {
        return sky(direction);
    }
    let point = EYE + hit.t * direction;
    let normal = normalize(hit.object_to_world * vec4f(cube_normal(hit.world_to_object * vec4f(point, 1.0)), 0.0));
    let is_shadowed = trace(RAY_FLAG_TERMINATE_ON_FIRST_HIT, point, TO_SUN).kind != RAY_QUERY_INTERSECTION_NONE;
    return select(palette(hit.instance_index), vec3f(0.6), hit.instance_index == 0u) * daylight(normal, is_shadowed);
}
