// What the box and triangle tests need to know of a ray, in the space of the structure being walked.

struct AnyrayAim {
    origin: vec3f,
    // One over the direction, kept finite.
    slowness: vec3f,
    // The slots on the side that the ray comes from, for each axis, starting with the one it runs most nearly along.
    near_slots: vec3u,
    // These rows take a point, relative to the origin, to a plane in which the ray is the point (0, 0).
    across: vec3f,
    up: vec3f,
    // This row takes it to the time at which the ray is level with it, on the axis that the ray runs most nearly along.
    along: vec3f,
}

// Keeps the times at which a ray crosses any grid within f32's range, for all but the shortest directions.
const ANYRAY_MAX_SLOWNESS = 0x1p60f;
// A ray parallel to an axis is tilted by one over that, but within these shares of its length. docs/exactness.md has
// the distances at which it would drift out of a box's padding.
const ANYRAY_TILTS = vec2f(0x1p-56f, 0x1p-40f);

// Takes the components of `v` from `axis` on, cyclically.
fn anyray_from_axis(v: vec3f, axis: u32) -> vec3f {
    return select(select(v, v.yzx, axis == 1u), v.zxy, axis == 2u);
}

// The inverse of anyray_from_axis.
fn anyray_to_axis(v: vec3f, axis: u32) -> vec3f {
    return select(select(v, v.zxy, axis == 1u), v.yzx, axis == 2u);
}

fn anyray_aim(origin: vec3f, direction: vec3f) -> AnyrayAim {
    let size = abs(direction);
    let backward = direction < vec3f();
    let tilts = anyray_largest(size) * ANYRAY_TILTS;
    let slowest = min(max(tilts.x, 1.0 / ANYRAY_MAX_SLOWNESS), tilts.y);
    let unsigned_slowness = 1.0 / max(size, vec3f(slowest));
    let slowness = select(unsigned_slowness, -unsigned_slowness, backward);

    let low_slots = vec3u(ANYRAY_LOW_X_SLOTS, ANYRAY_LOW_Y_SLOTS, ANYRAY_LOW_Z_SLOTS);
    let near = select(low_slots, low_slots ^ vec3u(0xffu), backward);
    let y_leads = size.y > size.x;
    let z_leads = size.z > max(size.x, size.y);
    let z_trails = size.z <= min(size.x, size.y);
    let xy = select(near.xy, near.yx, y_leads);
    let near_slots = select(select(vec3u(xy.x, near.z, xy.y), vec3u(xy, near.z), z_trails), vec3u(near.z, xy), z_leads);

    let axis = select(u32(y_leads), 2u, z_leads);
    let leading = anyray_from_axis(slowness, axis).x;
    let slopes = anyray_from_axis(direction, axis).yz * leading;
    // Flipping one row for a backward ray makes front faces clockwise in the plane either way.
    let flip = select(1.0, -1.0, leading < 0.0);
    let across = anyray_to_axis(vec3f(-slopes.x, 1.0, 0.0), axis);
    let up = anyray_to_axis(vec3f(-slopes.y * flip, 0.0, flip), axis);
    return AnyrayAim(origin, slowness, near_slots, across, up, anyray_to_axis(vec3f(leading, 0.0, 0.0), axis));
}

// Of the slots in the non-empty mask `slots`, the bit of the one that the ray is likely to reach first.
fn anyray_nearest_slot(near_slots: vec3u, slots: u32) -> u32 {
    var left = slots;
    left = select(left, left & near_slots.x, (left & near_slots.x) != 0u);
    left = select(left, left & near_slots.y, (left & near_slots.y) != 0u);
    return select(left, left & near_slots.z, (left & near_slots.z) != 0u);
}
