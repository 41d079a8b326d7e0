// What the builder's stages share. Each works on tiles of TILE slots, a workgroup each.
//
// Level 0 has a slot for each primitive, and every later level a slot for each cluster that may survive the one before.
// A binary node's id is its index in `boxes`: a leaf's is its slot, and an inner node's is `leaf_slots` plus a slot of
// the tile that made it.

@group(0) @binding(0) var<storage> spans: array<Span>;

// The span that holds `tile`, or the last one for a spare workgroup.
fn span_of(tile: u32) -> Span {
    var low = 0u;
    var count = spans[0].span_count;
    // Thousands of small jobs have a tile each.
    if spans[count - 1u].first_tile == count - 1u {
        return spans[min(tile, count - 1u)];
    }
    while count > 1u {
        let half = count >> 1u;
        low += select(0u, half, spans[low + half].first_tile <= tile);
        count -= half;
    }
    return spans[low];
}

// Three vertices, or a box as (low, high, low). A vertex's name is its index, or a hash of its position.
struct Primitive {
    a: vec3f,
    a_name: u32,
    b: vec3f,
    b_name: u32,
    c: vec3f,
    c_name: u32,
}

// Memory holds whole rows, as drivers store a struct one field at a time.
alias PrimitiveRows = array<vec4u, 3>;

fn pack_primitive(p: Primitive) -> PrimitiveRows {
    return array(vec4u(bitcast<vec3u>(p.a), p.a_name), vec4u(bitcast<vec3u>(p.b), p.b_name), vec4u(bitcast<vec3u>(p.c), p.c_name));
}

fn unpack_primitive(rows: PrimitiveRows) -> Primitive {
    return Primitive(
        bitcast<vec3f>(rows[0].xyz), rows[0].w, bitcast<vec3f>(rows[1].xyz), rows[1].w, bitcast<vec3f>(rows[2].xyz), rows[2].w,
    );
}

// A primitive with one of these in `a_name` takes no part: it was invalid, or it is past an indirect count.
const DROPPED = 0xffffffffu;
const ABSENT = 0xfffffffeu;

fn is_active(primitive: Primitive) -> bool {
    return primitive.a_name < ABSENT;
}

fn inactive_primitive(why: u32) -> Primitive {
    return Primitive(vec3f(), why, vec3f(), 0u, vec3f(), 0u);
}

struct Bounds {
    low: vec3f,
    high: vec3f,
}

const NO_BOUNDS = Bounds(vec3f(0x1p100f), vec3f(-0x1p100f));

fn bounds_of(primitive: Primitive) -> Bounds {
    return Bounds(min(min(primitive.a, primitive.b), primitive.c), max(max(primitive.a, primitive.b), primitive.c));
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

fn centre_of(bounds: Bounds) -> vec3f {
    return (bounds.low + bounds.high) * 0.5;
}

fn half_area(bounds: Bounds) -> f32 {
    let size = bounds.high - bounds.low;
    return fma(size.x, size.y + size.z, size.y * size.z);
}

// A binary node's bounds, and two more words. In a leaf they are its sources: the slots of its one or two primitives,
// below SOURCE_ROTATION_SHIFT. In an inner node the first counts the leaves under it, if the structure can be refitted.
struct Box {
    low: vec4u,
    high: vec4u,
}

fn make_box(bounds: Bounds, words: vec2u) -> Box {
    return Box(vec4u(bitcast<vec3u>(bounds.low), words.x), vec4u(bitcast<vec3u>(bounds.high), words.y));
}

fn words_in(box: Box) -> vec2u {
    return vec2u(box.low.w, box.high.w);
}

fn bounds_in(box: Box) -> Bounds {
    return Bounds(bitcast<vec3f>(box.low.xyz), bitcast<vec3f>(box.high.xyz));
}

const SOURCE_ROTATION_SHIFT = 30u;
const SOURCE_SLOT_MASK = (1u << SOURCE_ROTATION_SHIFT) - 1u;

// The words that `counters` has for each job.
const NEXT_RECORD = 0u;
const NEXT_STAGED = 1u;
const DROPPED_COUNT = 2u;
const ABSENT_COUNT = 3u;
const ROOT_ID = 4u;
const ALLOTTED = 5u;
const CUTS_PER_WEIGHT = 6u;

fn counter(span: Span, which: u32) -> u32 {
    return span.job * COUNTERS_PER_JOB + which;
}

fn mix_bits(x: u32) -> u32 {
    let y = (x ^ (x >> 16u)) * 0x9e3779b1u;
    return (y ^ (y >> 15u)) * 0x85ebca77u;
}

// Maps floats to words of the same order, for atomic minima and maxima, and back.
fn to_ordered(v: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(v);
    return bits ^ (bitcast<vec3u>(bitcast<vec3i>(bits) >> vec3u(31u)) | vec3u(0x80000000u));
}

fn from_ordered(v: vec3u) -> vec3f {
    return bitcast<vec3f>(v ^ (bitcast<vec3u>(bitcast<vec3i>(~v) >> vec3u(31u)) | vec3u(0x80000000u)));
}

// Where a binary node's record goes in its structure, and for a wide node, where it is staged.
struct Place {
    address: u32,
    staged: u32,
    // A piece's cell, or an inner node's Role, for the nodes under it that a later dispatch collapses.
    detail: u32,
}
