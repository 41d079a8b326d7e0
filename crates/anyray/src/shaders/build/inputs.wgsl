// Reading triangles and boxes from the caller's buffers, in any format and at any alignment.
// The including stage binds `vertices`, `indices` and `transforms`. ALIGNED_F32 promises word-aligned f32 triples.

// The four bytes of `vertices` from any offset. Those past the end of the binding are undefined.
fn vertex_word(offset: u32) -> u32 {
    let first = vertices[offset >> 2u];
    let shift = 8u * (offset & 3u);
    if ALIGNED_F32 || shift == 0u {
        return first;
    }
    return (first >> shift) | (vertices[min((offset >> 2u) + 1u, arrayLength(&vertices) - 1u)] << (32u - shift));
}

fn read_vertex(input: Input, index: u32) -> vec3f {
    let offset = input.vertex_offset + index * input.vertex_stride;
    let is_3d = ALIGNED_F32 || (input.format & FORMAT_2D) == 0u;
    let encoding = select(input.format & ~FORMAT_2D, FORMAT_F32, ALIGNED_F32);
    let first = vertex_word(offset);
    var second = 0u;
    if encoding == FORMAT_F32 || (is_3d && encoding <= FORMAT_UNORM16) {
        second = vertex_word(offset + 4u);
    }
    var vertex: vec3f;
    switch encoding {
        case FORMAT_F16: {
            // Converting an infinity or a NaN is undefined, so they are found by their bits.
            let exponents = vec3u(first, first >> 16u, second) & vec3u(0x7c00u);
            vertex = vec3f(unpack2x16float(first), unpack2x16float(second).x);
            vertex = select(vertex, vec3f(ANYRAY_MAX_COORDINATE), exponents == vec3u(0x7c00u));
        }
        case FORMAT_SNORM16: {
            vertex = vec3f(unpack2x16snorm(first), unpack2x16snorm(second).x);
        }
        case FORMAT_UNORM16: {
            vertex = vec3f(unpack2x16unorm(first), unpack2x16unorm(second).x);
        }
        case FORMAT_SNORM8: {
            vertex = unpack4x8snorm(first).xyz;
        }
        case FORMAT_UNORM8: {
            vertex = unpack4x8unorm(first).xyz;
        }
        case FORMAT_SNORM10: {
            vertex = max(vec3f(bitcast<vec3i>(vec3u(first) << vec3u(22u, 12u, 2u)) >> vec3u(22u)) / 511.0, vec3f(-1.0));
        }
        case FORMAT_UNORM10: {
            vertex = vec3f((vec3u(first) >> vec3u(0u, 10u, 20u)) & vec3u(1023u)) / 1023.0;
        }
        default: {
            vertex = bitcast<vec3f>(vec3u(first, second, 0u));
            if is_3d {
                vertex.z = bitcast<f32>(vertex_word(offset + 8u));
            }
        }
    }
    return vec3f(vertex.xy, select(0.0, vertex.z, is_3d));
}

// The vertex that is `position` places into the geometry's list of corners.
fn read_index(input: Input, position: u32) -> u32 {
    let offset = input.index_offset + position * input.index_bytes;
    switch input.index_bytes {
        case 4u: { return indices[offset >> 2u]; }
        case 2u: { return (indices[offset >> 2u] >> (8u * (offset & 2u))) & 0xffffu; }
        default: { return position; }
    }
}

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
    if any(corners >= vec3u(input.vertex_count)) || any(corners == corners.yzx) {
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
    return Primitive(a, name_by_position(a), b, name_by_position(b), c, name_by_position(c));
}

fn read_box(input: Input, index: u32) -> Primitive {
    var second_corners = input;
    second_corners.vertex_offset += 12u;
    let a = read_vertex(input, index);
    let b = read_vertex(second_corners, index);
    if !is_in_range(a, b, a) {
        return inactive_primitive(DROPPED);
    }
    return Primitive(min(a, b), 0u, max(a, b), 0u, min(a, b), 0u);
}
