// The records of leaves, as records.wgsl reads them.

fn instance_record(placement: u32) -> Record {
    let transform = anyray_load_matrix(placement);
    var inverse = invert(transform);
    if (anyray_load_instance_ids(placement).flags & ANYRAY_INSTANCE_IS_FAR) != 0u {
        inverse[3] = transform[3];
    }
    let rows = transpose(inverse);
    return Record(bitcast<vec4u>(rows[0]), bitcast<vec4u>(rows[1]), bitcast<vec4u>(rows[2]), anyray_heap_row(placement, 3u));
}

// A box is stored as the triangle (low, high, low).
fn leaf_record(span: Span, sources: vec2u, corners: mat4x3f, cell: u32) -> Record {
    let slots = sources & vec2u(SOURCE_SLOT_MASK);
    let index = geometry_index(span, slots.x);
    let geometry = geometries[span.first_geometry + index];
    let indices = slots - geometry.first_slot + geometry.first_primitive;
    if span.kind == ANYRAY_KIND_INSTANCES {
        return instance_record(span.address + ANYRAY_FIRST_BLOCK + indices.x);
    }
    let is_single = sources.y == ANYRAY_NONE;
    let apex = select(bitcast<vec3u>(corners[3]), vec3u(ANYRAY_NONE), is_single);
    let rotations = sources >> vec2u(SOURCE_ROTATION_SHIFT);
    let flags = geometry.leaf_flags | ((rotations.x | select(rotations.y << 2u, 0u, is_single)) << ANYRAY_LEAF_ROTATION_SHIFT);
    return Record(
        vec4u(bitcast<vec3u>(corners[0]), apex.x),
        vec4u(bitcast<vec3u>(corners[1]), apex.y),
        vec4u(bitcast<vec3u>(corners[2]), apex.z),
        vec4u(indices.x, select(indices.y, ANYRAY_NONE, is_single), index | flags, cell),
    );
}
