// Walks each ray with the traversal library, accepting no candidate.

struct Walked {
    steps: u32,
    candidates: u32,
    // A bit for each candidate among the first 256 primitives.
    offered: array<u32, 8>,
    // The primitive of the opaque triangle that was hit.
    committed: u32,
}

// The top level's address, the flags and the number of rays.
@group(0) @binding(0) var<uniform> params: vec3u;
@group(0) @binding(1) var<storage> rays: array<AnyrayRay>;
@group(0) @binding(2) var<storage, read_write> results: array<Walked>;

var<private> stack: AnyrayStack;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= params.z {
        return;
    }
    var walk: AnyrayTraversal;
    anyray_begin(&walk, params.x, rays[id.x], params.y);
    for (; !anyray_is_done(&walk); results[id.x].steps++) {
        if anyray_step(&walk, &stack, params.y) {
            let primitive = anyray_hit_ids(walk.candidate).primitive % 256u;
            results[id.x].candidates++;
            results[id.x].offered[primitive / 32u] |= 1u << (primitive % 32u);
        }
    }
    results[id.x].committed = ANYRAY_NONE;
    if anyray_is_hit(walk.committed) {
        results[id.x].committed = anyray_hit_ids(walk.committed).primitive;
    }
}
