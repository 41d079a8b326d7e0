// 64-bit Morton codes, as (high word, low word), that keep their resolution at any distance from a pivot.
//
// A code is the point's octant, then the power of two that its distance lies in, then 18 bits an axis relative to that.
// So a far outlier costs a dense cluster none of its bits.

// The powers of two that codes tell apart run from 2^-70 up.
const LEAST_SHELL = 127u - 70u;

// Interleaves 9 bits an axis.
fn interleave(v: vec3u) -> u32 {
    var spread = (v * 0x00010001u) & vec3u(0xff0000ffu);
    spread = (spread * 0x00000101u) & vec3u(0x0f00f00fu);
    spread = (spread * 0x00000011u) & vec3u(0xc30c30c3u);
    spread = (spread * 0x00000005u) & vec3u(0x49249249u);
    return (spread.x << 2u) | (spread.z << 1u) | spread.y;
}

fn morton_code(point: vec3f, pivot: vec3f) -> vec2u {
    let offset = point - pivot;
    let octant = dot(vec3u(offset < vec3f()), vec3u(4u, 1u, 2u));
    let exponent = max(bitcast<u32>(anyray_largest(abs(offset))) >> 23u, LEAST_SHELL);
    let cell = vec3u(abs(offset) * bitcast<f32>((2u * 127u + 17u - exponent) << 23u));
    let coarse = interleave(cell >> vec3u(9u));
    let fine = interleave(cell & vec3u(511u));
    return vec2u((octant << 29u) | ((exponent - LEAST_SHELL) << 22u) | (coarse >> 5u), (coarse << 27u) | fine);
}

fn is_before(a: vec2u, b: vec2u) -> bool {
    return (a.x < b.x) | ((a.x == b.x) & (a.y < b.y));
}
