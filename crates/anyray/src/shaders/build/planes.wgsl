// Choosing where to cut a leaf (Karras and Aila 2013): at the roundest coordinate in its box, where its neighbours are
// cut too and the tree is likely to part them.

// A plane this many steps or less inside a box is not worth a cut.
const LEAST_CUT = 0.25;
// Planes that are multiples of 2 to this power, in steps, are all as round as each other.
const MAX_ROUNDNESS = 8u;

struct Cut {
    axis: u32,
    // In steps from the grid's corner.
    plane: u32,
    // One more than the power of two that the plane is a multiple of, or zero if there is no cut.
    roundness: u32,
}

// `bounds` are in steps from the grid's corner.
fn choose_cut(grid: AnyrayCellGrid, bounds: Bounds) -> Cut {
    let corner = bitcast<vec3u>(vec3i(clamp(grid.corner * grid.per_step, vec3f(-0x1p30f), vec3f(0x1p30f))));
    let ends = vec3f(f32(ANYRAY_LAST_CELL));
    let first = vec3u(clamp(bounds.low + LEAST_CUT, vec3f(), ends));
    let last = vec3u(clamp(bounds.high - LEAST_CUT, vec3f(), ends));
    let bits = firstLeadingBit(((corner + first) ^ (corner + last)) | vec3u(1u));
    let planes = (((corner + last) >> bits) << bits) - corner;
    let roundness = select(vec3u(), min(bits, vec3u(MAX_ROUNDNESS)) + 1u, first < last);
    // The longer side breaks a tie.
    let merits = vec3f(roundness) * 64.0 + select(vec3f(), bounds.high - bounds.low, first < last);
    let axis = select(u32(merits.y > merits.x), 2u, merits.z > max(merits.x, merits.y));
    return Cut(axis, planes[axis], roundness[axis]);
}

fn in_steps(grid: AnyrayCellGrid, point: vec3f) -> vec3f {
    return (point - grid.corner) * grid.per_step;
}
