// Reading positions from `items`, in any format and at any alignment. ALIGNED_F32 promises word-aligned f32 triples.

// The four bytes of `items` from any offset. Those past the end of the binding are undefined.
fn vertex_word(offset: u32) -> u32 {
    let first = items[offset >> 2u];
    let shift = 8u * (offset & 3u);
    if ALIGNED_F32 || shift == 0u {
        return first;
    }
    return (first >> shift) | (items[min((offset >> 2u) + 1u, arrayLength(&items) - 1u)] << (32u - shift));
}

fn read_vertex(input: Input, index: u32) -> vec3f {
    let offset = input.item_offset + index * input.item_stride;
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
