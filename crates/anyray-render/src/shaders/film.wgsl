// The film: a 96-bit fixed-point sum for each channel of each pixel, in steps of 2^-32.
//
// Integer addition gives the same sum in any order, so the image does not depend on how the work was scheduled. The
// three words of the sums lie in three planes, of which the higher two are seldom touched.

const WORD = 0x1p32f;

// A pixel, x | y << 16 in the whole image, as an index into this band of the film.
fn film_index(pixel: u32) -> u32 {
    return ((pixel >> 16u) - frame.film_origin.y) * frame.film_width + (pixel & 0xffffu) - frame.film_origin.x;
}

fn film_word(index: u32, channel: u32, plane: u32) -> u32 {
    return (plane * frame.film_pixels + index) * frame.film_channels + channel;
}

// Adds to one word, and returns what it held.
fn film_add_word(word: u32, amount: u32) -> u32 {
    if amount == 0u {
        return 0u;
    }
    return atomicAdd(&film[word], amount);
}

// Adds to one plane of three channels, and returns the carries. The three atomics are in flight together.
fn film_add_words(word: u32, amounts: vec3u) -> vec3u {
    let first = film_add_word(word, amounts.x);
    return vec3u(vec3u(first, film_add_word(word + 1u, amounts.y), film_add_word(word + 2u, amounts.z)) > ~amounts);
}

fn film_add(pixel: u32, first_channel: u32, values: vec3f) {
    // Each step is exact. A word made from an f32 is at most 2^32 - 256, so adding a carry to it cannot overflow.
    let counts = vec3(is_positive(values.x), is_positive(values.y), is_positive(values.z));
    let bounded = min(select(vec3f(), values, counts), vec3f(0x1p56f));
    let high = floor(bounded / WORD);
    let rest = bounded - high * WORD;
    let index = film_index(pixel);
    var carries = film_add_words(film_word(index, first_channel, 0u), vec3u(fract(rest) * WORD));
    carries = film_add_words(film_word(index, first_channel, 1u), vec3u(rest) + carries);
    film_add_words(film_word(index, first_channel, 2u), vec3u(high) + carries);
}

fn film_sum(index: u32, channel: u32) -> f32 {
    let low = f32(atomicLoad(&film[film_word(index, channel, 0u)]));
    let middle = f32(atomicLoad(&film[film_word(index, channel, 1u)]));
    return f32(atomicLoad(&film[film_word(index, channel, 2u)])) * WORD + (middle + low / WORD);
}
