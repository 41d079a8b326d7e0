// Fills the albedo table, by integrating the same lobes that the shade stage uses.
//
// Output: `table`, one texel an invocation, for as many layers as are dispatched.

@group(0) @binding(0) var table: texture_storage_3d<rgba16float, write>;

// Enough stratified samples to leave an error near that of the table's f16.
const SAMPLES = 512u;

@compute @workgroup_size(ALBEDO_SIZE)
fn main(@builtin(global_invocation_id) texel: vec3u) {
    let position = vec2f(texel.xy) / f32(ALBEDO_SIZE - 1u);
    let roughness = position.y;
    let azimuth = f32(texel.z / ANISOTROPY_STEPS) / f32(AZIMUTH_STEPS - 1u);
    let view = on_sphere(max(position.x * position.x, MIN_VIEW_COSINE), 0.5 + 0.25 * azimuth);
    let alpha = ggx_alpha(roughness, f32(texel.z % ANISOTROPY_STEPS) / f32(ANISOTROPY_STEPS - 1u));
    let glass_alpha = ggx_alpha(roughness, 0.0);
    let ior = ior_at(f32(texel.z % IOR_STEPS) / f32(IOR_STEPS - 1u));
    let eta = select(ior, 1.0 / ior, texel.z >= IOR_STEPS);

    var sum = vec4f();
    for (var i = 0u; i < SAMPLES; i++) {
        // A rank-1 lattice, by the golden ratio.
        let u = vec2f((f32(i) + 0.5) / f32(SAMPLES), f32(i * 0x9e3779b9u) * 0x1p-32f);
        let facet = ggx_sample(alpha, view, u);
        let weight = schlick_weight(dot(view, facet));
        let reflected = lit_share_above(alpha, view, reflect(-view, facet));

        let glass_facet = ggx_sample(glass_alpha, view, u);
        let glass = mix(
            lit_share_above(glass_alpha, view, -refract(-view, glass_facet, 1.0 / eta)),
            lit_share_above(glass_alpha, view, reflect(-view, glass_facet)),
            glass_fresnel(vec3f(reflectance_of(ior)), 1.0, eta, dot(view, glass_facet)).x,
        );
        // The sheen lies near the horizon, so the samples crowd there.
        let sheen = 4.0 * PI * u.x * sheen_lobe(roughness, view, on_sphere(u.x * u.x, u.y));
        sum += vec4f(reflected * (1.0 - weight), reflected * weight, glass, sheen);
    }
    textureStore(table, texel, sum / f32(SAMPLES));
}

fn lit_share_above(alpha: vec2f, view: vec3f, light: vec3f) -> f32 {
    return select(0.0, ggx_lit_share(alpha, view, light), light.z > 0.0);
}
