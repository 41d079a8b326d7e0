// Turns a material into weighted lobes for one view, so that no energy is made or lost.
//
// From the top: a clear coat, a sheen, then a blend of metal, glass and a diffuse base under a specular surface. Each
// layer passes on what it does not reflect. Light that single scattering would lose between rough facets is put back
// by scaling the lobe (Turquin, "Practical multiple scattering compensation for microfacet models", 2019).

struct Bsdf {
    // The tangent, bitangent and normal as columns, and the view in that frame.
    basis: mat3x3f,
    view: vec3f,
    diffuse: vec3f,
    alpha: vec2f,
    // The reflectance of the metal and the opaque dielectric together, head on and at grazing.
    f0: vec3f,
    f90: vec3f,
    // The glass: its weight, its Fresnel term, its colour, and the ratio of indices, which is 1 for a thin wall.
    glass: f32,
    glass_f0: vec3f,
    glass_f90: f32,
    tint: vec3f,
    eta: f32,
    sheen: vec3f,
    sheen_roughness: f32,
    coat: f32,
    coat_alpha: vec2f,
    coat_basis: mat3x3f,
    coat_view: vec3f,
    // The chances of sampling the diffuse, microfacet, sheen and coat lobes. They sum to 1, or to 0 if all is black.
    chances: vec4f,
}

// The directions that orient a material at a point, on the viewer's side.
struct Orientation {
    view: vec3f,
    normal: vec3f,
    coat_normal: vec3f,
    // The direction of the anisotropy, or zero.
    grain: vec3f,
    front: bool,
}

// The reflectance of an index of 1.5.
const COAT_F0 = 0.04;

fn albedo_entry(cosine: f32, roughness: f32, layer: f32) -> vec4f {
    let texel = vec3f(vec2f(sqrt(cosine), roughness) * f32(ALBEDO_SIZE - 1u), layer) + 0.5;
    return textureSampleLevel(albedo_table, linear_sampler, texel / vec3f(vec3u(ALBEDO_SIZE, ALBEDO_SIZE, ALBEDO_LAYERS)), 0.0);
}

fn reflection_weights(view: vec3f, roughness: f32, anisotropy: f32) -> vec2f {
    if !HAS_ANISOTROPY || anisotropy == 0.0 {
        return albedo_entry(view.z, roughness, 0.0).rg;
    }
    let azimuth = atan2(abs(view.y), max(abs(view.x), 1e-12)) * 2.0 / PI * f32(AZIMUTH_STEPS - 1u);
    let layer = floor(azimuth) * f32(ANISOTROPY_STEPS) + anisotropy * f32(ANISOTROPY_STEPS - 1u);
    let next = albedo_entry(view.z, roughness, layer + f32(ANISOTROPY_STEPS));
    return mix(albedo_entry(view.z, roughness, layer).rg, next.rg, fract(azimuth));
}

// The factor that adds further bounces between facets to a reflection. A white one then returns everything.
fn compensation(f0: vec3f, weights: vec2f) -> vec3f {
    return 1.0 + f0 * (1.0 / (weights.x + weights.y) - 1.0);
}

// Tilts a shading normal just enough for the view to be above its horizon.
fn facing(normal: vec3f, view: vec3f) -> vec3f {
    return unit_or(normal + max(MIN_VIEW_COSINE - dot(normal, view), 0.0) * view, view);
}

fn layer_material(m: Material, at: Orientation) -> Bsdf {
    var b: Bsdf;
    b.basis = basis_around(at.normal);
    if !HAS_SPECULAR {
        b.diffuse = m.base_color.rgb;
        b.chances.x = 1.0;
        return b;
    }
    let normal = facing(at.normal, at.view);
    b.basis = basis_around(normal);
    if HAS_ANISOTROPY && m.anisotropy > 0.0 {
        let bitangent = unit_or(cross(normal, at.grain), b.basis[1]);
        b.basis = mat3x3f(cross(bitangent, normal), bitangent, normal);
    }
    b.view = at.view * b.basis;

    // The share of the light that the layers so far let through.
    var through = 1.0;
    if HAS_COAT && m.coat > 0.0 {
        b.coat_basis = basis_around(facing(at.coat_normal, at.view));
        b.coat_view = at.view * b.coat_basis;
        b.coat_alpha = ggx_alpha(m.coat_roughness, 0.0);
        let weights = reflection_weights(b.coat_view, m.coat_roughness, 0.0);
        b.coat = m.coat * compensation(vec3f(COAT_F0), weights).x;
        b.chances.w = b.coat * (COAT_F0 * weights.x + weights.y);
        through = max(1.0 - b.chances.w, 0.0);
    }
    if HAS_SHEEN && largest_of(m.sheen_color) > 0.0 {
        // At grazing angles this sheen would return more than it gets, so there it is scaled down.
        let albedo = albedo_entry(b.view.z, m.sheen_roughness, 0.0).a;
        b.sheen = through * m.sheen_color / max(albedo, 1.0);
        b.sheen_roughness = m.sheen_roughness;
        b.chances.z = mean_of(b.sheen) * albedo;
        through = max(through - largest_of(b.sheen) * albedo, 0.0);
    }

    let color = m.base_color.rgb;
    let transmission = select(0.0, m.transmission, HAS_TRANSMISSION);
    let weights = reflection_weights(b.view, m.roughness, m.anisotropy);
    let dielectric_f0 = min(reflectance_of(m.ior) * m.specular_color, vec3f(1.0)) * m.specular;
    let dielectric_scale = compensation(dielectric_f0, weights);
    let dielectric_albedo = dielectric_scale * (dielectric_f0 * weights.x + m.specular * weights.y);
    let metal = through * m.metallic * compensation(color, weights);
    let opaque = through * (1.0 - m.metallic) * (1.0 - transmission);
    b.alpha = ggx_alpha(m.roughness, select(0.0, m.anisotropy, HAS_ANISOTROPY));
    b.f0 = metal * color + opaque * dielectric_scale * dielectric_f0;
    b.f90 = metal + opaque * dielectric_scale * m.specular;
    b.diffuse = opaque * max(1.0 - largest_of(dielectric_albedo), 0.0) * color;
    b.chances.x = mean_of(b.diffuse);
    b.chances.y = mean_of(b.f0 * weights.x + b.f90 * weights.y);

    if transmission > 0.0 {
        let share = through * (1.0 - m.metallic) * transmission;
        var albedo = weights.x + weights.y;
        b.eta = 1.0;
        if (m.flags & BOUNDS_VOLUME) != 0u {
            let ior = max(m.ior, MIN_VOLUME_IOR);
            let layer = position_of_ior(ior) * f32(IOR_STEPS - 1u) + select(f32(IOR_STEPS), 0.0, at.front);
            b.eta = select(1.0 / ior, ior, at.front);
            albedo = albedo_entry(b.view.z, m.roughness, layer).b;
        }
        b.glass = share / albedo;
        b.glass_f0 = dielectric_f0;
        b.glass_f90 = m.specular;
        b.tint = color;
        b.chances.y += share * mix(mean_of(color), 1.0, mean_of(dielectric_albedo));
    }
    b.chances /= max(dot(b.chances, vec4f(1.0)), 1e-30);
    return b;
}
