// The plain schedule of a batch cast, and the faster one for rays that travel together: one invocation for each ray.

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = id.x;
    if ray < cast_params.count {
        var walk: AnyrayTraversal;
        queue_begin(&walk, ray);
        while anyray_proceed(&walk, &stack, queue_flags()) {
            queue_judge(&walk, ray);
        }
        queue_finish(ray, walk.committed);
    }
}
