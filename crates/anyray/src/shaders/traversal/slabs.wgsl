// The part of a node's box test that all tiers share: where the ray crosses the node's grid.
// docs/exactness.md derives the bounds.

// Rounding in the box and triangle tests moves a crossing by less than 32 * 2^-24 of its distance. Twice that also
// covers the error in the entry time, from which the others are counted.
const ANYRAY_SLACK = 0x1p-18f;

struct AnyraySlabs {
    // The time that the ray takes for one grid step on each axis, times ANYRAY_STEP_GAIN.
    gained_steps: vec3f,
    // When it crosses grid plane 0 on each axis, and when it ends, counted from its entry into the grid.
    start: vec3f,
    end: f32,
    // The part of the f32 error that grows with distance.
    slack: f32,
}

fn anyray_slabs(aim: AnyrayAim, origin: vec3u, t_min: f32, t_max: f32) -> AnyraySlabs {
    let steps = anyray_gained_steps(origin) * aim.slowness;
    let start = (bitcast<vec3f>(origin) - aim.origin) * aim.slowness;
    // Half a step before the earlier of planes 0 and 255, so that rounding cannot put it after a hit on that plane.
    let middles = fma(steps, vec3f(127.5 / ANYRAY_STEP_GAIN), start);
    let entries = fma(-abs(steps), vec3f(128.0 / ANYRAY_STEP_GAIN), middles);
    let entry = max(anyray_largest(entries), t_min);
    let slack = abs(entry) * ANYRAY_SLACK;
    return AnyraySlabs(steps, start - entry, t_max - entry + slack, slack);
}

// An axis's row has the low planes of slots 0-3 and 4-7, a byte each, then their high planes.
// Returns it with the planes that the ray meets first in x and y.
fn anyray_facing_planes(row: vec4u, slowness: f32) -> vec4u {
    return select(row, row.zwxy, slowness < 0.0);
}
