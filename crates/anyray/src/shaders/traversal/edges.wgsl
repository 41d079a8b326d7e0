// Which side of an edge a ray passes, exactly, in the plane where the ray is the point (0, 0).
//
// An edge and its reverse always get opposite answers, and no ray is ever on an edge: it is moved off by an
// infinitesimal. So a crossing through a shared edge or vertex belongs to one triangle.

// Rounding keeps order, so two rounded products that differ give the exact sign. They are compared, not subtracted,
// because a compiler may fuse a subtraction with one product and not the other.
fn anyray_edge_products(a: vec2f, b: vec2f) -> vec2f {
    return a * b.yx;
}

// A float's magnitude as a 24-bit mantissa with its top bit set, and an exponent above zero.
fn anyray_split_float(x: f32) -> vec2u {
    let bits = bitcast<u32>(x) & 0x7fffffffu;
    let exponent = max(bits >> 23u, 1u);
    let mantissa = bits - ((exponent - 1u) << 23u);
    let shift = countLeadingZeros(mantissa) - 8u;
    return vec2u(mantissa << shift, exponent + 32u - shift);
}

// a * b without rounding, as two words that order as the product does.
fn anyray_exact_product(a: f32, b: f32) -> vec2i {
    let p = anyray_split_float(a);
    let q = anyray_split_float(b);
    let p_halves = vec2u(p.x >> 12u, p.x & 0xfffu);
    let q_halves = vec2u(q.x >> 12u, q.x & 0xfffu);
    let middle = p_halves.x * q_halves.y + p_halves.y * q_halves.x + ((p_halves.y * q_halves.y) >> 12u);
    let top_24 = p_halves.x * q_halves.x + (middle >> 12u);
    let shift = 1u - (top_24 >> 23u);
    let top_17 = (top_24 << shift) >> 7u;
    let magnitude = vec2u(((p.y + q.y - shift) << 17u) | top_17, ((p.x * q.x) << shift) & 0x7fffffffu);
    let sign = select(1, -1, (bitcast<i32>(a) ^ bitcast<i32>(b)) < 0);
    return vec2i(magnitude) * select(sign, 0, top_24 == 0u);
}

// Whether the edge from a to b runs anticlockwise round the ray. The ray is moved by (e, e * e) for a vanishing e.
fn anyray_is_anticlockwise(a: vec2f, b: vec2f) -> bool {
    let p = anyray_exact_product(a.x, b.y);
    let q = anyray_exact_product(a.y, b.x);
    let when_on_the_line = select(a.y > b.y, b.x > a.x, a.y == b.y);
    return select(p.x > q.x, select(p.y > q.y, when_on_the_line, p.y == q.y), p.x == q.x);
}

// a * b as a float and the rest, to 46 bits, without relying on a fused multiply-add, which WGSL does not promise.
fn anyray_long_product(a: f32, b: f32) -> vec2f {
    // Clearing a bit keeps a compiler from fusing the product into a later sum.
    let bits = bitcast<vec3u>(vec3f(a, b, a * b)) & vec3u(~0u, ~0u, ~1u);
    let exponents = (bits >> vec3u(23u)) & vec3u(0xffu);
    let mantissas = (bits & vec3u(0x7fffffu)) | vec3u(0x800000u);
    let shift = (exponents.z + 150u - exponents.x - exponents.y) & 31u;
    let rest = f32(bitcast<i32>(mantissas.x * mantissas.y - (mantissas.z << shift)));
    return vec2f(bitcast<f32>(bits.z), rest * bitcast<f32>((104u - shift) << 23u) * bitcast<f32>(bits.z & 0xff800000u));
}

// Twice the area between the ray and an edge, to its own precision however thin that is.
fn anyray_precise_area(a: vec2f, b: vec2f) -> f32 {
    let parts = anyray_long_product(a.x, b.y) - anyray_long_product(a.y, b.x);
    return abs(parts.x + parts.y);
}
