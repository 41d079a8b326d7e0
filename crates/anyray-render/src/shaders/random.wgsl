// Owen-scrambled Sobol points, after Burley, "Practical Hash-based Owen Scrambling" (2020).
//
// A point depends only on the seed, the pixel, the sample's number and the dimension. Every pair of dimensions is the
// first two of Sobol's, in an order of its own, so each aligned run of 2^k samples is stratified in every pair.

struct Sequence {
    pixel_seed: u32,
    reversed_sample: u32,
}

// Wellons's lowbias32.
fn hash(value: u32) -> u32 {
    var x = (value ^ (value >> 16u)) * 0x7feb352du;
    x = (x ^ (x >> 15u)) * 0x846ca68bu;
    return x ^ (x >> 16u);
}

fn sequence_of(seed: u32, pixel: u32, sample: u32) -> Sequence {
    return Sequence(hash(hash(pixel) + seed), reverseBits(sample));
}

// Flips each bit by a hash of the bits below it: an Owen scramble of the reversed number, with Vegdahl's constants.
fn scramble(value: u32, seed: u32) -> u32 {
    var x = value ^ (value * 0x3d20adeau);
    x = (x + seed) * ((seed >> 16u) | 1u);
    x ^= x * 0x05526c56u;
    return x ^ (x * 0x53a22864u);
}

// A point as two 32-bit fractions.
fn random_bits(sequence: Sequence, pair: u32) -> vec2u {
    let seed = hash(sequence.pixel_seed + pair * 0x9e3779b9u);
    let index = reverseBits(scramble(sequence.reversed_sample, seed));
    // Sobol's second matrix is Pascal's triangle modulo 2, which factors into five steps.
    var second = index ^ ((index >> 1u) & 0x55555555u);
    second ^= (second >> 2u) & 0x33333333u;
    second ^= (second >> 4u) & 0x0f0f0f0fu;
    second ^= (second >> 8u) & 0x00ff00ffu;
    second ^= second >> 16u;
    return reverseBits(vec2u(scramble(index, hash(seed + 1u)), scramble(second, hash(seed + 2u))));
}

// The middle of one of 2^23 equal steps between 0 and 1, so never either of those.
fn fraction_of(bits: u32) -> f32 {
    return (f32(bits >> 9u) + 0.5) * 0x1p-23f;
}

fn random_point(sequence: Sequence, pair: u32) -> vec2f {
    let bits = random_bits(sequence, pair);
    return vec2f(fraction_of(bits.x), fraction_of(bits.y));
}
