// Finds how many cuts a unit of weight buys in each job, so that all its pieces fit its slots, and gives each tile a run
// of those that is enough for its own. One workgroup a job.

// Each tile's weight and leaves, which become the bits of its run's start and end.
@group(0) @binding(1) var<storage, read_write> tile_sums: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> counters: array<u32>;

// Shares are rounded down, so far fewer cuts than this are made.
const CUTS_PER_LEAF = 0.7;
// Covers the rounding of a sum.
const MARGIN = 0x1p-11f;

var<workgroup> cuts_per_weight: f32;

fn most_pieces(tile: u32) -> u32 {
    let sum = bitcast<vec2f>(tile_sums[tile]);
    return u32(sum.y) + u32(sum.x * cuts_per_weight * (1.0 + MARGIN));
}

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let span = spans[id.x];
    let each = (span.tile_count + TILE - 1u) / TILE;
    let tiles = span.first_tile + min(vec2u(lane, lane + 1u) * each, vec2u(span.tile_count));
    var own = vec2f();
    for (var tile = tiles.x; tile < tiles.y; tile++) {
        own += bitcast<vec2f>(tile_sums[tile]);
    }
    let sum = sum_over_tile(lane, own);
    if lane == 0u {
        let cuts = clamp(f32(span.count) * (1.0 - MARGIN) - sum.y, 0.0, sum.y * CUTS_PER_LEAF);
        cuts_per_weight = cuts * (1.0 - 2.0 * MARGIN) / max(sum.x, 0x1p-80f);
    }
    workgroupBarrier();
    var pieces = 0u;
    for (var tile = tiles.x; tile < tiles.y; tile++) {
        pieces += most_pieces(tile);
    }
    let scanned = scan_tile(lane, pieces);
    var start = scanned.x;
    for (var tile = tiles.x; tile < tiles.y; tile++) {
        let end = start + most_pieces(tile);
        tile_sums[tile] = vec2u(start, end);
        start = end;
    }
    if lane == 0u {
        counters[counter(span, CUTS_PER_WEIGHT)] = bitcast<u32>(cuts_per_weight);
        counters[counter(span, ALLOTTED)] = scanned.y;
    }
}
