// Sums up what the rays of aim_at_edges.wgsl found.

@group(0) @binding(0) var<storage> origins: array<vec4f>;
@group(0) @binding(1) var<storage> counts: array<u32>;
@group(0) @binding(2) var<storage> hits: array<vec4u>;
// The rays whose count has the wrong parity, those whose closest hit contradicts their count, those from inside with
// more than one crossing, and the workgroups that ran.
@group(0) @binding(3) var<storage, read_write> tally: array<atomic<u32>, 4>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let is_inside = origins[id.x % arrayLength(&origins)].w == 1.0;
    let count = counts[id.x];
    let is_hit = hits[id.x].w != 0xffffffffu;
    let marks = array(count % 2u != u32(is_inside), is_hit != (count > 0u), is_inside && count > 1u, id.x % 256u == 0u);
    for (var kind = 0u; kind < 4u; kind++) {
        if marks[kind] {
            atomicAdd(&tally[kind], 1u);
        }
    }
}
