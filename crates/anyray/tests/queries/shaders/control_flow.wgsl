// Queries in helpers, loops and branches, on structures that are passed as arguments from two groups.

@group(0) @binding(1) var<storage, read_write> results: array<array<vec4f, 5>>;
@group(1) @binding(0) var first: acceleration_structure;
@group(1) @binding(1) var second: acceleration_structure;
@group(2) @binding(0) var third: acceleration_structure;

fn closest(scene: acceleration_structure, description: RayDesc) -> RayIntersection {
    var query: ray_query;
    rayQueryInitialize(&query, scene, description);
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query);
}

fn either(a: acceleration_structure, b: acceleration_structure, ray: Ray) -> vec4f {
    if ray.seed % 2u == 0u {
        return brief(closest(a, describe(ray, RAY_FLAG_CULL_BACK_FACING)));
    }
    return brief(closest(b, describe(ray, RAY_FLAG_FORCE_OPAQUE)));
}

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = rays[id.x];
    results[id.x][0] = either(first, third, ray);

    // Peels layers with a query that is declared anew in each pass, and so is uninitialised in the last.
    var description = describe(ray, RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_SKIP_AABBS);
    for (var layer = 0; layer < 4; layer++) {
        var query: ray_query;
        if layer < 3 {
            rayQueryInitialize(&query, second, description);
        }
        rayQueryProceed(&query);
        let hit = rayQueryGetCommittedIntersection(&query);
        results[id.x][1 + min(layer, 2)] += brief(hit);
        description.tmin = max(description.tmin, hit.t + 0.001);
    }

    // Abandons a query in mid-traversal, and starts it again on another structure.
    var reused: ray_query;
    for (var attempt = 0; attempt < 2; attempt++) {
        switch attempt {
            case 0: { rayQueryInitialize(&reused, third, describe(ray, RAY_FLAG_FORCE_NO_OPAQUE)); }
            default: { rayQueryInitialize(&reused, first, describe(ray, RAY_FLAG_NONE)); }
        }
        while rayQueryProceed(&reused) && attempt == 1 {
            rayQueryConfirmIntersection(&reused);
        }
    }
    results[id.x][4] = brief(rayQueryGetCommittedIntersection(&reused));
}
