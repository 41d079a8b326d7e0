// Finds each piece's cell and box, by cutting its leaf and keeping to the side that the piece is on.
// A piece is stored as a box primitive whose names are its sources and its cell.

@group(0) @binding(2) var<storage> boxes: array<Box>;
@group(0) @binding(3) var<storage> counters: array<u32>;
@group(0) @binding(4) var<storage> allotments: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> pieces: array<PrimitiveRows>;

// Cuts overlap, and boxes grow, by this many steps: far more than the error in the place of a crossing or of a cut.
const OVERLAP = 0x1p-8f;

// Joins to `bounds` the part of an edge where `dot(normal, point) <= limit`.
fn join_edge(bounds: Bounds, start: vec3f, end: vec3f, normal: vec3f, limit: f32) -> Bounds {
    let depths = vec2f(dot(normal, start), dot(normal, end)) - limit;
    if min(depths.x, depths.y) > 0.0 {
        return bounds;
    }
    let crossing = mix(start, end, saturate(abs(depths.x) / max(abs(depths.x - depths.y), 0x1p-60f)));
    let a = select(crossing, start, depths.x <= 0.0);
    let b = select(crossing, end, depths.y <= 0.0);
    return join(bounds, Bounds(min(a, b), max(a, b)));
}

// The bounds of the part of a pair that is on that side of the plane, within `outer`.
fn clip_pair(v: mat4x3f, outer: Bounds, normal: vec3f, limit: f32) -> Bounds {
    var part = join_edge(NO_BOUNDS, v[0], v[2], normal, limit);
    for (var corner = 0u; corner < 4u; corner++) {
        part = join_edge(part, v[corner], v[(corner + 1u) % 4u], normal, limit);
    }
    return Bounds(clamp(part.low, outer.low, outer.high), clamp(part.high, outer.low, outer.high));
}

fn make_piece(leaf: Box, number: u32, total: u32) -> Primitive {
    let whole = bounds_in(leaf);
    let sources = words_in(leaf);
    if total == 1u {
        return Primitive(whole.low, sources.x, whole.high, sources.y, whole.low, 0u);
    }
    let grid = anyray_cell_grid(whole.low, whole.high);
    let v = corners_of(sources);
    let corners = mat4x3f(in_steps(grid, v[0]), in_steps(grid, v[1]), in_steps(grid, v[2]), in_steps(grid, v[3]));
    var bounds = Bounds(in_steps(grid, whole.low), in_steps(grid, whole.high));
    var first = vec3u();
    var last = vec3u(ANYRAY_LAST_CELL);
    var index = number;
    var count = total;
    while count > 1u {
        let cut = choose_cut(grid, bounds);
        if cut.roundness == 0u {
            break;
        }
        let on_axis = vec3u(cut.axis) == vec3u(0u, 1u, 2u);
        let below = clip_pair(corners, bounds, vec3f(on_axis), f32(cut.plane) + OVERLAP);
        let above = clip_pair(corners, bounds, -vec3f(on_axis), OVERLAP - f32(cut.plane));
        let sizes = vec2f(anyray_largest(below.high - below.low), anyray_largest(above.high - above.low));
        let share = clamp(u32(f32(count) * sizes.x / (sizes.x + sizes.y) + 0.5), 1u, count - 1u);
        if index < share {
            bounds = below;
            last = select(last, vec3u(cut.plane - 1u), on_axis);
            count = share;
        } else {
            bounds = above;
            first = select(first, vec3u(cut.plane), on_axis);
            index -= share;
            count -= share;
        }
    }
    // Of the pieces that no cut could part, one is enough.
    if index > 0u {
        return inactive_primitive(ABSENT);
    }
    let rounding = abs(grid.corner) * 0x1p-22f;
    let low = max(grid.corner + ((bounds.low - OVERLAP) * grid.step - rounding), whole.low);
    let high = min(grid.corner + ((bounds.high + OVERLAP) * grid.step + rounding), whole.high);
    return Primitive(low, sources.x, high, sources.y, low, anyray_pack_cell(first, last));
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    var piece = inactive_primitive(ABSENT);
    let allotment = allotments[slot];
    if slot - span.first_leaf < counters[counter(span, ALLOTTED)] && allotment.x != ANYRAY_NONE {
        piece = make_piece(boxes[allotment.x], allotment.y & 0xffffu, allotment.y >> 16u);
    }
    pieces[slot] = pack_primitive(piece);
}
