// The plain schedule of a batch cast, and the faster one for rays that travel together: each lane runs a ray to its end.

@compute @workgroup_size(CAST_WORKGROUP)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let first = id.x * CAST_WORKGROUP * cast_params.rays_per_lane;
    let end = min(first + CAST_WORKGROUP * cast_params.rays_per_lane, cast_params.count);
    for (var ray = first + lane; ray < end; ray += CAST_WORKGROUP) {
        var walk: AnyrayTraversal;
        queue_begin(&walk, ray);
        while anyray_proceed(&walk, &stack, queue_flags()) {
            queue_judge(&walk, ray);
        }
        queue_finish(ray, walk.committed);
    }
}
