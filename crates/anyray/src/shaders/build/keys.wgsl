// Gives each slot a 32-bit key that sorts as its centroid's 64-bit Morton code does, within its job.
//
// A key is the bucket that the code falls in, between two of the job's splitters, then its distance from the splitter
// that it shares more leading bits with, as a small float. Dense places have many splitters and so fine keys.
// Inactive primitives and padding sort last in their job, so every job keeps its own range of slots.

@group(0) @binding(1) var<storage> primitives: array<PrimitiveRows>;
@group(0) @binding(2) var<storage> pivots: array<vec4f>;
@group(0) @binding(3) var<storage> splitters: array<vec2u>;
@group(0) @binding(4) var<storage, read_write> keys: array<u32>;

// One bit says which splitter, and six hold the float's exponent.
const FLOAT_OVERHEAD_BITS = 7u;

fn difference(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x - b.x - u32(a.y < b.y), a.y - b.y);
}

// Rounds down to a float with this many bits of mantissa, whose bits order as the numbers do.
fn to_small_float(number: vec2u, mantissa_bits: u32) -> u32 {
    let width = select(64u - countLeadingZeros(number.x), 32u - countLeadingZeros(number.y), number.x == 0u);
    let shift = max(width, mantissa_bits + 1u) - (mantissa_bits + 1u);
    let from_both = (number.y >> shift) | ((number.x << 1u) << (31u - shift));
    return (shift << mantissa_bits) + select(from_both, number.x >> (shift - 32u), shift >= 32u);
}

fn key_of(span: Span, code: vec2u) -> u32 {
    // The last splitter is always past every code.
    var bucket = span.first_bucket;
    for (var step = span.bucket_count >> 1u; step > 0u; step >>= 1u) {
        bucket += select(step, 0u, is_before(code, splitters[bucket + step - 1u]));
    }
    let below = splitters[max(bucket, span.first_bucket + 1u) - 1u];
    let above = splitters[bucket];
    let is_near_above = bucket == span.first_bucket || (above.x != ANYRAY_NONE && is_before(code ^ above, code ^ below));
    let distance = select(difference(code, below), difference(above, code), is_near_above);
    let small = to_small_float(distance, span.bucket_shift - FLOAT_OVERHEAD_BITS);
    return (bucket << span.bucket_shift) | select(small, (1u << span.bucket_shift) - 1u - small, is_near_above);
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    var key = ((span.first_bucket + span.bucket_count) << span.bucket_shift) - 1u;
    let primitive = unpack_primitive(primitives[slot]);
    if slot - span.first_leaf < span.count && is_active(primitive) {
        key = key_of(span, morton_code(centre_of(bounds_of(primitive)), pivots[span.job].xyz));
    }
    keys[slot] = key;
}
