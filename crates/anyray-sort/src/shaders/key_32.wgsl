// Keys of one word.

alias Key = u32;

fn key_word(key: Key, is_high: bool) -> u32 {
    return key;
}

fn with_key_word(key: Key, is_high: bool, word: u32) -> Key {
    return word;
}

// What is left of a key to compare as an unsigned integer.
fn compared_bits(key: Key) -> Key {
    return (unfolded(key) ^ params.flips.x) & params.mask.x;
}

fn is_less(a: Key, b: Key) -> bool {
    return a < b;
}
