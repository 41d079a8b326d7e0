// Small helpers that every stage shares.

const PI = 3.14159265358979;
const LARGEST = 3.4028234e38;
// The largest f32 below 1.
const ALMOST_ONE = 0.99999994;

fn largest_of(v: vec3f) -> f32 {
    return max(v.x, max(v.y, v.z));
}

fn mean_of(v: vec3f) -> f32 {
    return (v.x + v.y + v.z) / 3.0;
}

// The length of a vector whose square may not fit in an f32.
fn wide_length(v: vec3f) -> f32 {
    let scale = largest_of(abs(v));
    return select(0.0, scale * length(v / scale), scale > 0.0);
}

// `v` at unit length, or `fallback` if it has none.
fn unit_or(v: vec3f, fallback: vec3f) -> vec3f {
    let size = wide_length(v);
    return select(fallback, v / size, size > 0.0);
}

// Columns that complete `normal`, the last of them, to an orthonormal basis (Duff and others, 2017).
fn basis_around(normal: vec3f) -> mat3x3f {
    let side = select(-1.0, 1.0, normal.z >= 0.0);
    let a = -1.0 / (side + normal.z);
    let b = normal.x * normal.y * a;
    let tangent = vec3f(1.0 + side * normal.x * normal.x * a, side * b, -side * normal.x);
    return mat3x3f(tangent, vec3f(b, side + normal.y * normal.y * a, -normal.y), normal);
}

// The unit vector at height `z`, `turns` of the way round the z axis.
fn on_sphere(z: f32, turns: f32) -> vec3f {
    // WGSL promises sin and cos their accuracy only between -π and π.
    let angle = (2.0 * turns - 1.0) * PI;
    return vec3f(sqrt(max(1.0 - z * z, 0.0)) * vec2f(cos(angle), sin(angle)), z);
}

// Whether a value is above zero and finite. It goes by bits, since a compiler may assume that there is no NaN.
fn is_positive(value: f32) -> bool {
    return bitcast<u32>(value) - 1u < 0x7f7fffffu;
}
