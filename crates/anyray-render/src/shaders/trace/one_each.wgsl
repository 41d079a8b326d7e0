// The baseline schedule for a queue of rays: one invocation for each. It calls the same `queue_` functions.

@compute @workgroup_size(LANES)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < queue_length() {
        var walk: AnyrayTraversal;
        queue_begin(&walk, id.x);
        run_alone(&walk);
        queue_finish(id.x, walk.committed);
    }
}
