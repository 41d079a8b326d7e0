// Reading the 64-byte records of a structure. docs/format.md draws them.
// The including shader declares `anyray_heap_row(address, row) -> vec4u`.

// A triangle leaf holds the triangles (v0, v1, v2) and (v0, v2, v3).
struct AnyrayPair {
    v0: vec3f,
    v1: vec3f,
    v2: vec3f,
    v3: vec3f,
    has_second: bool,
}

fn anyray_load_pair(address: u32) -> AnyrayPair {
    let a = anyray_heap_row(address, 0u);
    let b = anyray_heap_row(address, 1u);
    let c = anyray_heap_row(address, 2u);
    let last = vec3u(a.w, b.w, c.w);
    return AnyrayPair(
        bitcast<vec3f>(a.xyz), bitcast<vec3f>(b.xyz), bitcast<vec3f>(c.xyz), bitcast<vec3f>(last), a.w != ANYRAY_NONE,
    );
}

// The last row of a triangle or box leaf.
struct AnyrayLeafIds {
    primitive: u32,
    geometry: u32,
    // The triangle's vertex k is the caller's vertex (k + rotation) % 3.
    rotation: u32,
    is_opaque: bool,
    // The part of it that this record stands for, as cells.wgsl has it.
    cell: u32,
}

fn anyray_load_leaf_ids(address: u32, is_second: bool) -> AnyrayLeafIds {
    let row = anyray_heap_row(address, 3u);
    return AnyrayLeafIds(
        select(row.x, row.y, is_second),
        row.z & ANYRAY_ID_MASK,
        (row.z >> (ANYRAY_LEAF_ROTATION_SHIFT + 2u * u32(is_second))) & 3u,
        (row.z & ANYRAY_LEAF_OPAQUE) != 0u,
        row.w,
    );
}

// The last row of an instance's leaf, and of its placement record.
struct AnyrayInstanceIds {
    structure: u32,
    custom_data: u32,
    mask: u32,
    intersection_index: u32,
    flags: u32,
    index: u32,
}

fn anyray_load_instance_ids(address: u32) -> AnyrayInstanceIds {
    let row = anyray_heap_row(address, 3u);
    return AnyrayInstanceIds(row.x, row.y & ANYRAY_ID_MASK, row.y >> 24u, row.z & ANYRAY_ID_MASK, row.z >> 24u, row.w);
}

// The first three rows of a record as a row-major 3x4 matrix. An instance's placement record holds its transform there;
// its leaf holds the inverse, but see ANYRAY_INSTANCE_IS_FAR.
fn anyray_load_matrix(address: u32) -> mat4x3f {
    return transpose(mat3x4f(
        bitcast<vec4f>(anyray_heap_row(address, 0u)),
        bitcast<vec4f>(anyray_heap_row(address, 1u)),
        bitcast<vec4f>(anyray_heap_row(address, 2u)),
    ));
}
