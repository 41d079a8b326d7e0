enable wgpu_ray_query;

@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var<storage> transforms: array<mat4x4f>;

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) @interpolate(flat) block: u32,
}

@vertex
fn place(@location(0) corner: vec3f, @builtin(instance_index) block: u32) -> Surface {
    let world = (transforms[block] * vec4f(corner, 1.0)).xyz;
    let view = (world - EYE) * mat3x3f(RIGHT, UP, FORWARD);
    return Surface(vec4f(view.xy / LENS, view.z - 0.1, view.z), world, block);
}

fn is_shadowed(point: vec3f) -> bool {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(RAY_FLAG_TERMINATE_ON_FIRST_HIT, 0xffu, 0.0, FAR, point, TO_SUN));
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query).kind != RAY_QUERY_INTERSECTION_NONE;
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let normal = normalize(cross(dpdy(surface.world), dpdx(surface.world)));
    let albedo = select(vec3f(0.8, 0.55, 0.35), vec3f(0.6), surface.block == 0u);
    return display(albedo * daylight(normal, is_shadowed(surface.world + NEAR * normal)));
}
