// One ray for each invocation, written as it would be for ray tracing hardware. The host declares WORKGROUP.
enable wgpu_ray_query;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let index = id.y * workgroups.x * WORKGROUP + id.x;
    if index >= arrayLength(&rays) {
        return;
    }
    var query: ray_query;
    rayQueryInitialize(&query, scene, describe(rays[index]));
    while rayQueryProceed(&query) {}
    let hit = rayQueryGetCommittedIntersection(&query);
    let t = select(bitcast<u32>(hit.t), INFINITY_BITS, hit.kind == RAY_QUERY_INTERSECTION_NONE);
    hits[index] = vec4u(t, bitcast<vec2u>(hit.barycentrics), hit.primitive_index);
}
