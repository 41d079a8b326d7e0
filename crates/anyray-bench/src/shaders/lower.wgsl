// The light that comes back along a ray, through surfaces that are partly cut away.
fn shade(origin: vec3f, direction: vec3f) -> vec3f {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(RAY_FLAG_SKIP_AABBS, 0xffu, 0.001, 1000.0, origin, direction));
    while rayQueryProceed(&query) {
        let candidate = rayQueryGetCandidateIntersection(&query);
        if materials[candidate.instance_custom_data].a > candidate.barycentrics.x {
            rayQueryConfirmIntersection(&query);
        }
    }
    let hit = rayQueryGetCommittedIntersection(&query);
    if hit.kind == RAY_QUERY_INTERSECTION_NONE {
        return mix(vec3f(1.0), vec3f(0.5, 0.7, 1.0), 0.5 * direction.y + 0.5);
    }

    let material = materials[hit.instance_custom_data];
    let normal = normalize(hit.object_to_world * vec4f(0.0, 1.0, 0.0, 0.0));
    let point = origin + hit.t * direction;
    var light = vec3f();
    for (var index = 0u; index < 4u; index++) {
        let to_light = materials[index].xyz - point;
        let halfway = normalize(normalize(to_light) - direction);
        let highlight = pow(max(dot(normal, halfway), 0.0), 2.0 / (material.a * material.a));
        light += (material.rgb + highlight) * saturate(dot(normal, to_light)) / dot(to_light, to_light);
    }
    return light;
}

