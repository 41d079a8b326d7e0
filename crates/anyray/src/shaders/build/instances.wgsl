// Reading an instance from the caller's buffers, as its world bounds. This also copies its placement into its top level.
// `items` are in DXR's layout, with a bottom level's address in place of its pointer.

// World bounds grow by this share of the terms that make them, which covers rounding here and in the inverse.
const BOUNDS_PADDING = 0x1p-19f;
// An instance is far if rounding in its inverse's translation could move it by more than this share of its size.
const FAR_ERROR = 0x1p-11f;

fn instance_row(input: Input, index: u32, row: u32) -> vec4u {
    let at = input.item_offset / 4u + 16u * index + 4u * row;
    return vec4u(items[at], items[at + 1u], items[at + 2u], items[at + 3u]);
}

fn magnitudes(m: mat4x3f) -> mat4x3f {
    return mat4x3f(abs(m[0]), abs(m[1]), abs(m[2]), abs(m[3]));
}

// Without the translation.
fn turn_box(transform: mat4x3f, centre: vec3f, half_size: vec3f) -> Bounds {
    let turned = anyray_turn(transform, centre);
    let reach = anyray_turn(magnitudes(transform), half_size);
    return Bounds(turned - reach, turned + reach);
}

// The union of the turned boxes of some of a node's slots.
fn turn_slots(transform: mat4x3f, node: u32, slots: u32) -> Bounds {
    let rows = anyray_heap_record(node);
    let steps = anyray_gained_steps(rows[0].xyz) / ANYRAY_STEP_GAIN;
    var joined = NO_BOUNDS;
    for (var slot = 0u; slot < 8u; slot++) {
        let codes = vec3u(rows[1][slot & 3u], rows[2][slot & 3u], rows[3][slot & 3u]) >> vec3u(4u * (slot & 4u));
        let centre = vec3f(anyray_box_centres(codes.x).x, anyray_box_centres(codes.y).x, anyray_box_centres(codes.z).x);
        let size = vec3f(anyray_box_sizes(codes.x).x, anyray_box_sizes(codes.y).x, anyray_box_sizes(codes.z).x);
        if ((slots >> slot) & 1u) != 0u {
            joined = join(joined, turn_box(transform, fma(centre, steps, bitcast<vec3f>(rows[0].xyz)), size * steps * 0.5));
        }
    }
    return joined;
}

// A turned box is loose, so this turns the boxes two levels down, which follow the shape more closely.
fn world_bounds(transform: mat4x3f, structure: u32, whole: Bounds, drift: vec3f) -> Bounds {
    let link = anyray_heap_row(structure, 0u).w;
    var parts = turn_slots(transform, structure, anyray_link_leaves(link));
    for (var left = anyray_link_nodes(link); left != 0u; left &= left - 1u) {
        let child = structure + anyray_link_block(link) + firstTrailingBit(left);
        let child_link = anyray_heap_row(child, 0u).w;
        parts = join(parts, turn_slots(transform, child, anyray_link_leaves(child_link) | anyray_link_nodes(child_link)));
    }
    let turned = turn_box(transform, centre_of(whole), (whole.high - whole.low) * 0.5);
    let errors = max(abs(whole.low), abs(whole.high)) * BOUNDS_PADDING + drift;
    let padding = anyray_turn(magnitudes(transform), errors) + abs(transform[3]) * 0x1p-23f;
    return Bounds(
        (max(parts.low, turned.low) - padding) + transform[3], (min(parts.high, turned.high) + padding) + transform[3],
    );
}

// How far rounding can move a point near the instance, in its own space, if the whole inverse is applied to it.
fn origin_drift(transform: mat4x3f) -> vec3f {
    return anyray_turn(magnitudes(invert(transform)), abs(transform[3])) * 0x1p-21f;
}

fn read_primitive(input: Input, index: u32) -> Primitive {
    let item = read_index(input, index);
    if item >= input.item_count {
        return inactive_primitive(DROPPED);
    }
    let rows = array(instance_row(input, item, 0u), instance_row(input, item, 1u), instance_row(input, item, 2u));
    let ids = instance_row(input, item, 3u);
    let structure = ids.z;
    let low = anyray_heap_row(structure + ANYRAY_HEADER, 0u);
    let high = anyray_heap_row(structure + ANYRAY_HEADER, 1u);
    let whole = Bounds(bitcast<vec3f>(low.xyz), bitcast<vec3f>(high.xyz));
    let transform = transpose(mat3x4f(bitcast<vec4f>(rows[0]), bitcast<vec4f>(rows[1]), bitcast<vec4f>(rows[2])));
    let drift = origin_drift(transform);
    let is_far = anyray_largest(drift) > anyray_largest(whole.high - whole.low) * FAR_ERROR;
    let own_flags = select(0u, ANYRAY_INSTANCE_OF_BOXES, low.w == ANYRAY_KIND_BOXES) | select(0u, ANYRAY_INSTANCE_IS_FAR, is_far);
    let placement = input.address + ANYRAY_FIRST_BLOCK + index;
    anyray_heap_store(placement, 0u, rows[0]);
    anyray_heap_store(placement, 1u, rows[1]);
    anyray_heap_store(placement, 2u, rows[2]);
    anyray_heap_store(placement, 3u, vec4u(structure, ids.x, (ids.y & 0x0fffffffu) | (own_flags << 24u), index));

    // Its primitives, and those of them that were dropped.
    let counts = anyray_heap_row(structure + ANYRAY_HEADER, 2u).xy;
    let is_bottom_level = low.w == ANYRAY_KIND_TRIANGLES || low.w == ANYRAY_KIND_BOXES;
    let limit = ANYRAY_MAX_COORDINATE;
    let is_finite = anyray_is_within(transform[0], limit) & anyray_is_within(transform[1], limit)
        & anyray_is_within(transform[2], limit) & anyray_is_within(transform[3], limit);
    if !is_bottom_level || counts.x == counts.y || !is_finite || !is_invertible(transform) {
        return inactive_primitive(DROPPED);
    }
    let bounds = world_bounds(transform, structure, whole, select(drift, vec3f(), is_far));
    if !(anyray_is_within(bounds.low, limit) && anyray_is_within(bounds.high, limit)) {
        return inactive_primitive(DROPPED);
    }
    return Primitive(bounds.low, 0u, bounds.high, 0u, bounds.low, 0u);
}
