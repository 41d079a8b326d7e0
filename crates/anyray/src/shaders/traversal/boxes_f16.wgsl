// Tests a ray against the eight child boxes of a node, two boxes an instruction in f16.
//
// A number q, masked out of a box's code, is the denormal q * 2^-24, so it needs no conversion. Times are counted from
// the ray's entry into the node and scaled into f16's range. Needs denormals and rounding to nearest.

// Subtracting a positive float's bits from these gives 1 to 1.125 times 2^3, or 2^15, over that float. They set the
// gentlest slope, whose steps f16 must still resolve, and the steepest, which must stay finite.
const ANYRAY_GENTLEST_SLOPE_BITS = 0x7f000000u + (3u << 23u);
const ANYRAY_STEEPEST_SLOPE_BITS = 0x7f000000u + (15u << 23u);

struct AnyrayHalfSlabs {
    slopes: vec3h,
    // The slopes for half-sizes, which count half steps.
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
    let size = bitcast<vec2h>(anyray_size_bytes(codes));
    return AnyrayHalfTimes(fma(size, vec2h(-size_slope), at_centre), fma(size, vec2h(size_slope), at_centre));
}

// Tests the slots `slot` and `slot + 4`, given their codes on each axis. Sets bits `slot` and `slot + 16` for misses.
fn anyray_test_two(x_codes: u32, y_codes: u32, z_codes: u32, slabs: AnyrayHalfSlabs, slot: u32) -> u32 {
    let x = anyray_cross_two(x_codes, slabs.slopes.x, slabs.size_slopes.x, slabs.middle.x);
    let y = anyray_cross_two(y_codes, slabs.slopes.y, slabs.size_slopes.y, slabs.middle.y);
    let z = anyray_cross_two(z_codes, slabs.slopes.z, slabs.size_slopes.z, slabs.middle.z);
    // No chain of three minima or maxima, which NVIDIA's compiler turns into slower scalar instructions.
    let leave = min(min(x.leave, y.leave) + slabs.slack, min(z.leave, vec2h(slabs.end)) + slabs.slack);
    let gap = bitcast<u32>(leave - max(x.enter, y.enter)) | bitcast<u32>(leave - max(z.enter, vec2h()));
    return (gap >> (15u - slot)) & (0x10001u << slot);
}

// A bit for each slot whose box the ray may touch. It never misses one that holds a hit. Bits above 7 are undefined.
fn anyray_test_boxes(slabs: AnyraySlabs, x: vec4u, y: vec4u, z: vec4u) -> u32 {
    let steps = abs(slabs.gained_steps);
    let unit = max(min(min(steps.x, steps.y), steps.z), slabs.slack * (ANYRAY_STEP_GAIN / 2.0));
    let common_scale = bitcast<f32>(ANYRAY_GENTLEST_SLOPE_BITS - bitcast<u32>(unit));
    let caps = bitcast<vec3f>(ANYRAY_STEEPEST_SLOPE_BITS - bitcast<vec3u>(slabs.gained_steps));
    let scales = min(vec3f(common_scale), abs(caps));
    let slopes = slabs.gained_steps * scales;
    let halves = AnyrayHalfSlabs(
        vec3h(slopes),
        vec3h(abs(slopes) * 0.5),
        vec3h(slabs.middle * scales),
        f16(min(slabs.end * common_scale, 2.0)),
        f16(slabs.slack * common_scale),
    );
    let missed = anyray_test_two(x.x, y.x, z.x, halves, 0u) | anyray_test_two(x.y, y.y, z.y, halves, 1u)
        | anyray_test_two(x.z, y.z, z.z, halves, 2u) | anyray_test_two(x.w, y.w, z.w, halves, 3u);
    return ~(missed | (missed >> 12u));
}
