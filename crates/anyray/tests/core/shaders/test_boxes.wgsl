// Runs the traversal's box test on nodes and rays that the host made up.

struct Case {
    ray: AnyrayRay,
    node: array<vec4u, 4>,
}

@group(0) @binding(0) var<storage> cases: array<Case>;
@group(0) @binding(1) var<storage, read_write> touched: array<u32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = cases[id.x].ray;
    let node = cases[id.x].node;
    let slabs = anyray_slabs(anyray_aim(ray.origin, ray.direction), node[0].xyz, ray.t_min, ray.t_max);
    touched[id.x] = anyray_test_boxes(slabs, node[1], node[2], node[3]);
}
