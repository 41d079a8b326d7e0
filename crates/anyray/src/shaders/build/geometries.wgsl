// Finding the geometry that a primitive's slot belongs to. The including stage binds `geometries`.

fn geometry_index(span: Span, slot: u32) -> u32 {
    var low = 0u;
    var count = span.geometry_count;
    while count > 1u {
        let half = count >> 1u;
        low += select(0u, half, geometries[span.first_geometry + low + half].first_slot <= slot);
        count -= half;
    }
    return low;
}
