// A count that is read from a buffer, and clamped to the capacity.

@group(0) @binding(1) var<storage, read> count_words: array<u32>;

fn key_count() -> u32 {
    return min(count_words[params.count_word], params.capacity);
}
