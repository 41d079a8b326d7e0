// Keys of two words, the low one first.

alias Key = vec2u;

fn key_word(key: Key, is_high: bool) -> u32 {
    return select(key.x, key.y, is_high);
}

fn with_key_word(key: Key, is_high: bool, word: u32) -> Key {
    return select(vec2u(word, key.y), vec2u(key.x, word), is_high);
}

// What is left of a key to compare as an unsigned integer.
fn compared_bits(key: Key) -> Key {
    return (key ^ params.flips) & params.mask;
}

fn is_less(a: Key, b: Key) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}
