// Sorts up to one tile of keys and values in place, making every pass in one workgroup.

@group(0) @binding(2) var<storage, read_write> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> values: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let length = key_count();
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        held_values[round] = place;
        if place < length {
            held_keys[round] = keys[place];
            if HAS_VALUES && !MAKES_INDICES {
                held_values[round] = values[place];
            }
        }
    }
    for (var bit = params.first_bit; bit < params.end_bit; bit += digit_at(bit).width) {
        take_digits(digit_at(bit));
        clear_counters(thread);
        count_digits(thread, length);
        place_digits(thread, 0u);
        settle_order(thread, length);
        reorder_keys(thread);
        if HAS_VALUES {
            workgroupBarrier();
            reorder_values(thread);
        }
    }
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        if place < length {
            keys[place] = held_keys[round];
            if HAS_VALUES {
                values[place] = held_values[round];
            }
        }
    }
}
