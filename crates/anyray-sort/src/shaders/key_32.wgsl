// Keys of one word.

alias Key = u32;
const KEY_WORDS = 1u;

fn key_word(key: Key, is_high: bool) -> u32 {
    return key;
}

fn with_key_word(key: Key, is_high: bool, word: u32) -> Key {
    return word;
}
