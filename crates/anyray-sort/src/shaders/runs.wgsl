// Sorts each tile of keys and values by itself, into the runs that merge.wgsl joins.

@group(0) @binding(4) var<storage, read_write> keys_out: array<Key>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u) {
    let first = id.x * TILE;
    if first >= key_count() {
        return;
    }
    let length = min(key_count() - first, TILE);
    sort_tile(thread, first, length);
    fetch_values(thread, first, length);
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        if place < length {
            keys_out[first + place] = held_keys[round];
            if HAS_VALUES {
                values_out[first + place] = held_values[round];
            }
        }
    }
}
