// A leaf that is split is stored once for each piece, and each piece owns the crossings in its own cell: a box on a grid
// over the leaf, whose planes are multiples of a power of two. The cells of a leaf fill space without overlap.

const ANYRAY_LAST_CELL = 31u;

struct AnyrayCellGrid {
    corner: vec3f,
    step: f32,
    per_step: f32,
}

// Made only of exact operations and one subtraction, so that the builder and the traversal get the same one.
fn anyray_cell_grid(low: vec3f, high: vec3f) -> AnyrayCellGrid {
    let step_bits = (bitcast<u32>(max(anyray_largest(high - low), 0x1p-60f)) & 0x7f800000u) - (4u << 23u);
    let per_step = bitcast<f32>(0x7f000000u - step_bits);
    return AnyrayCellGrid(floor(low * per_step) * bitcast<f32>(step_bits), bitcast<f32>(step_bits), per_step);
}

// `first` and `last` are steps that the cell includes. The outermost steps have no end, and zero is all of space.
fn anyray_pack_cell(first: vec3u, last: vec3u) -> u32 {
    return dot(first | ((ANYRAY_LAST_CELL - last) << vec3u(5u)), vec3u(1u, 1u << 10u, 1u << 20u));
}

// `point` is in steps from the grid's corner.
fn anyray_is_in_cell(cell: u32, point: vec3f) -> bool {
    let fields = vec3u(cell) >> vec3u(0u, 10u, 20u);
    let steps = vec3u(clamp(point, vec3f(), vec3f(f32(ANYRAY_LAST_CELL))));
    let mask = vec3u(ANYRAY_LAST_CELL);
    return all((steps >= (fields & mask)) & (steps <= mask - ((fields >> vec3u(5u)) & mask)));
}
