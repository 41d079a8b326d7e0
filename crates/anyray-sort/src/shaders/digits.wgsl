// How a key is cut into digits. Needs key_32.wgsl or key_64.wgsl.

// Up to DIGIT_BITS bits of one of the key's words.
struct Digit {
    is_high: bool,
    shift: u32,
    width: u32,
    flips: u32,
}

fn digit_at(bit: u32) -> Digit {
    let is_high = bit >= 32u;
    let shift = bit & 31u;
    let width = min(min(DIGIT_BITS, 32u - shift), params.end_bit - bit);
    return Digit(is_high, shift, width, select(params.flips.x, params.flips.y, is_high));
}

// A negative float falls as its magnitude rises, which this undoes.
fn unfolded(word: u32) -> u32 {
    return select(word, word ^ (bitcast<u32>(bitcast<i32>(word) >> 31u) >> 1u), IS_FLOAT);
}

fn digit_of(key: Key, digit: Digit) -> u32 {
    let word = unfolded(key_word(key, digit.is_high));
    return ((word ^ digit.flips) >> digit.shift) & ((1u << digit.width) - 1u);
}
