// The GGX distribution with Smith's height-correlated shadowing, and the Charlie sheen.
//
// Directions are unit vectors that point away from the surface, in a frame whose z is the normal.

// Smoother surfaces are treated as this: a blur of a tenth of a degree, yet 10^4 times a unit vector's rounding.
const MIN_ALPHA = 1e-3;
// Below this the sheen is a line at the horizon, thinner than the albedo table's cells.
const MIN_SHEEN_ROUGHNESS = 0.15;
// The view is kept at least this far above a shading normal's horizon.
const MIN_VIEW_COSINE = 4e-3;

// GGX's widths along the tangent and the bitangent, as KHR_materials_anisotropy defines them.
fn ggx_alpha(roughness: f32, anisotropy: f32) -> vec2f {
    let alpha = roughness * roughness;
    return max(vec2f(mix(alpha, 1.0, anisotropy * anisotropy), alpha), vec2f(MIN_ALPHA));
}

fn ggx_lambda(alpha: vec2f, w: vec3f) -> f32 {
    let stretched = alpha * w.xy;
    return 0.5 * (sqrt(1.0 + dot(stretched, stretched) / (w.z * w.z)) - 1.0);
}

// Of the facets that the view sees, the share that the light sees too.
fn ggx_lit_share(alpha: vec2f, view: vec3f, light: vec3f) -> f32 {
    let masked = 1.0 + ggx_lambda(alpha, view);
    return masked / (masked + ggx_lambda(alpha, light));
}

// The density with which `ggx_sample` picks a facet, divided by the facet's cosine to the view.
fn ggx_density(alpha: vec2f, view: vec3f, facet: vec3f) -> f32 {
    let stretched = vec3f(facet.xy / alpha, facet.z);
    let squared = dot(stretched, stretched);
    return 1.0 / (PI * alpha.x * alpha.y * squared * squared * (1.0 + ggx_lambda(alpha, view)) * view.z);
}

// A facet that the view sees, by Dupuy and Benyoub's spherical caps (2023).
fn ggx_sample(alpha: vec2f, view: vec3f, u: vec2f) -> vec3f {
    let stretched = normalize(vec3f(alpha * view.xy, view.z));
    let facet = stretched + on_sphere(mix(1.0, -stretched.z, u.x), u.y);
    return normalize(vec3f(alpha * facet.xy, max(facet.z, 0.0)));
}

// How far Schlick's Fresnel term has gone from its value head on to its value at grazing.
fn schlick_weight(cosine: f32) -> f32 {
    let x = saturate(1.0 - cosine);
    return x * x * x * x * x;
}

fn reflectance_of(ior: f32) -> f32 {
    let ratio = (ior - 1.0) / (ior + 1.0);
    return ratio * ratio;
}

// The Fresnel term of a boundary whose far side has `eta` times the near side's index.
fn glass_fresnel(f0: vec3f, f90: f32, eta: f32, cosine: f32) -> vec3f {
    let refracted_squared = 1.0 - (1.0 - cosine * cosine) / (eta * eta);
    if refracted_squared <= 0.0 {
        return vec3f(1.0);
    }
    // Schlick's fit holds for the angle on the thinner side.
    return mix(f0, vec3f(f90), schlick_weight(min(cosine, sqrt(refracted_squared))));
}

// The sheen times the light's cosine: Estevez and Kulla's distribution, with Neubelt and Pettineo's visibility.
fn sheen_lobe(roughness: f32, view: vec3f, light: vec3f) -> f32 {
    let bounded = max(roughness, MIN_SHEEN_ROUGHNESS);
    let exponent = 1.0 / (bounded * bounded);
    let facet = normalize(view + light);
    let distribution = (2.0 + exponent) * pow(max(dot(facet.xy, facet.xy), 1e-12), 0.5 * exponent) / (2.0 * PI);
    return distribution * light.z / (4.0 * (light.z + view.z - light.z * view.z));
}
