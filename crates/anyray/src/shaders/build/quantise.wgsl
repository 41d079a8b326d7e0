// Fitting a node's grid to its bounds, and its children's boxes to the grid. Boxes only ever grow.

const LEAST_STEP = 0x1p-70f;
// Covers the rounding of a position on the grid, which is below 2^-16 of a step.
const GRID_ROUNDING = 0x1p-14f;

// The first three words of a node: the grid's origin, with the exponents of its steps as their low bytes.
fn fit_grid(bounds: Bounds) -> vec3u {
    // Step down far enough that the origin is below the bounds whatever its low byte is, and is not denormal.
    let low = select(bounds.low, vec3f(-LEAST_STEP), abs(bounds.low) < vec3f(LEAST_STEP));
    let is_negative = low < vec3f();
    let cleared = bitcast<vec3u>(low) & vec3u(~0xffu);
    let origin = select(cleared - 0x100u, cleared + 0x100u, is_negative);
    let lowest = bitcast<vec3f>(select(origin, origin | vec3u(0xffu), is_negative));
    let least_steps = max((bounds.high - lowest) * (ANYRAY_STEP_GAIN / 254.9), vec3f(LEAST_STEP * ANYRAY_STEP_GAIN));
    let exponents = (bitcast<vec3u>(least_steps) + 0x7fffffu) >> vec3u(23u);
    return origin | max(exponents, vec3u(max(max(exponents.x, exponents.y), exponents.z) - ANYRAY_MAX_STEP_RATIO_LOG2));
}

struct Planes {
    low: vec3u,
    high: vec3u,
}

fn quantise(grid: vec3u, bounds: Bounds) -> Planes {
    let origin = bitcast<vec3f>(grid);
    let per_step = bitcast<vec3f>(0x7f000000u - bitcast<vec3u>(anyray_gained_steps(grid))) * ANYRAY_STEP_GAIN;
    let low = floor((bounds.low - origin) * per_step - GRID_ROUNDING);
    let high = ceil((bounds.high - origin) * per_step + GRID_ROUNDING);
    return Planes(vec3u(clamp(low, vec3f(), vec3f(255.0))), vec3u(clamp(high, vec3f(), vec3f(255.0))));
}
