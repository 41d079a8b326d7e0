// A set of a tile's invocations, and each one's rank in it. Barriers must separate changes from reads.

const TILE_SET_WORDS = TILE / 32u;

var<workgroup> tile_set: array<atomic<u32>, TILE_SET_WORDS>;

fn clear_tile_set(lane: u32) {
    if lane < TILE_SET_WORDS {
        atomicStore(&tile_set[lane], 0u);
    }
}

fn toggle_in_tile_set(lane: u32) {
    atomicXor(&tile_set[lane >> 5u], 1u << (lane & 31u));
}

// How many members come before `lane`, and how many there are.
fn rank_in_tile_set(lane: u32) -> vec2u {
    var counts = vec2u(countOneBits(atomicLoad(&tile_set[lane >> 5u]) & ((1u << (lane & 31u)) - 1u)), 0u);
    for (var word = 0u; word < TILE_SET_WORDS; word++) {
        let members = countOneBits(atomicLoad(&tile_set[word]));
        counts += vec2u(select(0u, members, word < (lane >> 5u)), members);
    }
    return counts;
}
