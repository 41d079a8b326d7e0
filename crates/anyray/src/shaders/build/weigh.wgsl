// Weighs each leaf by what splitting it would gain, and sums the weights and the leaves of each tile.

@group(0) @binding(2) var<storage> boxes: array<Box>;
@group(0) @binding(3) var<storage, read_write> weights: array<f32>;
@group(0) @binding(4) var<storage, read_write> tile_sums: array<vec2f>;

// The cube root of the area that endless cutting would save, times the spacing of planes as round as its first cut.
fn weight_of(leaf: Box) -> f32 {
    let bounds = bounds_in(leaf);
    let grid = anyray_cell_grid(bounds.low, bounds.high);
    let own = Bounds(in_steps(grid, bounds.low), in_steps(grid, bounds.high));
    let v = corners_of(words_in(leaf));
    let diagonal = (v[2] - v[0]) * grid.per_step;
    let faces = abs(cross((v[1] - v[0]) * grid.per_step, diagonal)) + abs(cross(diagonal, (v[3] - v[0]) * grid.per_step));
    let gain = (half_area(own) - (faces.x + faces.y + faces.z) * 0.5) * f32((1u << choose_cut(grid, own).roundness) >> 1u);
    return select(0.0, pow(max(gain, 1.0), 1.0 / 3.0) * grid.step, gain > 1.0);
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let leaf = boxes[tile * TILE + lane];
    var own = vec2f();
    if words_in(leaf).x != ANYRAY_NONE {
        own = vec2f(weight_of(leaf), 1.0);
    }
    weights[tile * TILE + lane] = own.x;
    let sum = sum_over_tile(lane, own);
    if lane == 0u {
        tile_sums[tile] = sum;
    }
}
