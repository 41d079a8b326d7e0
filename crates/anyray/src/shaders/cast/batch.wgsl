// What every kernel of a batch cast binds.

@group(0) @binding(0) var<uniform> cast_params: CastParams;
@group(0) @binding(1) var<storage> rays: array<AnyrayRay>;

struct Schedule {
    plain_workgroups: vec3u,
    next_ray: atomic<u32>,
}
