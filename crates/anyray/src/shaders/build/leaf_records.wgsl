// The records of leaves, as records.wgsl reads them.

alias Record = array<vec4u, 4>;

// The vertices from `rotation` on.
fn rotate(primitive: Primitive, rotation: u32) -> mat3x3f {
    let once = rotation == 1u;
    let twice = rotation == 2u;
    let p = primitive;
    return mat3x3f(
        select(select(p.a, p.b, once), p.c, twice),
        select(select(p.b, p.c, once), p.a, twice),
        select(select(p.c, p.a, once), p.b, twice),
    );
}

// A box is stored as the triangle (low, high, low). `apex` is the second triangle's last vertex, or all ANYRAY_NONE.
fn pair_record(first: mat3x3f, apex: vec3u, ids: vec4u) -> Record {
    return Record(
        vec4u(bitcast<vec3u>(first[0]), apex.x), vec4u(bitcast<vec3u>(first[1]), apex.y),
        vec4u(bitcast<vec3u>(first[2]), apex.z), ids,
    );
}

fn instance_record(placement: u32) -> Record {
    let transform = anyray_load_matrix(placement);
    var inverse = invert(transform);
    if (anyray_load_instance_ids(placement).flags & ANYRAY_INSTANCE_IS_FAR) != 0u {
        inverse[3] = transform[3];
    }
    let rows = transpose(inverse);
    return Record(bitcast<vec4u>(rows[0]), bitcast<vec4u>(rows[1]), bitcast<vec4u>(rows[2]), anyray_heap_row(placement, 3u));
}

fn store_record(address: u32, record: Record) {
    anyray_heap_store(address, 0u, record[0]);
    anyray_heap_store(address, 1u, record[1]);
    anyray_heap_store(address, 2u, record[2]);
    anyray_heap_store(address, 3u, record[3]);
}
