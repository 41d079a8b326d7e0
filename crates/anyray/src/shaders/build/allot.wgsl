// Gives each leaf a slot of its tile's run for each of its pieces. A slot gets the leaf, and which of how many pieces it
// is; one that is left over gets ANYRAY_NONE.

@group(0) @binding(1) var<storage> boxes: array<Box>;
@group(0) @binding(2) var<storage> weights: array<f32>;
@group(0) @binding(3) var<storage> counters: array<u32>;
@group(0) @binding(4) var<storage> tile_runs: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> allotments: array<vec2u>;

const MAX_CUTS = 63.0;

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    let cuts = min(weights[slot] * bitcast<f32>(counters[counter(span, CUTS_PER_WEIGHT)]), MAX_CUTS);
    let count = select(1u + u32(cuts), 0u, words_in(boxes[slot]).x == ANYRAY_NONE);
    let run = span.first_leaf + tile_runs[tile];
    let scanned = run.x + scan_tile(lane, count);
    for (var piece = 0u; piece < count; piece++) {
        allotments[scanned.x + piece] = vec2u(slot, piece | (count << 16u));
    }
    for (var spare = scanned.y + lane; spare < run.y; spare += TILE) {
        allotments[spare] = vec2u(ANYRAY_NONE);
    }
}
