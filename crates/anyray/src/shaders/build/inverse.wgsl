// Inverting an instance's transform.

// A determinant this far below the terms that make it is mostly rounding error.
const SINGULAR_RATIO = 0x1p-21f;

fn cofactors(a: vec3f, b: vec3f) -> vec3f {
    return fma(a.yzx, b.zxy, -(a.zxy * b.yzx));
}

fn determinant_of(m: mat4x3f) -> f32 {
    return anyray_dot(m[0], cofactors(m[1], m[2]));
}

fn is_invertible(m: mat4x3f) -> bool {
    let terms = dot(abs(m[0]), abs(m[1].yzx * m[2].zxy) + abs(m[1].zxy * m[2].yzx));
    let size = abs(determinant_of(m));
    return size > terms * SINGULAR_RATIO && size > 0x1p-120f && anyray_is_within(vec3f(size), 0x1p120f);
}

// By Cramer's rule, rounded as NVIDIA's driver rounds it, so that hits on instances agree with that to the last bits.
fn invert(m: mat4x3f) -> mat4x3f {
    let adjugate = transpose(mat3x3f(cofactors(m[1], m[2]), cofactors(m[2], m[0]), cofactors(m[0], m[1])));
    let determinant = determinant_of(m);
    let rough = 1.0 / determinant;
    let scale = fma(fma(-determinant, rough, 1.0), rough, rough);
    let offset = -anyray_turn(mat4x3f(adjugate[0], adjugate[1], adjugate[2], vec3f()), m[3]);
    return mat4x3f(adjugate[0] * scale, adjugate[1] * scale, adjugate[2] * scale, offset * scale);
}
