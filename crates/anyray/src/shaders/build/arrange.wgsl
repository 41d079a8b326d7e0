// Makes the sorted pieces the leaves of the binary tree.

@group(0) @binding(1) var<storage> pieces: array<PrimitiveRows>;
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage, read_write> boxes: array<Box>;
@group(0) @binding(4) var<storage, read_write> places: array<Place>;

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    let piece = unpack_primitive(pieces[order[slot]]);
    boxes[slot] = make_box(bounds_of(piece), select(vec2u(ANYRAY_NONE), vec2u(piece.a_name, piece.b_name), is_active(piece)));
    places[slot].detail = piece.c_name;
}
