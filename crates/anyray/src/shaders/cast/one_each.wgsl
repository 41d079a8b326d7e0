// The plain schedule of a batch cast: one invocation for each ray.

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = id.x;
    if ray < cast_params.count {
        var walk: AnyrayTraversal;
        anyray_begin(&walk, load_structure(ray), rays[ray], flags());
        let crossings = run_alone(&walk, ray, 0u);
        finish_ray(ray, crossings, walk.committed);
    }
}
