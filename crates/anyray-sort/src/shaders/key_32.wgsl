// Keys of one word.

alias Key = u32;

fn key_word(key: Key, is_high: bool) -> u32 {
    return key;
}

fn with_key_word(key: Key, is_high: bool, word: u32) -> Key {
    return word;
}
