// Tests a ray against the eight child boxes of a node, one box at a time in f32.

// When the ray enters the slabs of two slots on one axis, then when it leaves them.
fn anyray_cross_two(codes: u32, step: f32, middle: f32) -> vec4f {
    let at_centre = fma(anyray_box_centres(codes), vec2f(step), vec2f(middle));
    let reach = abs(step) * 0.5;
    return fma(anyray_box_sizes(codes).xyxy, vec4f(-reach, -reach, reach, reach), at_centre.xyxy);
}

// Tests the slots `slot` and `slot + 4`, given their codes on each axis.
fn anyray_test_two(x_codes: u32, y_codes: u32, z_codes: u32, slabs: AnyraySlabs, slot: u32) -> u32 {
    let steps = slabs.gained_steps * (1.0 / ANYRAY_STEP_GAIN);
    let x = anyray_cross_two(x_codes, steps.x, slabs.middle.x);
    let y = anyray_cross_two(y_codes, steps.y, slabs.middle.y);
    let z = anyray_cross_two(z_codes, steps.z, slabs.middle.z);
    let enter = max(max(x.xy, y.xy), max(z.xy, vec2f()));
    let leave = min(min(x.zw, y.zw), min(z.zw, vec2f(slabs.end)));
    let bits = select(vec2u(), vec2u(1u, 16u) << vec2u(slot), enter <= leave + slabs.slack);
    return bits.x | bits.y;
}

// A bit for each slot whose box the ray may touch. It never misses one that holds a hit. Bits above 7 are undefined.
fn anyray_test_boxes(slabs: AnyraySlabs, x: vec4u, y: vec4u, z: vec4u) -> u32 {
    return anyray_test_two(x.x, y.x, z.x, slabs, 0u) | anyray_test_two(x.y, y.y, z.y, slabs, 1u)
        | anyray_test_two(x.z, y.z, z.z, slabs, 2u) | anyray_test_two(x.w, y.w, z.w, slabs, 3u);
}
