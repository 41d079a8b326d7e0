// Reading a hit or a candidate. Apart from anyray_is_hit, these need a hit that exists.

fn anyray_is_hit(hit: AnyrayHit) -> bool {
    return hit.leaf != 0u;
}

// Whether it is on a procedural box and not on a triangle.
fn anyray_hit_is_box(hit: AnyrayHit) -> bool {
    return anyray_has_flag(hit.leaf, ANYRAY_HIT_BOX);
}

fn anyray_hit_is_front(hit: AnyrayHit) -> bool {
    return anyray_has_flag(hit.leaf, ANYRAY_HIT_FRONT);
}

// Its primitive and geometry indices.
fn anyray_hit_ids(hit: AnyrayHit) -> AnyrayLeafIds {
    return anyray_load_leaf_ids(hit.leaf >> ANYRAY_HIT_ADDRESS_SHIFT, anyray_has_flag(hit.leaf, ANYRAY_HIT_SECOND));
}

// Its instance's index, custom data and the like; zeros in a walk that began at a bottom level.
fn anyray_hit_instance(hit: AnyrayHit) -> AnyrayInstanceIds {
    return anyray_load_instance_ids(hit.instance);
}

// The weights of the triangle's second and third vertex.
fn anyray_hit_barycentrics(hit: AnyrayHit) -> vec2f {
    let stored = vec3f(max(1.0 - hit.stored_uv.x - hit.stored_uv.y, 0.0), hit.stored_uv);
    return anyray_to_axis(stored, anyray_hit_ids(hit).rotation).yz;
}

// The triangle's vertices in object space, in the caller's order.
fn anyray_hit_vertices(hit: AnyrayHit) -> array<vec3f, 3> {
    let pair = anyray_load_pair(hit.leaf >> ANYRAY_HIT_ADDRESS_SHIFT);
    let is_second = anyray_has_flag(hit.leaf, ANYRAY_HIT_SECOND);
    let a = pair.v0;
    let b = select(pair.v1, pair.v2, is_second);
    let c = select(pair.v2, pair.v3, is_second);
    let once = anyray_hit_ids(hit).rotation == 1u;
    let twice = anyray_hit_ids(hit).rotation == 2u;
    return array(
        select(select(a, c, once), b, twice), select(select(b, a, once), c, twice), select(select(c, b, once), a, twice),
    );
}

// `top` is the address of the top level that the hit was found in.
fn anyray_hit_object_to_world(hit: AnyrayHit, top: u32) -> mat4x3f {
    return anyray_load_matrix(top + ANYRAY_FIRST_BLOCK + anyray_hit_instance(hit).index);
}

fn anyray_hit_world_to_object(hit: AnyrayHit) -> mat4x3f {
    let m = anyray_load_matrix(hit.instance);
    let is_far = anyray_has_flag(anyray_hit_instance(hit).flags, ANYRAY_INSTANCE_IS_FAR);
    return mat4x3f(m[0], m[1], m[2], select(m[3], -anyray_turn(m, m[3]), is_far));
}

// The triangle's unit normal in world space, on the side that is its front in object space.
fn anyray_hit_normal(hit: AnyrayHit) -> vec3f {
    let v = anyray_hit_vertices(hit);
    let m = anyray_load_matrix(hit.instance);
    let normal = anyray_rescale(cross(anyray_rescale(v[1] - v[0]), anyray_rescale(v[2] - v[0])));
    let turned = anyray_rescale(vec3f(dot(m[0], normal), dot(m[1], normal), dot(m[2], normal)));
    // The edges of a sliver can round to parallel, which leaves it no normal.
    return turned * inverseSqrt(max(dot(turned, turned), 0x1p-120f));
}

// Scales by a power of two to a length near one, so that products neither overflow nor underflow.
fn anyray_rescale(v: vec3f) -> vec3f {
    return v * bitcast<f32>(0x7f000000u - (bitcast<u32>(anyray_largest(abs(v))) & 0x7f800000u));
}

// Orders hits at one distance by instance, then geometry, then primitive.
fn anyray_has_lower_indices(a: AnyrayHit, b: AnyrayHit) -> bool {
    if a.instance != b.instance {
        return anyray_hit_instance(a).index < anyray_hit_instance(b).index;
    }
    let first = anyray_hit_ids(a);
    let second = anyray_hit_ids(b);
    return select(first.geometry < second.geometry, first.primitive < second.primitive, first.geometry == second.geometry);
}
