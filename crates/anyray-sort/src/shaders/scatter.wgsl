// Moves each tile of keys and values to its places in the output, in stable order of one digit.
//
// `rows` has a row of digit counts for each tile or, if REDUCED, for each chunk of tiles. In that case `more_rows` has, for
// each tile, the sum over the earlier tiles of its chunk. If the kernel COUNTS_NEXT, `more_rows` is instead the next pass's
// `rows`, which starts cleared and to which each key is added as it is written.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys_out: array<Key>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;
@group(0) @binding(6) var<storage, read_write> rows: array<vec4u>;
@group(0) @binding(7) var<storage, read_write> more_rows: array<atomic<u32>>;

// For each digit, its count in the whole span.
var<workgroup> totals: array<atomic<u32>, RADIX>;
// For each digit, first its count in earlier tiles, then what to add to a place in the sorted tile to get an output index.
var<workgroup> offsets: array<atomic<u32>, RADIX>;

// Starts `totals` and `offsets` with what `rows` lacks: the parts of chunks.
fn start_sums(thread: u32, first_tile: u32, own_tile: u32, end_tile: u32) {
    if thread < RADIX {
        var total = 0u;
        var before = 0u;
        if REDUCED {
            let skipped = atomicLoad(&more_rows[first_tile * RADIX + thread]);
            total = atomicLoad(&more_rows[end_tile * RADIX + thread]) - skipped;
            before = atomicLoad(&more_rows[own_tile * RADIX + thread]) - skipped;
        }
        atomicStore(&totals[thread], total);
        atomicStore(&offsets[thread], before);
    }
}

// This thread's share of four columns of `rows`, summed up to `end_row` and up to `own_row`.
fn sum_rows(thread: u32, first_row: u32, own_row: u32, end_row: u32) -> array<vec4u, 2> {
    // Loads that are in flight together. There are few rows after a reduce.
    const BATCH = select(4u, 1u, REDUCED);
    let end = end_row * ROW_QUADS;
    var total = vec4u();
    var before = vec4u();
    for (var batch = first_row * ROW_QUADS + thread; batch < end; batch += BATCH * THREADS) {
        for (var i = 0u; i < BATCH; i++) {
            let at = batch + i * THREADS;
            let counted = rows[min(at, end - 1u)];
            total += select(vec4u(), counted, at < end);
            before += select(vec4u(), counted, at < own_row * ROW_QUADS);
        }
    }
    return array(total, before);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
) {
    let own_tile = workgroup_index(id, grid);
    let tile = tile_at(own_tile);
    if tile.length == 0u {
        return;
    }
    for (var round = 0u; round < ROUNDS; round++) {
        let at = tile.first_key + min(place_of(thread, round), tile.length - 1u);
        held_keys[round] = keys[at];
        if HAS_VALUES && !MAKES_INDICES {
            held_values[round] = values[at];
        }
    }

    let end_tile = tile.span.first_tile + tile_count(tile.span);
    let row = vec3u(tile.span.first_tile, own_tile, end_tile) / select(1u, params.chunk_rows, REDUCED);
    let sums = sum_rows(thread, row.x, row.y, row.z);
    start_sums(thread, tile.span.first_tile, own_tile, end_tile);
    clear_counters(thread);
    if thread < (row.z - row.x) * ROW_QUADS {
        for (var i = 0u; i < 4u; i++) {
            atomicAdd(&totals[thread % ROW_QUADS * 4u + i], sums[0][i]);
            atomicAdd(&offsets[thread % ROW_QUADS * 4u + i], sums[1][i]);
        }
    }

    let digit = digit_at(params.first_bit);
    take_digits(digit);
    count_digits(thread, tile.length);
    let starts = place_digits(thread, atomicLoad(&totals[thread % RADIX]));
    if thread < RADIX {
        atomicAdd(&offsets[thread], tile.span.first_key + starts.y - starts.x);
    }
    settle_order(thread, tile.length);

    if WRITES_KEYS {
        reorder_keys(thread);
    }
    if HAS_VALUES && !MAKES_INDICES {
        workgroupBarrier();
        reorder_values(thread);
    }
    let next_digit = digit_at(params.first_bit + digit.width);
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        let at = atomicLoad(&offsets[order[round] >> 16u]) + place;
        if place < tile.length {
            if WRITES_KEYS {
                keys_out[at] = held_keys[round];
            }
            if HAS_VALUES {
                values_out[at] = select(held_values[round], tile.first_key + (order[round] & 0xffffu), MAKES_INDICES);
            }
            if COUNTS_NEXT {
                atomicAdd(&more_rows[at / TILE * RADIX + digit_of(held_keys[round], next_digit)], 1u);
            }
        }
    }
}
