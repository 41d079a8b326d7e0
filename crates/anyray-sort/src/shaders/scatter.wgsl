// Moves each tile of keys and values to its places in the output, in stable order of one digit.
//
// The other tiles' counts come from tile_rows.wgsl or reduced_rows.wgsl. There must be a barrier between their
// `load_counts` and `counts_of_digit`.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys_out: array<Key>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;

// How many keys have a digit.
struct DigitCounts {
    in_earlier_tiles: u32,
    in_span: u32,
}

// For each digit, what to add to a place in the sorted tile to get an output index.
var<workgroup> offsets: array<u32, RADIX>;

// The input index of a thread's item. Padding repeats the last one.
fn source_of(thread: u32, round: u32, tile: Tile) -> u32 {
    return min(tile.first_key + place_of(thread, round), tile.first_key + tile.length - 1u);
}

fn load_values(thread: u32, tile: Tile) {
    if HAS_VALUES && !MAKES_INDICES {
        for (var round = 0u; round < ROUNDS; round++) {
            held_values[round] = values[source_of(thread, round, tile)];
        }
    }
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
        held_keys[round] = keys[source_of(thread, round, tile)];
    }
    load_counts(thread, tile.span, own_tile);
    clear_counters(thread);

    take_digits(digit_at(params.first_bit));
    count_digits(thread, tile.length);
    let counts = counts_of_digit(thread);
    let starts = place_digits(thread, counts.in_span);
    if thread < RADIX {
        offsets[thread] = tile.span.first_key + starts.y + counts.in_earlier_tiles - starts.x;
    }
    settle_order(thread);

    // Loaded this late, the values take no registers while the keys are ranked.
    load_values(thread, tile);
    if WRITES_KEYS {
        reorder_keys(thread);
    }
    var targets: array<u32, ROUNDS>;
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        targets[round] = offsets[order[round] >> 16u] + place;
        if WRITES_KEYS && place < tile.length {
            keys_out[targets[round]] = held_keys[round];
        }
    }
    if HAS_VALUES && !MAKES_INDICES {
        workgroupBarrier();
        reorder_values(thread);
    }
    for (var round = 0u; round < ROUNDS; round++) {
        if HAS_VALUES && place_of(thread, round) < tile.length {
            let index = tile.first_key + (order[round] & 0xffffu);
            values_out[targets[round]] = select(held_values[round], index, MAKES_INDICES);
        }
    }
}
