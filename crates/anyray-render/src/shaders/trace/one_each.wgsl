// The baseline schedule for a queue of rays: one invocation for each. The stage declares the `queue_` functions.

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < queue_length() {
        var walk: AnyrayTraversal;
        let intent = queue_begin(&walk, id.x);
        run_alone(&walk, intent);
        queue_finish(id.x, walk.committed);
    }
}
