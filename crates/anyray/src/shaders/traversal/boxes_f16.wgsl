// Tests a ray against the eight child boxes of a node, two boxes an instruction in f16.
//
// A plane's byte q, read as an f16, is the denormal q * 2^-24, so it needs no conversion. Times are counted from the
// ray's entry into the node and scaled into f16's range. Needs denormals and rounding to nearest.

// Boxes grow by this many grid steps: 1/8 each for rounding the slope, the offset and an unfused product, 0.07 for an
// axis whose slope is capped, and 0.02 for f32 errors (docs/exactness.md).
const ANYRAY_BOX_PADDING = 0.48;

// Subtracting a positive float's bits from these gives 1 to 1.125 times 2^3, or 2^15, over that float. They set the
// gentlest slope, whose steps f16 must still resolve, and the steepest, which must stay finite.
const ANYRAY_GENTLEST_SLOPE_BITS = 0x7f000000u + (3u << 23u);
const ANYRAY_STEEPEST_SLOPE_BITS = 0x7f000000u + (15u << 23u);

struct AnyrayHalfSlabs {
    slopes: vec3h,
    early: vec3h,
    late: vec3h,
    end: f16,
}

fn anyray_plane_times(planes: u32, slope: f16, start: f16) -> vec2h {
    return fma(bitcast<vec2h>(planes & 0x00ff00ffu), vec2h(slope), vec2h(start));
}

// Tests the slots in bytes 0 and 2 of each word. Returns the times at which the ray enters and leaves their boxes.
fn anyray_test_two(near: vec3u, far: vec3u, slabs: AnyrayHalfSlabs, slot: u32) -> u32 {
    let slopes = slabs.slopes;
    let enter = max(
        max(anyray_plane_times(near.x, slopes.x, slabs.early.x), anyray_plane_times(near.y, slopes.y, slabs.early.y)),
        max(anyray_plane_times(near.z, slopes.z, slabs.early.z), vec2h()),
    );
    let leave = min(
        min(anyray_plane_times(far.x, slopes.x, slabs.late.x), anyray_plane_times(far.y, slopes.y, slabs.late.y)),
        min(anyray_plane_times(far.z, slopes.z, slabs.late.z), vec2h(slabs.end)),
    );
    if TUNE_GATHER == 1u {
        return bitcast<u32>(step(enter, leave));
    }
    return (bitcast<u32>(leave - enter) >> (15u - slot)) & (0x10001u << slot);
}

// A bit for each slot whose box the ray may touch. It never misses one that holds a hit. Bits above 7 are undefined.
fn anyray_test_boxes(slabs: AnyraySlabs, x: vec4u, y: vec4u, z: vec4u) -> u32 {
    let steps = abs(slabs.gained_steps);
    let unit = max(min(min(steps.x, steps.y), steps.z), slabs.slack * ANYRAY_STEP_GAIN);
    let common_scale = ANYRAY_GENTLEST_SLOPE_BITS - bitcast<u32>(unit);
    let scales = bitcast<vec3f>(min(vec3u(common_scale), ANYRAY_STEEPEST_SLOPE_BITS - bitcast<vec3u>(steps)));
    let margin = fma(steps, vec3f(ANYRAY_BOX_PADDING / ANYRAY_STEP_GAIN), vec3f(slabs.slack));
    let start = slabs.start * scales;
    let halves = AnyrayHalfSlabs(
        vec3h(slabs.gained_steps * scales),
        vec3h(fma(-margin, scales, start)),
        vec3h(fma(margin, scales, start)),
        f16(min(slabs.end * bitcast<f32>(common_scale), 2.0)),
    );
    let near = array(vec3u(x.x, y.x, z.x), vec3u(x.y, y.y, z.y));
    let far = array(vec3u(x.z, y.z, z.z), vec3u(x.w, y.w, z.w));
    let odd = vec3u(8u);
    let a = anyray_test_two(near[0], far[0], halves, 0u);
    let b = anyray_test_two(near[0] >> odd, far[0] >> odd, halves, 1u);
    let c = anyray_test_two(near[1], far[1], halves, 4u);
    let d = anyray_test_two(near[1] >> odd, far[1] >> odd, halves, 5u);
    if TUNE_GATHER == 1u {
        let sums = fma(bitcast<vec2h>(d), vec2h(32.0, 128.0), fma(bitcast<vec2h>(c), vec2h(16.0, 64.0),
            fma(bitcast<vec2h>(b), vec2h(2.0, 8.0), fma(bitcast<vec2h>(a), vec2h(1.0, 4.0), vec2h(512.0)))));
        return bitcast<u32>(sums + sums.yx);
    }
    let missed = a | b | c | d;
    return ~(missed | (missed >> 14u));
}
