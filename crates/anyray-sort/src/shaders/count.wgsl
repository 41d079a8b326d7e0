// Counts the digits of each tile of `keys`, into that tile's row of `counts`. If the passes are CHAINED, `counts` goes on
// with a table for each later pass, in which the tile's rows are cleared.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;

var<workgroup> histogram: array<atomic<u32>, RADIX>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
) {
    // Going backwards starts on the keys that the last scatter left in the cache, and ends on those that the next reads first.
    let row = params.tiles - 1u - workgroup_index(id, grid);
    let tile = tile_at(row);
    if tile.length == 0u {
        return;
    }
    var held: array<Key, ROUNDS>;
    for (var round = 0u; round < ROUNDS; round++) {
        held[round] = keys[tile.first_key + min(round * THREADS + thread, tile.length - 1u)];
    }
    if thread < RADIX {
        atomicStore(&histogram[thread], 0u);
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
        counts[row * RADIX + thread] = atomicLoad(&histogram[thread]);
        if CHAINED {
            let table_rows = params.tiles + 1u;
            for (var later = row + table_rows; later < arrayLength(&counts) / RADIX; later += table_rows) {
                counts[later * RADIX + thread] = 0u;
            }
        }
    }
}
