// Reading the primitives that a leaf's sources name. The including stage binds `primitives`.

fn primitive_at(source: u32) -> Primitive {
    return unpack_primitive(primitives[source & SOURCE_SLOT_MASK]);
}

// A triangle's vertices in the order that its leaf stores them.
fn turned_vertices(source: u32) -> mat3x3f {
    let once = (source >> SOURCE_ROTATION_SHIFT) == 1u;
    let twice = (source >> SOURCE_ROTATION_SHIFT) == 2u;
    let p = primitive_at(source);
    return mat3x3f(
        select(select(p.a, p.b, once), p.c, twice),
        select(select(p.b, p.c, once), p.a, twice),
        select(select(p.c, p.a, once), p.b, twice),
    );
}

// A leaf's four vertices. With one triangle, the last is the first again.
fn corners_of(sources: vec2u) -> mat4x3f {
    let first = turned_vertices(sources.x);
    var apex = first[0];
    if sources.y != ANYRAY_NONE {
        apex = turned_vertices(sources.y)[2];
    }
    return mat4x3f(first[0], first[1], first[2], apex);
}
