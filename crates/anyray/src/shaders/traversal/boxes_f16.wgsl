// Tests a ray against the eight child boxes of a node, two boxes an instruction in f16.
//
// A box's centre q, masked out of its code, is the denormal q * 2^-24, so it needs no conversion. Times are counted from
// the ray's entry into the node and scaled into f16's range. Needs denormals and rounding to nearest.

// Subtracting a positive float's bits from these gives 1 to 1.125 times 2^4, or 2^15, over that float. They set the
// gentlest slope, whose steps f16 must still resolve, and the steepest, which must stay finite.
const ANYRAY_GENTLEST_SLOPE_BITS = 0x7f000000u + (select(3u, 4u, ANYRAY_GRID_REACH == 64u) << 23u);
const ANYRAY_STEEPEST_SLOPE_BITS = 0x7f000000u + (15u << 23u);

struct AnyrayHalfSlabs {
    slopes: vec3h,
    // The slopes for half-sizes, whose unit is another.
    size_slopes: vec3h,
    middle: vec3h,
    end: f16,
    slack: f16,
}

struct AnyrayHalfTimes {
    enter: vec2h,
    leave: vec2h,
}

fn anyray_cross_two(codes: u32, slope: f16, size_slope: f16, middle: f16) -> AnyrayHalfTimes {
    let at_centre = fma(bitcast<vec2h>(codes & ANYRAY_CENTRE_BITS), vec2h(slope), vec2h(middle));
    var size = abs(bitcast<vec2h>(codes));
    if TUNE_LINEAR {
        size = bitcast<vec2h>((codes >> 7u) & 0x00ff00ffu);
    }
    return AnyrayHalfTimes(fma(size, vec2h(-size_slope), at_centre), fma(size, vec2h(size_slope), at_centre));
}

// Tests the slots `slot` and `slot + 4`, given their codes on each axis. Sets bits `slot` and `slot + 16` for misses.
fn anyray_test_two(x_codes: u32, y_codes: u32, z_codes: u32, slabs: AnyrayHalfSlabs, slot: u32) -> u32 {
    let x = anyray_cross_two(x_codes, slabs.slopes.x, slabs.size_slopes.x, slabs.middle.x);
    let y = anyray_cross_two(y_codes, slabs.slopes.y, slabs.size_slopes.y, slabs.middle.y);
    let z = anyray_cross_two(z_codes, slabs.slopes.z, slabs.size_slopes.z, slabs.middle.z);
    var enter = max(max(x.enter, y.enter), max(z.enter, vec2h()));
    var leave = min(min(x.leave, y.leave), min(z.leave, vec2h(slabs.end)));
    var gap = (leave - enter) + slabs.slack;
    if TUNE_GATHER == 1u {
        enter = max(max(x.enter, y.enter) - slabs.slack, max(z.enter, vec2h()));
        leave = min(min(x.leave, y.leave) + slabs.slack, min(z.leave, vec2h(slabs.end)) + slabs.slack);
        gap = leave - enter;
    }
    return (bitcast<u32>(gap) >> (15u - slot)) & (0x10001u << slot);
}

// A bit for each slot whose box the ray may touch. It never misses one that holds a hit. Bits above 7 are undefined.
fn anyray_test_boxes(slabs: AnyraySlabs, x: vec4u, y: vec4u, z: vec4u) -> u32 {
    let steps = abs(slabs.gained_steps);
    let unit = max(min(min(steps.x, steps.y), steps.z), slabs.slack * (ANYRAY_STEP_GAIN / 2.0));
    let common_scale = bitcast<f32>(ANYRAY_GENTLEST_SLOPE_BITS - bitcast<u32>(unit));
    let caps = ANYRAY_STEEPEST_SLOPE_BITS - (bitcast<vec3u>(slabs.gained_steps) & vec3u(0x7fffffffu));
    let scales = bitcast<vec3f>(min(vec3u(bitcast<u32>(common_scale)), caps));
    let slopes = vec3h(slabs.gained_steps * scales);
    let halves = AnyrayHalfSlabs(
        slopes,
        abs(slopes) * f16(select(1.0 / (ANYRAY_STEP_GAIN * ANYRAY_SIZE_UNIT), 0.5, TUNE_LINEAR)),
        vec3h(slabs.middle * scales),
        f16(min(slabs.end * common_scale, 2.0)),
        f16(slabs.slack * common_scale),
    );
    let missed = anyray_test_two(x.x, y.x, z.x, halves, 0u) | anyray_test_two(x.y, y.y, z.y, halves, 1u)
        | anyray_test_two(x.z, y.z, z.z, halves, 2u) | anyray_test_two(x.w, y.w, z.w, halves, 3u);
    return ~(missed | (missed >> 12u));
}
