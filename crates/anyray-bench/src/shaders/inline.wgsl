// One ray for each invocation, written as it would be for ray tracing hardware. The host declares FLAGS.
enable wgpu_ray_query;

struct Ray {
    origin: vec3f,
    t_min: f32,
    direction: vec3f,
    t_max: f32,
}

@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var<storage> rays: array<Ray>;
// The bits of t, u and v, and the triangle's index.
@group(0) @binding(2) var<storage, read_write> hits: array<vec4u>;

const INFINITY_BITS = 0x7f800000u;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) workgroups: vec3u) {
    let index = id.y * workgroups.x * WORKGROUP + id.x;
    if index >= arrayLength(&rays) {
        return;
    }
    let ray = rays[index];
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(FLAGS, 0xffu, ray.t_min, ray.t_max, ray.origin, ray.direction));
    while rayQueryProceed(&query) {}
    let hit = rayQueryGetCommittedIntersection(&query);
    let t = select(bitcast<u32>(hit.t), INFINITY_BITS, hit.kind == RAY_QUERY_INTERSECTION_NONE);
    hits[index] = vec4u(t, bitcast<vec2u>(hit.barycentrics), hit.primitive_index);
}
