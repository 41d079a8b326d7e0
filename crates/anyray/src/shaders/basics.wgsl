// The fields of a node, and arithmetic that the builder and the traversal share.

// A node's link is the last word of its first row. A node has either eight children, in a block that starts at a
// multiple of eight, or up to eight that are all leaves. Addresses in links are relative to the structure.

fn anyray_link_is_full(link: u32) -> bool {
    return link >= ANYRAY_LINK_FULL;
}

// The first child's address, if the link is full. Its low byte is ignored.
fn anyray_full_block(link: u32) -> u32 {
    return (link >> ANYRAY_LINK_SHIFT) & (ANYRAY_LINK_ADDRESS_MASK - 7u);
}

fn anyray_link_block(link: u32) -> u32 {
    return select(link >> ANYRAY_LINK_SHIFT, anyray_full_block(link), anyray_link_is_full(link));
}

// A bit for each slot that holds a node.
fn anyray_link_nodes(link: u32) -> u32 {
    return select(0u, link & 0xffu, anyray_link_is_full(link));
}

// A bit for each slot that holds a leaf.
fn anyray_link_leaves(link: u32) -> u32 {
    return select((1u << (link & 0xfu)) - 1u, ~link & 0xffu, anyray_link_is_full(link));
}

// A node's grid is centred on its first three words, read as floats. Their low bytes double as exponents, which give the
// grid's step on each axis times ANYRAY_STEP_GAIN.
fn anyray_gained_steps(grid: vec3u) -> vec3f {
    return abs(bitcast<vec3f>(grid << vec3u(23u)));
}

// A node's other rows are one for each axis, in which word i has a 16-bit code for slot i and one for slot i + 4.
// From its top, a code is the sign of the box's centre, 8 bits of half-size, and 7 bits of the centre's magnitude.
const ANYRAY_CENTRE_BITS = 0x807f807fu;

// Two half-sizes, in half steps, a byte in each 16 bits.
fn anyray_size_bytes(codes: u32) -> u32 {
    return (codes >> 7u) & 0x00ff00ffu;
}

// In steps from the grid's centre.
fn anyray_box_centres(codes: u32) -> vec2f {
    let magnitudes = vec2f(vec2u(codes, codes >> 16u) & vec2u(0x7fu));
    return bitcast<vec2f>(bitcast<vec2u>(magnitudes) | (vec2u(codes << 16u, codes) & vec2u(0x80000000u)));
}

// In half steps.
fn anyray_box_sizes(codes: u32) -> vec2f {
    return vec2f(vec2u(anyray_size_bytes(codes) & 0xffu, anyray_size_bytes(codes) >> 16u));
}

// Whether every component is a number of smaller magnitude than `limit`. Compilers may assume that no float is NaN or
// infinite, so this looks at the bits.
fn anyray_is_within(v: vec3f, limit: f32) -> bool {
    let magnitudes = bitcast<vec3u>(v) & vec3u(0x7fffffffu);
    return max(max(magnitudes.x, magnitudes.y), magnitudes.z) < bitcast<u32>(limit);
}

fn anyray_largest(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

// Products are summed in a stated order, so that every kernel and call site rounds them alike.
fn anyray_dot(a: vec3f, b: vec3f) -> f32 {
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

// The 3x3 part of `m` times `v`.
fn anyray_turn(m: mat4x3f, v: vec3f) -> vec3f {
    return fma(m[0], v.xxx, fma(m[1], v.yyy, m[2] * v.z));
}
