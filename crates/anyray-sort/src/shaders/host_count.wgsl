// A count that the host knows.

fn key_count() -> u32 {
    return params.capacity;
}
