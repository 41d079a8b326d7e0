// Fitting a node's grid to its bounds, and coding its children's boxes on the grid. Boxes only ever grow.

const LEAST_STEP = 0x1p-70f;

// The first three words of a node: the grid's centre, with the exponents of its steps as their low bytes.
fn fit_grid(bounds: Bounds) -> vec3u {
    let centre = bitcast<vec3u>(centre_of(bounds)) & vec3u(~0xffu);
    let one_end = bitcast<vec3f>(centre);
    let other_end = bitcast<vec3f>(centre | vec3u(0xffu));
    let reach = max(bounds.high - min(one_end, other_end), max(one_end, other_end) - bounds.low);
    let least_steps = max(reach * (ANYRAY_STEP_GAIN / (ANYRAY_GRID_REACH - 2.0)), vec3f(LEAST_STEP * ANYRAY_STEP_GAIN));
    let exponents = (bitcast<vec3u>(least_steps) + 0x7fffffu) >> vec3u(23u);
    return centre | max(exponents, vec3u(max(max(exponents.x, exponents.y), exponents.z) - ANYRAY_MAX_STEP_RATIO_LOG2));
}

// A box's 16-bit code for each axis.
fn quantise(grid: vec3u, bounds: Bounds) -> vec3u {
    let per_step = bitcast<vec3f>(0x7f000000u - bitcast<vec3u>(anyray_gained_steps(grid))) * ANYRAY_STEP_GAIN;
    let low = (bounds.low - bitcast<vec3f>(grid)) * per_step;
    let high = (bounds.high - bitcast<vec3f>(grid)) * per_step;
    let centre = round((low + high) * 0.5);
    let size = max(high - centre, centre - low) + ANYRAY_BOX_PADDING;
    let sign = select(vec3u(), vec3u(0x8000u), centre < vec3f());
    return sign | (vec3u(ceil(size * 2.0)) << vec3u(7u)) | vec3u(abs(centre));
}
