// Inverting an instance's transform.

// A determinant this far below the terms that make it is mostly rounding error.
const SINGULAR_RATIO = 0x1p-21f;

fn adjugate(m: mat4x3f) -> mat3x3f {
    return transpose(mat3x3f(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])));
}

fn determinant_of(m: mat4x3f) -> f32 {
    return dot(m[0], cross(m[1], m[2]));
}

fn is_invertible(m: mat4x3f) -> bool {
    let terms = dot(abs(m[0]), abs(m[1].yzx * m[2].zxy) + abs(m[1].zxy * m[2].yzx));
    let size = abs(determinant_of(m));
    return size > terms * SINGULAR_RATIO && size > 0x1p-120f && anyray_is_within(vec3f(size), 0x1p120f);
}

// The inverse of the 3x3 part, beside the translation as it is.
fn invert(m: mat4x3f) -> mat4x3f {
    let inverse = adjugate(m) * (1.0 / determinant_of(m));
    return mat4x3f(inverse[0], inverse[1], inverse[2], m[3]);
}
