// Two queries that take turns, and a third that runs to its end in each turn.

@group(0) @binding(1) var<storage, read_write> results: array<array<vec4f, 3>>;
@group(1) @binding(0) var first: acceleration_structure;
@group(2) @binding(0) var second: acceleration_structure;

fn closest(ray: Ray) -> vec4f {
    var query: ray_query;
    rayQueryInitialize(&query, second, describe(ray, RAY_FLAG_FORCE_OPAQUE));
    loop {
        if !rayQueryProceed(&query) { break; }
    }
    return brief(rayQueryGetCommittedIntersection(&query));
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = rays[id.x];
    var a: ray_query;
    var b: ray_query;
    rayQueryInitialize(&a, first, describe(ray, RAY_FLAG_FORCE_NO_OPAQUE | RAY_FLAG_SKIP_AABBS));
    rayQueryInitialize(&b, second, describe(ray, RAY_FLAG_SKIP_TRIANGLES));
    loop {
        let a_has_candidate = rayQueryProceed(&a);
        let b_has_candidate = rayQueryProceed(&b);
        results[id.x][2] = closest(ray);
        if a_has_candidate && accepts(ray, rayQueryGetCandidateIntersection(&a)) {
            rayQueryConfirmIntersection(&a);
        }
        if b_has_candidate {
            rayQueryGenerateIntersection(&b, sphere_time(ray, rayQueryGetCandidateIntersection(&b)));
        }
        continuing { break if !a_has_candidate && !b_has_candidate; }
    }
    results[id.x][0] = brief(rayQueryGetCommittedIntersection(&a));
    results[id.x][1] = brief(rayQueryGetCommittedIntersection(&b));
}
