// Tests a ray against the eight child boxes of a node, one box at a time in f32.

// Boxes grow by this many grid steps. The errors that scale with the node's size come to 0.02 (docs/exactness.md).
const ANYRAY_BOX_PADDING = 1.0 / 32.0;

fn anyray_plane_times(planes: u32, step: f32, start: f32) -> vec4f {
    let bytes = (vec4u(planes) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(0xffu);
    return fma(vec4f(bytes), vec4f(step), vec4f(start));
}

// `near` and `far` have the planes of four slots for each axis.
fn anyray_test_four(near: vec3u, far: vec3u, steps: vec3f, early: vec3f, late: vec3f, end: f32) -> u32 {
    let enter = max(
        max(anyray_plane_times(near.x, steps.x, early.x), anyray_plane_times(near.y, steps.y, early.y)),
        max(anyray_plane_times(near.z, steps.z, early.z), vec4f()),
    );
    let leave = min(
        min(anyray_plane_times(far.x, steps.x, late.x), anyray_plane_times(far.y, steps.y, late.y)),
        min(anyray_plane_times(far.z, steps.z, late.z), vec4f(end)),
    );
    let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u), enter <= leave);
    return bits.x | bits.y | bits.z | bits.w;
}

// A bit for each slot whose box the ray may touch. It never misses one that holds a hit. Bits above 7 are undefined.
fn anyray_test_boxes(slabs: AnyraySlabs, x: vec4u, y: vec4u, z: vec4u) -> u32 {
    let steps = slabs.gained_steps * (1.0 / ANYRAY_STEP_GAIN);
    let margin = fma(abs(steps), vec3f(ANYRAY_BOX_PADDING), vec3f(slabs.slack));
    let early = slabs.start - margin;
    let late = slabs.start + margin;
    let first = anyray_test_four(vec3u(x.x, y.x, z.x), vec3u(x.z, y.z, z.z), steps, early, late, slabs.end);
    let second = anyray_test_four(vec3u(x.y, y.y, z.y), vec3u(x.w, y.w, z.w), steps, early, late, slabs.end);
    return first | (second << 4u);
}
