// Sorts up to one tile of keys and values in place, making every pass in workgroup memory.
//
// Until `fetch_values`, each held value is the place in the tile from which its key came.

@group(0) @binding(2) var<storage, read_write> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;

fn load_items(thread: u32, first: u32, length: u32) {
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        held_values[round] = place;
        if place < length {
            held_keys[round] = keys[first + place];
        }
    }
}

// Sorts the held items by the digits in `order`.
fn sort_by_digits(thread: u32, length: u32, moves_values: bool) {
    clear_counters(thread);
    count_digits(thread, length);
    place_digits(thread, 0u);
    settle_order(thread);
    reorder_keys(thread);
    if moves_values {
        workgroupBarrier();
        reorder_values(thread);
    }
    workgroupBarrier();
}

fn sort_tile(thread: u32, first: u32, length: u32) {
    load_items(thread, first, length);
    for (var bit = params.first_bit; bit < params.end_bit; bit += digit_at(bit).width) {
        take_digits(digit_at(bit));
        sort_by_digits(thread, length, HAS_VALUES);
    }
}

fn fetch_values(thread: u32, first: u32, length: u32) {
    for (var round = 0u; round < ROUNDS; round++) {
        held_values[round] += first;
        if HAS_VALUES && !MAKES_INDICES && place_of(thread, round) < length {
            held_values[round] = values[held_values[round]];
        }
    }
}

fn store_items(thread: u32, first: u32, length: u32) {
    if HAS_VALUES {
        fetch_values(thread, first, length);
        storageBarrier();
    }
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        if place < length {
            keys[first + place] = held_keys[round];
            if HAS_VALUES {
                values[first + place] = held_values[round];
            }
        }
    }
}
