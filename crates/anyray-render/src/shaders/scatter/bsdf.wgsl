// Evaluates and samples the lobes of a `Bsdf`. Directions are in the world and point away from the surface.
//
// Invariant: `evaluate_bsdf` gives the density of `sample_bsdf`, over all of the lobes.

struct Scattering {
    // The BSDF times the light's cosine.
    value: vec3f,
    density: f32,
}

// What one facet does with the light.
struct Split {
    reflected: vec3f,
    transmitted: vec3f,
    transmit_chance: f32,
}

fn split_at_facet(b: Bsdf, cosine: f32) -> Split {
    var split = Split(mix(b.f0, b.f90, schlick_weight(cosine)), vec3f(), 0.0);
    if HAS_TRANSMISSION && b.glass > 0.0 {
        let fresnel = glass_fresnel(b.glass_f0, b.glass_f90, b.eta, cosine);
        split.reflected += b.glass * fresnel;
        split.transmitted = b.glass * (1.0 - largest_of(fresnel)) * b.tint;
        split.transmit_chance = mean_of(split.transmitted) / max(mean_of(split.transmitted + split.reflected), 1e-30);
    }
    return split;
}

fn evaluate_facets(b: Bsdf, light: vec3f) -> Scattering {
    let transmits = light.z < 0.0;
    // A thin wall sends its reflection out of the other side.
    var facet = normalize(b.view + vec3f(light.xy, abs(light.z)));
    // The change of variables from facets to directions, times the facet's cosine to the view.
    var jacobian = 0.25;
    if HAS_TRANSMISSION && transmits && b.eta != 1.0 {
        let sum = b.view + b.eta * light;
        facet = normalize(select(-sum, sum, sum.z > 0.0));
        jacobian = b.eta * b.eta * max(-dot(light, facet), 0.0) * max(dot(b.view, facet), 0.0) / dot(sum, sum);
    }
    let split = split_at_facet(b, dot(b.view, facet));
    let density = ggx_density(b.alpha, b.view, facet) * jacobian;
    return Scattering(
        select(split.reflected, split.transmitted, transmits) * density * ggx_lit_share(b.alpha, b.view, light),
        select(1.0 - split.transmit_chance, split.transmit_chance, transmits) * density * b.chances.y,
    );
}

fn evaluate_bsdf(b: Bsdf, direction: vec3f) -> Scattering {
    let light = direction * b.basis;
    var sum: Scattering;
    if HAS_SPECULAR && (light.z > 0.0 || (light.z < 0.0 && b.glass > 0.0)) {
        sum = evaluate_facets(b, light);
    }
    if light.z <= 0.0 {
        return sum;
    }
    sum.value += b.diffuse * light.z / PI;
    sum.density += b.chances.x * light.z / PI;
    if HAS_SHEEN && b.chances.z > 0.0 {
        sum.value += b.sheen * sheen_lobe(b.sheen_roughness, b.view, light);
        sum.density += b.chances.z / (2.0 * PI);
    }
    let coat_light = direction * b.coat_basis;
    if HAS_COAT && coat_light.z > 0.0 {
        let facet = normalize(b.coat_view + coat_light);
        let density = 0.25 * ggx_density(b.coat_alpha, b.coat_view, facet);
        let fresnel = mix(COAT_F0, 1.0, schlick_weight(dot(b.coat_view, facet)));
        sum.value += b.coat * fresnel * density * ggx_lit_share(b.coat_alpha, b.coat_view, coat_light);
        sum.density += b.chances.w * density;
    }
    return sum;
}

// A direction, or zero if the chosen facet sends the light into the surface. `choice` reflects or transmits.
fn sample_bsdf(b: Bsdf, point: vec2f, choice: f32) -> vec3f {
    // The first coordinate picks the lobe and is then stretched back, which keeps each lobe's points stratified.
    var u = point;
    var lobe = 0u;
    if HAS_SPECULAR {
        let ends = vec3f(b.chances.x, b.chances.x + b.chances.y, b.chances.x + b.chances.y + b.chances.z);
        let passed = vec3f(vec3f(u.x) >= ends);
        lobe = u32(dot(passed, vec3f(1.0)));
        let chance = b.chances[lobe];
        if chance <= 0.0 {
            return vec3f();
        }
        u.x = clamp((u.x - dot(passed, b.chances.xyz)) / chance, 0.0, ALMOST_ONE);
    }
    if lobe == 0u {
        return b.basis * on_sphere(sqrt(1.0 - u.x), u.y);
    }
    if HAS_SHEEN && lobe == 2u {
        return b.basis * on_sphere(1.0 - u.x, u.y);
    }
    if HAS_COAT && lobe == 3u {
        let light = reflect(-b.coat_view, ggx_sample(b.coat_alpha, b.coat_view, u));
        let direction = b.coat_basis * light;
        return select(vec3f(), direction, light.z > 0.0 && dot(direction, b.basis[2]) > 0.0);
    }
    let facet = ggx_sample(b.alpha, b.view, u);
    var light = reflect(-b.view, facet);
    var side = 1.0;
    if HAS_TRANSMISSION && choice < split_at_facet(b, dot(b.view, facet)).transmit_chance {
        light = select(refract(-b.view, facet, 1.0 / b.eta), vec3f(light.xy, -light.z), b.eta == 1.0);
        side = -1.0;
    }
    return select(vec3f(), b.basis * light, side * light.z > 0.0);
}
