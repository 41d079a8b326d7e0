// Writes each leaf's record into the heap.

@group(0) @binding(2) var<storage> geometries: array<GeometrySlots>;
@group(0) @binding(3) var<storage> boxes: array<Box>;
@group(0) @binding(4) var<storage> places: array<Place>;

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    let sources = words_in(boxes[slot]);
    if sources.x != ANYRAY_NONE {
        let cell = select(0u, places[slot].detail, span.holds_pieces != 0u);
        store_record(span.address + places[slot].address, leaf_record(span, sources, corners_of(sources), cell));
    }
}
