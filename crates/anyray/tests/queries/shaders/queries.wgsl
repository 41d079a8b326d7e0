// What the shaders with ray queries share.
enable wgpu_ray_query, wgpu_ray_query_vertex_return, wgpu_binding_array;

const SPHERE_RADIUS = 0.3;

// Where the ray enters the sphere in a candidate's box. It is negative if it does not.
fn sphere_time(ray: Ray, box: RayIntersection) -> f32 {
    let cell = vec3u(box.primitive_index % 3u, box.primitive_index / 3u, box.geometry_index);
    let offset = 0.7 * (vec3f(cell) - 1.0) - box.world_to_object * vec4f(ray.origin, 1.0);
    let direction = box.world_to_object * vec4f(ray.direction, 0.0);
    let middle = dot(offset, direction) / dot(direction, direction);
    let gap = offset - middle * direction;
    let depth = SPHERE_RADIUS * SPHERE_RADIUS - dot(gap, gap);
    return select(-1.0, middle - sqrt(abs(depth) / dot(direction, direction)), depth > 0.0);
}

// The same for a candidate in whatever order it comes.
fn accepts(ray: Ray, hit: RayIntersection) -> bool {
    let name = (hit.instance_index << 16u) | (hit.geometry_index << 8u) | hit.primitive_index;
    return hash(hash(name) ^ ray.seed) % 4u < ray.acceptance;
}

fn brief(hit: RayIntersection) -> vec4f {
    return vec4f(f32(hit.kind), hit.t, f32(hit.instance_index), f32(hit.primitive_index));
}
