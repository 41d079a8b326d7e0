// The vertices of the triangles that a leaf's sources name, in the order that it stores them.

fn turned_vertices(p: Primitive, source: u32) -> mat3x3f {
    let once = (source >> SOURCE_ROTATION_SHIFT) == 1u;
    let twice = (source >> SOURCE_ROTATION_SHIFT) == 2u;
    return mat3x3f(
        select(select(p.a, p.b, once), p.c, twice),
        select(select(p.b, p.c, once), p.a, twice),
        select(select(p.c, p.a, once), p.b, twice),
    );
}

// A leaf's four vertices. With one triangle, the last is the first again.
fn corners_of(sources: vec2u) -> mat4x3f {
    let first = turned_vertices(primitive_at(sources.x), sources.x);
    var apex = first[0];
    if sources.y != ANYRAY_NONE {
        apex = turned_vertices(primitive_at(sources.y), sources.y)[2];
    }
    return mat4x3f(first[0], first[1], first[2], apex);
}
