// The keys and values that a thread holds, and moving them into the order that rank.wgsl found.

var<private> held_keys: array<Key, ROUNDS>;
var<private> held_values: array<u32, ROUNDS>;

fn take_digits(digit: Digit) {
    for (var round = 0u; round < ROUNDS; round++) {
        order[round] = digit_of(held_keys[round], digit);
    }
}

// Needs `stage` free, and a barrier before it is used again.
fn reorder_keys(thread: u32) {
    for (var word = 0u; word < KEY_WORDS; word++) {
        if word > 0u {
            workgroupBarrier();
        }
        for (var round = 0u; round < ROUNDS; round++) {
            set_staged(place_of(thread, round), key_word(held_keys[round], word == 1u));
        }
        workgroupBarrier();
        for (var round = 0u; round < ROUNDS; round++) {
            held_keys[round] = with_key_word(held_keys[round], word == 1u, staged(order[round] & 0xffffu));
        }
    }
}

// Needs `stage` free, and a barrier before it is used again.
fn reorder_values(thread: u32) {
    for (var round = 0u; round < ROUNDS; round++) {
        set_staged(place_of(thread, round), held_values[round]);
    }
    workgroupBarrier();
    for (var round = 0u; round < ROUNDS; round++) {
        held_values[round] = staged(order[round] & 0xffffu);
    }
}
