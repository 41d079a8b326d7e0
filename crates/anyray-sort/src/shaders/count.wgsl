// Counts the digits of each chunk of tiles, into that chunk's row of `rows`. A chunk is one tile unless REDUCED.
//
// If REDUCED, each tile's row of `more_rows` gets the counts of the earlier tiles of its chunk.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;
@group(0) @binding(4) var<storage, read_write> more_rows: array<u32>;

// The last bin takes the padding. A branch around it would let compilers delay each load until it is used.
var<workgroup> histogram: array<atomic<u32>, RADIX + 1u>;

// Adds a tile to `histogram`, and returns the thread's bin, which held `counted` before.
fn count_tile(thread: u32, tile: Tile, counted: u32) -> u32 {
    if tile.length == 0u {
        return counted;
    }
    var held: array<Key, ROUNDS>;
    for (var round = 0u; round < ROUNDS; round++) {
        held[round] = keys[tile.first_key + min(round * THREADS + thread, tile.length - 1u)];
    }
    if thread < RADIX {
        atomicStore(&histogram[thread], counted);
    }
    workgroupBarrier();
    let digit = digit_at(params.first_bit);
    for (var round = 0u; round < ROUNDS; round++) {
        let is_key = round * THREADS + thread < tile.length;
        atomicAdd(&histogram[select(RADIX, digit_of(held[round], digit), is_key)], 1u);
    }
    workgroupBarrier();
    if thread < RADIX {
        return atomicLoad(&histogram[thread]);
    }
    return 0u;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u) {
    var counted = 0u;
    if REDUCED {
        let end = min((id.x + 1u) << params.chunk_shift, params.tiles + 1u);
        for (var tile = id.x << params.chunk_shift; tile < end; tile++) {
            if thread < RADIX {
                more_rows[tile * RADIX + thread] = counted;
            }
            counted = count_tile(thread, tile_at(tile), counted);
        }
    } else {
        counted = count_tile(thread, tile_at(id.x), 0u);
    }
    if thread < RADIX {
        rows[id.x * RADIX + thread] = counted;
    }
}
