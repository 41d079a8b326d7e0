// Moves each tile of keys and values to its places in the output, in stable order of one digit.
//
// `rows` has a row of digit counts for each tile or, if REDUCED, for each chunk of tiles. In that case `counts` has, for
// each tile, the sum over the earlier tiles of its chunk.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys_out: array<Key>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;
@group(0) @binding(6) var<storage, read> rows: array<vec4u>;
@group(0) @binding(7) var<storage, read> counts: array<u32>;

// For each digit, its count in all tiles.
var<workgroup> totals: array<atomic<u32>, RADIX>;
// For each digit, first its count in earlier tiles, then what to add to a place in the sorted tile to get an output index.
var<workgroup> offsets: array<atomic<u32>, RADIX>;

// This thread's share of four columns of `rows`: over all rows, and over those before `own_row`.
fn sum_rows(thread: u32, own_row: u32, row_count: u32) -> array<vec4u, 2> {
    var total = vec4u();
    var before = vec4u();
    for (var at = thread; at < row_count * ROW_QUADS; at += THREADS) {
        let counted = rows[at];
        total += counted;
        before += select(vec4u(), counted, at < own_row * ROW_QUADS);
    }
    return array(total, before);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
) {
    let tile = workgroup_index(id, grid);
    let tiles = divide_up(key_count(), TILE);
    if tile >= tiles {
        return;
    }
    let first = tile * TILE;
    let length = min(key_count() - first, TILE);
    for (var round = 0u; round < ROUNDS; round++) {
        let at = first + min(place_of(thread, round), length - 1u);
        held_keys[round] = keys[at];
        if HAS_VALUES && !MAKES_INDICES {
            held_values[round] = values[at];
        }
    }
    let tiles_a_row = select(1u, params.chunk_rows, REDUCED);
    let sums = sum_rows(thread, tile / tiles_a_row, divide_up(tiles, tiles_a_row));
    if thread < RADIX {
        var before = 0u;
        if REDUCED {
            before = counts[tile * RADIX + thread];
        }
        atomicStore(&totals[thread], 0u);
        atomicStore(&offsets[thread], before);
    }
    clear_counters(thread);
    for (var i = 0u; i < 4u; i++) {
        atomicAdd(&totals[thread % ROW_QUADS * 4u + i], sums[0][i]);
        atomicAdd(&offsets[thread % ROW_QUADS * 4u + i], sums[1][i]);
    }

    take_digits(digit_at(params.first_bit));
    count_digits(thread, length);
    let starts = place_digits(thread, atomicLoad(&totals[thread % RADIX]));
    if thread < RADIX {
        atomicAdd(&offsets[thread], starts.y - starts.x);
    }
    settle_order(thread, length);

    if WRITES_KEYS {
        reorder_keys(thread);
    }
    if HAS_VALUES && !MAKES_INDICES {
        workgroupBarrier();
        reorder_values(thread);
    }
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        let at = atomicLoad(&offsets[order[round] >> 16u]) + place;
        if place < length {
            if WRITES_KEYS {
                keys_out[at] = held_keys[round];
            }
            if HAS_VALUES {
                values_out[at] = select(held_values[round], first + (order[round] & 0xffffu), MAKES_INDICES);
            }
        }
    }
}
