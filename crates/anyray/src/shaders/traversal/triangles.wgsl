// The watertight test of a ray against a pair of triangles.

// Keeps a triangle whose area underflows from dividing by zero.
const ANYRAY_LEAST_WEIGHT = 0x1p-120f;

// Every vertex goes through the same operations, so triangles that share one see it in the same place.
fn anyray_project(aim: AnyrayAim, vertex: vec3f) -> vec3f {
    let relative = vertex - aim.origin;
    return vec3f(anyray_dot(relative, aim.across), anyray_dot(relative, aim.up), anyray_dot(relative, aim.along));
}

// What the ray's line does at a pair of triangles.
struct AnyrayCrossings {
    first: bool,
    second: bool,
    // Whether it meets the first one's front. The shared edge runs the other way in the second, so if the line crosses
    // both it meets the second one's back.
    first_is_front: bool,
}

// A bit for each anticlockwise edge: the outer ones, then the shared one. Taking one edge at a time keeps this rare path
// from setting the kernel's number of registers.
fn anyray_exact_sides(p0: vec2f, p1: vec2f, p2: vec2f, p3: vec2f, has_second: bool) -> u32 {
    var sides = 0u;
    for (var left = select(0x13u, 0x1fu, has_second); left != 0u; left &= left - 1u) {
        let edge = left & (0u - left);
        let start = select(select(select(p2, p3, edge == 8u), p1, edge == 2u), p0, edge == 1u);
        let end = select(select(select(p0, p3, edge == 4u), p2, edge == 2u), p1, edge == 1u);
        sides |= select(0u, edge, anyray_is_anticlockwise(start, end));
    }
    return sides;
}

fn anyray_cross_pair(p0: vec2f, p1: vec2f, p2: vec2f, p3: vec2f, has_second: bool) -> AnyrayCrossings {
    let e01 = anyray_edge_products(p0, p1);
    let e12 = anyray_edge_products(p1, p2);
    let e23 = anyray_edge_products(p2, p3);
    let e30 = anyray_edge_products(p3, p0);
    let e20 = anyray_edge_products(p2, p0);
    let lefts = vec4f(e01.x, e12.x, e23.x, e30.x);
    let rights = vec4f(e01.y, e12.y, e23.y, e30.y);
    var outer = lefts > rights;
    var shared_edge = e20.x > e20.y;
    var has_first = true;
    if any(lefts == rights) | (e20.x == e20.y) {
        let sides = anyray_exact_sides(p0, p1, p2, p3, has_second);
        outer = (vec4u(sides) & vec4u(1u, 2u, 4u, 8u)) != vec4u();
        shared_edge = (sides & 16u) != 0u;
        // An edge that the ray sees as a point has no sides.
        has_first = any(p0 != p2);
    }
    return AnyrayCrossings(
        has_first & (outer.x == shared_edge) & (outer.y == shared_edge),
        has_first & has_second & (outer.z != shared_edge) & (outer.w != shared_edge),
        !shared_edge,
    );
}

// In a sliver the two products nearly cancel, so the rounding error of the first is put back (Kahan's determinant).
fn anyray_edge_weight(a: vec2f, b: vec2f) -> f32 {
    let product = a.y * b.x;
    return max(abs(fma(a.x, b.y, -product) - fma(a.y, b.x, -product)), ANYRAY_LEAST_WEIGHT);
}

// Where the ray's line crosses a triangle that it is known to cross: (t, weight of b, weight of c).
fn anyray_locate(a: vec3f, b: vec3f, c: vec3f) -> vec3f {
    let weights = vec3f(anyray_edge_weight(b.xy, c.xy), anyray_edge_weight(c.xy, a.xy), anyray_edge_weight(a.xy, b.xy));
    let uv = weights.yz * (1.0 / (weights.x + weights.y + weights.z));
    return vec3f(fma(uv.x, b.z - a.z, fma(uv.y, c.z - a.z, a.z)), uv);
}
