// The part of a node's box test that all tiers share: where the ray crosses the node's grid.
// docs/exactness.md derives the bounds.

// Rounding in the box and triangle tests moves a crossing by less than 32 * 2^-24 of its distance. Twice that also
// covers the error in the entry time, from which the others are counted.
const ANYRAY_SLACK = 0x1p-18f;

struct AnyraySlabs {
    // The time that the ray takes for one grid step on each axis, times ANYRAY_STEP_GAIN.
    gained_steps: vec3f,
    // When it passes the grid's centre on each axis, and when it ends, counted from its entry into the grid.
    middle: vec3f,
    end: f32,
    // The part of the f32 error that grows with distance, for both ends of an interval together.
    slack: f32,
}

fn anyray_slabs(aim: AnyrayAim, grid: vec3u, t_min: f32, t_max: f32) -> AnyraySlabs {
    let steps = anyray_gained_steps(grid) * aim.slowness;
    let middle = (bitcast<vec3f>(grid) - aim.origin) * aim.slowness;
    let entries = fma(abs(steps), vec3f(-ANYRAY_GRID_REACH / ANYRAY_STEP_GAIN), middle);
    let entry = max(anyray_largest(entries), t_min);
    return AnyraySlabs(steps, middle - entry, t_max - entry, abs(entry) * (2.0 * ANYRAY_SLACK));
}
