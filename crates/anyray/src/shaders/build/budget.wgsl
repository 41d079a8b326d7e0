// Finds how many cuts a unit of weight buys in each job, so that all its pieces fit its slots. One workgroup a job.

@group(0) @binding(1) var<storage> tile_sums: array<vec2f>;
@group(0) @binding(2) var<storage, read_write> counters: array<u32>;

// Shares are rounded down, so far fewer cuts than this are made.
const CUTS_PER_LEAF = 0.7;
// Covers the rounding of the sums.
const SAFETY = 1.0 - 0x1p-10f;

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let span = spans[id.x];
    var own = vec2f();
    for (var tile = lane; tile < span.tile_count; tile += TILE) {
        own += tile_sums[span.first_tile + tile];
    }
    let sum = sum_over_tile(lane, own);
    if lane == 0u {
        let cuts = clamp(f32(span.count) * SAFETY - sum.y, 0.0, sum.y * CUTS_PER_LEAF) * SAFETY;
        counters[counter(span, CUTS_PER_WEIGHT)] = bitcast<u32>(cuts / max(sum.x, 0x1p-80f));
        counters[counter(span, NEXT_PIECE)] = 0u;
    }
}
