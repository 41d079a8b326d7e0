// Rounds a texel to the nearest value that its format holds.
//
// A GPU may round toward zero when it stores, which would turn a field of ones into 0.9995. It keeps an exact value.

// The code that stands for 1 in each channel of a unorm or snorm format.
const TOP_CODE = vec4f((vec4(1u) << (clamp(BITS, vec4(2u), vec4(16u)) - u32(NUMBER == SNORM))) - 1);
// The low bits of an f32's mantissa that a smaller float lacks. Those have five bits of exponent, and f16 a sign.
const SPARE_BITS = select(vec4(13u), vec4(17u, 17, 18, 18), BITS.r == 11);

fn rounded(texel: vec4f) -> vec4f {
    if NUMBER == UNORM || NUMBER == SNORM {
        return round(texel * TOP_CODE) * (1.0 / TOP_CODE);
    }
    if NUMBER == FLOAT && BITS.r < 32 {
        let bits = bitcast<vec4u>(texel);
        let unit = vec4(1u) << SPARE_BITS;
        let nearest_even = (bits + (unit / 2 - 1) + ((bits >> SPARE_BITS) & vec4(1u))) & ~(unit - 1);
        // Adding to a NaN could carry into its sign.
        return bitcast<vec4f>(select(nearest_even, bits, (bits & vec4(0x7fffffffu)) > vec4(0x7f800000u)));
    }
    return texel;
}
