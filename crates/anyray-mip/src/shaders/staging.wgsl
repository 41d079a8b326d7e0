// Stores a rounded texel in a buffer, laid out for a copy into a texture that cannot be storage.

@group(0) @binding(3) var<storage, read_write> staging: array<atomic<u32>>;

const TEXEL_BYTES = (BITS.r + BITS.g + BITS.b + BITS.a) / 8;

fn codes_of(texel: vec4f) -> vec4u {
    if NUMBER == SHARED_EXPONENT {
        // The exponent of the largest channel, once that is rounded to nine bits. Its bias is 15, and f32's 127.
        let largest = bitcast<u32>(max(max(texel.r, texel.g), texel.b)) + (1u << 14);
        let exponent = clamp(largest >> 23, 111u, 142u) - 111;
        return vec4(vec3u(round(texel.rgb * bitcast<f32>((127 + 24 - exponent) << 23))), exponent);
    }
    if NUMBER != FLOAT {
        return bitcast<vec4u>(vec4i(round(texel * TOP_CODE)));
    }
    if BITS.r == 32 {
        return bitcast<vec4u>(texel);
    }
    let pairs = vec2(pack2x16float(texel.rg), pack2x16float(texel.ba));
    return pairs.xxyy >> (vec4(0u, 16, 0, 16) + SPARE_BITS - 13);
}

fn write_texel(level: u32, at: vec3u, texel: vec4f) {
    let row = at.z * levels[level].size.y + at.y;
    let byte = levels[level].staging_start + row * levels[level].staging_row_bytes + at.x * TEXEL_BYTES;
    let word = byte / 4;
    let codes = codes_of(select(texel, texel.bgra, BLUE_FIRST));

    // Each channel, moved to its place within its word.
    const START = vec4(0, BITS.r, BITS.r + BITS.g, BITS.r + BITS.g + BITS.b);
    const MASK = select(vec4(0xffffffffu) >> ((32 - BITS) % 32), vec4(0u), BITS == vec4(0u));
    let fields = (codes & MASK) << (START % 32);
    let first = dot(fields, vec4u(START / 32 == vec4(0u)));
    if TEXEL_BYTES < 4 {
        // The rest of the word belongs to other invocations.
        let shift = byte % 4 * 8;
        atomicAnd(&staging[word], ~(select(0xffu, 0xffffu, TEXEL_BYTES == 2) << shift));
        atomicOr(&staging[word], first << shift);
        return;
    }
    atomicStore(&staging[word], first);
    if TEXEL_BYTES >= 8 {
        atomicStore(&staging[word + 1], dot(fields, vec4u(START / 32 == vec4(1u))));
    }
    if TEXEL_BYTES == 16 {
        atomicStore(&staging[word + 2], fields.b);
        atomicStore(&staging[word + 3], fields.a);
    }
}
