// Gives each leaf a slot for each of its pieces. A slot gets the leaf, and which of how many pieces it is.

@group(0) @binding(1) var<storage> boxes: array<Box>;
@group(0) @binding(2) var<storage> weights: array<f32>;
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> allotments: array<vec2u>;

const MAX_CUTS = 63.0;

var<workgroup> tile_pieces: atomic<u32>;
var<workgroup> first_piece: u32;

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    if lane == 0u {
        atomicStore(&tile_pieces, 0u);
    }
    workgroupBarrier();
    let cuts = min(weights[slot] * bitcast<f32>(atomicLoad(&counters[counter(span, CUTS_PER_WEIGHT)])), MAX_CUTS);
    let count = select(1u + u32(cuts), 0u, words_in(boxes[slot]).x == ANYRAY_NONE);
    let offset = atomicAdd(&tile_pieces, count);
    workgroupBarrier();
    if lane == 0u {
        first_piece = atomicAdd(&counters[counter(span, NEXT_PIECE)], atomicLoad(&tile_pieces));
    }
    workgroupBarrier();
    for (var piece = 0u; piece < count; piece++) {
        allotments[span.first_leaf + first_piece + offset + piece] = vec2u(slot, piece | (count << 16u));
    }
}
