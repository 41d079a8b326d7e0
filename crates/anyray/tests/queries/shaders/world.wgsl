// What every shader of these tests knows of the rays and the scenes.

struct Ray {
    origin: vec3f,
    t_min: f32,
    direction: vec3f,
    t_max: f32,
    flags: u32,
    cull_mask: u32,
    acceptance: u32,
    seed: u32,
}

@group(0) @binding(0) var<storage> rays: array<Ray>;

fn describe(ray: Ray, flags: u32) -> RayDesc {
    return RayDesc(flags, ray.cull_mask, ray.t_min, ray.t_max, ray.origin, ray.direction);
}

fn hash(value: u32) -> u32 {
    let mixed = (value ^ (value >> 16u)) * 0x45d9f3bu;
    return mixed ^ (mixed >> 16u);
}
