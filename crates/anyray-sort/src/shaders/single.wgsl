// Sorts keys and values that fit in one tile, in place.

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    let length = key_count();
    load_items(thread, 0u, length);
    for (var bit = params.first_bit; bit < params.end_bit; bit += digit_at(bit).width) {
        take_digits(digit_at(bit));
        sort_by_digits(thread, length, HAS_VALUES);
    }
    store_items(thread, 0u, length);
}
