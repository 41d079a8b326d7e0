// Calls the query functions in an order that each ray's seed picks, one operation for each octal digit.

const STEPS = 10u;

@group(0) @binding(1) var<storage, read_write> results: array<array<vec4f, 3u * STEPS>>;
@group(1) @binding(0) var scene: acceleration_structure<vertex_return>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = rays[id.x];
    var query: ray_query<vertex_return>;
    for (var step = 0u; step < STEPS; step++) {
        var proceeded = false;
        switch (ray.seed >> (3u * step)) & 7u {
            case 1u: { rayQueryInitialize(&query, scene, describe(ray, ray.flags)); }
            case 2u: { proceeded = rayQueryProceed(&query); }
            case 3u: { rayQueryConfirmIntersection(&query); }
            case 4u, 5u: {
                let t = select(3.0, 2.0, ((ray.seed >> (3u * step)) & 1u) == 1u);
                rayQueryGenerateIntersection(&query, t);
            }
            case 6u: { rayQueryTerminate(&query); }
            default: {}
        }
        results[id.x][3u * step] = brief(rayQueryGetCandidateIntersection(&query));
        results[id.x][3u * step + 1u] = brief(rayQueryGetCommittedIntersection(&query));
        let corners = vec2f(getCandidateHitVertexPositions(&query)[1].x, getCommittedHitVertexPositions(&query)[1].x);
        results[id.x][3u * step + 2u] = vec4f(f32(proceeded), corners, 0.0);
    }
}
