// Reading a triangle or a box from the caller's buffers.

@group(0) @binding(6) var<storage> transforms: array<f32>;

fn read_transform(input: Input) -> mat4x3f {
    let at = input.transform_offset >> 2u;
    var rows: mat3x4f;
    for (var row = 0u; row < 3u; row++) {
        let first = at + 4u * row;
        rows[row] = vec4f(transforms[first], transforms[first + 1u], transforms[first + 2u], transforms[first + 3u]);
    }
    return transpose(rows);
}

fn is_in_range(a: vec3f, b: vec3f, c: vec3f) -> bool {
    let limit = ANYRAY_MAX_COORDINATE;
    return anyray_is_within(a, limit) & anyray_is_within(b, limit) & anyray_is_within(c, limit);
}

fn name_by_position(vertex: vec3f) -> u32 {
    let bits = bitcast<vec3u>(vertex);
    return mix_bits(bits.x + mix_bits(bits.y + mix_bits(bits.z))) >> 1u;
}

fn read_triangle(input: Input, index: u32) -> Primitive {
    let corners = vec3u(read_index(input, 3u * index), read_index(input, 3u * index + 1u), read_index(input, 3u * index + 2u));
    if any(corners >= vec3u(input.item_count)) || any(corners == corners.yzx) {
        return inactive_primitive(DROPPED);
    }
    var a = read_vertex(input, corners.x);
    var b = read_vertex(input, corners.y);
    var c = read_vertex(input, corners.z);
    var is_valid = is_in_range(a, b, c);
    if input.transform_offset != ANYRAY_NONE {
        let transform = read_transform(input);
        a = anyray_turn(transform, a) + transform[3];
        b = anyray_turn(transform, b) + transform[3];
        c = anyray_turn(transform, c) + transform[3];
        is_valid &= is_in_range(a, b, c);
    }
    if !is_valid {
        return inactive_primitive(DROPPED);
    }
    // Vertices that only lie in the same place may move apart before a refit.
    let by_position = vec3u(name_by_position(a), name_by_position(b), name_by_position(c));
    let names = select(by_position, min(corners, vec3u(ABSENT - 1u)), input.is_updatable != 0u);
    return Primitive(a, names.x, b, names.y, c, names.z);
}

fn read_box(input: Input, index: u32) -> Primitive {
    var second_corners = input;
    second_corners.item_offset += 12u;
    let a = read_vertex(input, index);
    let b = read_vertex(second_corners, index);
    if index >= input.item_count || !is_in_range(a, b, a) {
        return inactive_primitive(DROPPED);
    }
    return Primitive(min(a, b), 0u, max(a, b), 0u, min(a, b), 0u);
}

fn read_primitive(input: Input, index: u32) -> Primitive {
    if input.kind == ANYRAY_KIND_BOXES {
        return read_box(input, index);
    }
    return read_triangle(input, index);
}
