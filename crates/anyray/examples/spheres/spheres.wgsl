enable wgpu_ray_query;

@group(0) @binding(0) var scene: acceleration_structure;

fn trace(flags: u32, origin: vec3f, direction: vec3f) -> RayIntersection {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(flags, 0xffu, NEAR, FAR, origin, direction));
    while rayQueryProceed(&query) {
        // In the instance's own space the sphere is the unit one, and t means the same as in the world's.
        let inward = rayQueryGetCandidateIntersection(&query).world_to_object;
        let start = inward * vec4f(origin, 1.0);
        let along = inward * vec4f(direction, 0.0);
        let middle = -dot(start, along) / dot(along, along);
        let nearest = start + middle * along;
        let depth = 1.0 - dot(nearest, nearest);
        if depth > 0.0 {
            // This is ignored if it lies outside the ray, or behind a hit that was found earlier.
            rayQueryGenerateIntersection(&query, middle - sqrt(depth / dot(along, along)));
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
    let is_sphere = hit.kind == RAY_QUERY_INTERSECTION_GENERATED;
    let normal = select(vec3f(0.0, 1.0, 0.0), hit.world_to_object * vec4f(point, 1.0), is_sphere);
    let is_shadowed = trace(RAY_FLAG_TERMINATE_ON_FIRST_HIT, point, TO_SUN).kind != RAY_QUERY_INTERSECTION_NONE;
    return select(vec3f(0.6), palette(hit.instance_index), is_sphere) * daylight(normal, is_shadowed);
}
