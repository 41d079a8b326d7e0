// A set of rays and their hits. The host declares FLAGS.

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

fn describe(ray: Ray) -> RayDesc {
    return RayDesc(FLAGS, 0xffu, ray.t_min, ray.t_max, ray.origin, ray.direction);
}
