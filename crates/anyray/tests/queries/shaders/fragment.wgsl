// One ray for each pixel of a picture 32 wide, with alpha testing and a discard.

@group(0) @binding(1) var<storage, read_write> results: array<vec4f>;
@group(1) @binding(0) var scene: acceleration_structure;

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn shade(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let index = u32(position.y) * 32u + u32(position.x);
    let ray = rays[index];
    var query: ray_query;
    rayQueryInitialize(&query, scene, describe(ray, RAY_FLAG_SKIP_AABBS));
    while rayQueryProceed(&query) {
        if accepts(ray, rayQueryGetCandidateIntersection(&query)) {
            rayQueryConfirmIntersection(&query);
        }
    }
    if ray.seed % 8u == 0u {
        discard;
    }
    results[index] = brief(rayQueryGetCommittedIntersection(&query));
    return vec4f();
}
