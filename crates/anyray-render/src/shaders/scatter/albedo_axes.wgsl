// The axes of the albedo table, which says how much of the light each lobe returns.
//
// x is the square root of the view's cosine, and y is the roughness. The channels are:
//   r, g  GGX reflection's weights for the Fresnel term head on and at grazing; layers run through the anisotropy's
//         strength, then through the view's azimuth
//   b     rough glass, reflected and refracted together; layers run through the index, from outside, then from inside
//   a     the sheen, in layer 0

const ANISOTROPY_STEPS = 8u;
const AZIMUTH_STEPS = ALBEDO_LAYERS / ANISOTROPY_STEPS;
const IOR_STEPS = ALBEDO_LAYERS / 2u;
// The table ends at an index of 4, whose reflectance is the square of this.
const LAST_IOR_RATIO = 0.6;
// A volume's index is at least this, since at 1 a refracted direction says nothing about its facet.
const MIN_VOLUME_IOR = 1.002;

fn ior_at(position: f32) -> f32 {
    let ratio = LAST_IOR_RATIO * position * position;
    return max((1.0 + ratio) / (1.0 - ratio), MIN_VOLUME_IOR);
}

fn position_of_ior(ior: f32) -> f32 {
    return sqrt(saturate((ior - 1.0) / (ior + 1.0) / LAST_IOR_RATIO));
}
