// Chooses the one light that a surface point sends a shadow ray to.
//
// The sky, the emissive triangles and the punctual lights each put up candidates. One is kept with a chance that
// follows its unshadowed light, and stands for all of them.

struct LightSample {
    direction: vec3f,
    // The radiance divided by the density and by the chance of being kept. Zero if there is no light.
    radiance: vec3f,
    // The density with which its kind of light draws this direction; 0 for a punctual light.
    density: f32,
    // Where the shadow ray ends, unless the light is infinitely far.
    end: vec3f,
    distant: bool,
}

struct Reservoir {
    kept: LightSample,
    kept_weight: f32,
    total_weight: f32,
    // A uniform number, stretched back after each choice.
    u: f32,
}

// A point that gathers light.
struct Receiver {
    position: vec3f,
    // The geometric normal on the viewer's side, or zero if light from behind counts too.
    horizon: vec3f,
    normal: vec3f,
}

// Past this many punctual lights, evenly spaced ones stand for the rest.
const MAX_PUNCTUAL_CANDIDATES = 16u;
// Added to a candidate's cosine, because glossy reflections of grazing lights are bright.
const GRAZING_WEIGHT = 0.1;

fn offer(reservoir: ptr<function, Reservoir>, at: Receiver, light: LightSample) {
    let weight = mean_of(light.radiance) * (abs(dot(light.direction, at.normal)) + GRAZING_WEIGHT);
    if !is_positive(weight) || dot(light.direction, at.horizon) < 0.0 {
        return;
    }
    reservoir.total_weight += weight;
    let chance = min(weight / reservoir.total_weight, 1.0);
    if reservoir.u < chance {
        reservoir.kept = light;
        reservoir.kept_weight = weight;
        reservoir.u = min(reservoir.u / chance, ALMOST_ONE);
    } else {
        reservoir.u = min((reservoir.u - chance) / (1.0 - chance), ALMOST_ONE);
    }
}

fn punctual_candidate(at: Receiver, index: u32, weight: f32) -> LightSample {
    let light = load_LightRecord(lighting.punctual + index * LightRecord_ROWS);
    if light.distant != 0u {
        return LightSample(-light.direction, weight * light.intensity, 0.0, vec3f(), true);
    }
    let distance = wide_length(light.position - at.position);
    let direction = (light.position - at.position) / distance;
    // Both fall-offs are those that KHR_lights_punctual recommends.
    let cone = saturate(dot(-direction, light.direction) * light.cone_scale + light.cone_offset);
    let reach = distance * light.inverse_range;
    let window = saturate(1.0 - reach * reach * reach * reach);
    let radiance = weight * cone * cone * window * (light.intensity / distance) / distance;
    return LightSample(direction, radiance, 0.0, light.position, false);
}

// The density over directions with which `emitter_candidate` draws a point of an emissive surface.
fn emitter_density(material: Material, normal: vec3f, direction: vec3f, distance: f32) -> f32 {
    let relative = distance * material.emitter_rate;
    return relative * relative / max(abs(dot(normal, direction)), 1e-12);
}

fn emitter_candidate(at: Receiver, bits: vec2u) -> LightSample {
    let draw = draw_from(lighting.emitter_totals, lighting.emitter_count, bits.x);
    let triangle = tables[lighting.emitters + draw.index];
    let along = fraction_of(bits.y);
    let barycentrics = sqrt(draw.remainder) * vec2f(along, 1.0 - along);
    let surface = surface_at(Hit(triangle.x, triangle.y, triangle.z, barycentrics));
    let material = load_Material(surface.material);
    let distance = wide_length(surface.position - at.position);
    let direction = (surface.position - at.position) / distance;
    let density = emitter_density(material, surface.normal, direction, distance);
    var radiance = material.emission * slot_texel(material, SLOT_EMISSION, surface).rgb / density;
    if HAS_ALPHA {
        radiance *= coverage(material, sharp_base_color(material, surface).a);
    }
    return LightSample(direction, radiance, density, departure(surface, -direction), false);
}

// Uses three pairs of dimensions, from `pair` up.
fn sample_light(at: Receiver, sequence: Sequence, pair: u32) -> LightSample {
    let u = random_point(sequence, pair);
    var reservoir: Reservoir;
    reservoir.u = u.x;
    if HAS_SKY_IMAGE {
        let sky = sample_sky(random_bits(sequence, pair + 1u));
        offer(&reservoir, at, LightSample(sky.direction, sky.radiance / sky.density, sky.density, vec3f(), true));
    }
    if HAS_EMITTERS {
        offer(&reservoir, at, emitter_candidate(at, random_bits(sequence, pair + 2u)));
    }
    let candidates = select(0u, min(lighting.punctual_count, MAX_PUNCTUAL_CANDIDATES), HAS_PUNCTUAL);
    for (var i = 0u; i < candidates; i++) {
        let index = (i * lighting.punctual_count + u32(u.y * f32(lighting.punctual_count))) / candidates;
        offer(&reservoir, at, punctual_candidate(at, index, f32(lighting.punctual_count) / f32(candidates)));
    }
    if reservoir.kept_weight > 0.0 {
        reservoir.kept.radiance *= reservoir.total_weight / reservoir.kept_weight;
    }
    return reservoir.kept;
}
