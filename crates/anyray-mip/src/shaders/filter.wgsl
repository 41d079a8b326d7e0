// The filters: what a texel becomes while levels are made from it, how such values combine, and the way back.
//
// The filtered form is never rounded or normalised, so a deep level is the filter of all the source texels under it.

// Added to alpha as a weight, so that texels that are all transparent still have a mean. Against the least alpha that
// shows in 16 bits, 2^-17, it is 2^-23, the rounding of an f32.
const LEAST_WEIGHT = 0x1p-40f;
// A mean of unit normals that is shorter than 2^-20, a few roundings of their sum, has no direction left.
const LEAST_LENGTH_SQUARED = 0x1p-40f;

fn weigh(value: vec4f, weight: f32) -> vec4f {
    return select(value * weight, value, FILTER == MIN || FILTER == MAX);
}

fn join(a: vec4f, b: vec4f) -> vec4f {
    if FILTER == MIN {
        return min(a, b);
    }
    if FILTER == MAX {
        return max(a, b);
    }
    return a + b;
}

fn to_filtered(texel: vec4f) -> vec4f {
    var value = texel.rgb;
    if DECODE_SRGB {
        value = linear_from_srgb(value);
    }
    if FILTER == ALPHA_WEIGHTED {
        let alpha = max(texel.a, 0.0);
        return vec4(value * (alpha + LEAST_WEIGHT), alpha);
    }
    if FILTER == NORMALS {
        if NUMBER == UNORM {
            value = 2.0 * value - 1.0;
        }
        if BITS.b == 0 {
            value.z = sqrt(max(1.0 - dot(value.xy, value.xy), 0.0));
        }
    }
    return vec4(value, texel.a);
}

fn from_filtered(filtered: vec4f) -> vec4f {
    var value = filtered.rgb;
    if FILTER == ALPHA_WEIGHTED {
        value /= filtered.a + LEAST_WEIGHT;
    }
    if FILTER == NORMALS {
        let length_squared = dot(value, value);
        value = select(vec3(0, 0, 1), value * inverseSqrt(length_squared), length_squared > LEAST_LENGTH_SQUARED);
        if NUMBER == UNORM {
            value = 0.5 * value + 0.5;
        }
    }
    if ENCODE_SRGB {
        value = srgb_from_linear(value);
    }
    return vec4(value, filtered.a);
}

// Three calls of `pow` for each source texel would take longer than reading it. This quartic is the minimax fit to the
// curve at the codes 11 to 255 that passes through (1, 1). It is never more than 0.055 of a code off.
fn linear_from_srgb(x: vec3f) -> vec3f {
    let curve = 0.00107949 + x * (0.02761911 + x * (0.56540949 + x * (0.5157481 - x * 0.10985619)));
    return select(curve, x * (1.0 / 12.92), x <= vec3(0.04045));
}

fn srgb_from_linear(x: vec3f) -> vec3f {
    return select(1.055 * pow(x, vec3(1.0 / 2.4)) - 0.055, 12.92 * x, x <= vec3(0.0031308));
}
