// Counts the digits of each chunk of tiles, into that chunk's row of `rows`. A chunk is one tile unless REDUCED.
//
// If REDUCED, each tile's row of `more_rows` gets the counts of the earlier tiles of its chunk. If CHAINED, `rows` goes on
// with the tables of the other even passes, `more_rows` has those of the odd ones, and the tile's rows in them are cleared.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> rows: array<u32>;
@group(0) @binding(4) var<storage, read_write> more_rows: array<u32>;

var<workgroup> histogram: array<atomic<u32>, RADIX>;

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
        if round * THREADS + thread < tile.length {
            atomicAdd(&histogram[digit_of(held[round], digit)], 1u);
        }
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
    if thread >= RADIX {
        return;
    }
    let own = id.x * RADIX + thread;
    rows[own] = counted;
    if CHAINED {
        let table = params.tiles * RADIX;
        for (var at = own; at < arrayLength(&more_rows); at += table) {
            more_rows[at] = 0u;
            if at != own {
                rows[at] = 0u;
            }
        }
    }
}
