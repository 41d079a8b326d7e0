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

// How many members come before each of `lanes`, and how many there are.
fn ranks_in_tile_set(lanes: vec2u) -> vec3u {
    let own_words = vec2u(atomicLoad(&tile_set[lanes.x >> 5u]), atomicLoad(&tile_set[lanes.y >> 5u]));
    var counts = vec3u(countOneBits(own_words & ((vec2u(1u) << (lanes & vec2u(31u))) - 1u)), 0u);
    for (var word = 0u; word < TILE_SET_WORDS; word++) {
        let members = countOneBits(atomicLoad(&tile_set[word]));
        counts += vec3u(select(vec2u(), vec2u(members), vec2u(word) < (lanes >> vec2u(5u))), members);
    }
    return counts;
}

fn rank_in_tile_set(lane: u32) -> vec2u {
    return ranks_in_tile_set(vec2u(lane)).xz;
}
