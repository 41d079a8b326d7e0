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

// Adds to one word, and returns the carry.
fn film_add_word(word: u32, amount: u32) -> u32 {
    if amount == 0u {
        return 0u;
    }
    return u32(atomicAdd(&film[word], amount) > ~amount);
}

fn film_add(pixel: u32, channel: u32, value: f32) {
    if !is_positive(value) {
        return;
    }
    // Each step is exact. A word made from an f32 is at most 2^32 - 256, so adding a carry to it cannot overflow.
    let bounded = min(value, 0x1p56f);
    let high = floor(bounded / WORD);
    let rest = bounded - high * WORD;
    let index = film_index(pixel);
    var carry = film_add_word(film_word(index, channel, 0u), u32(fract(rest) * WORD));
    carry = film_add_word(film_word(index, channel, 1u), u32(rest) + carry);
    film_add_word(film_word(index, channel, 2u), u32(high) + carry);
}

fn film_add_color(pixel: u32, first_channel: u32, color: vec3f) {
    film_add(pixel, first_channel, color.r);
    film_add(pixel, first_channel + 1u, color.g);
    film_add(pixel, first_channel + 2u, color.b);
}

fn film_sum(index: u32, channel: u32) -> f32 {
    let low = f32(atomicLoad(&film[film_word(index, channel, 0u)]));
    let middle = f32(atomicLoad(&film[film_word(index, channel, 1u)]));
    return f32(atomicLoad(&film[film_word(index, channel, 2u)])) * WORD + (middle + low / WORD);
}
