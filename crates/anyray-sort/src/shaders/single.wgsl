// Sorts keys and values that fit in one tile, in place.

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32) {
    sort_tile(thread, 0u, key_count());
    store_items(thread, 0u, key_count());
}
