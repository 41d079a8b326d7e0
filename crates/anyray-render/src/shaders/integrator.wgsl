// One step of a path: gathers the light at its hit, and chooses a shadow ray and the next direction.
//
// The sky and emissive triangles are found both by sampling them and by sampling the BSDF, and the two are weighed by
// the power heuristic. Nothing is clamped.

struct Step {
    // Its throughput is zero if the path has ended.
    path: Path,
    // Its radiance is zero if there is nothing to trace.
    shadow: Shadow,
}

// Pair 0 places a sample in its pixel. Then each bounce has one for its direction, one for choices, and three for lights.
const PAIRS_PER_BOUNCE = 5u;
// A path dimmer than this is ended at random, and its survivors are brightened to it. Ending paths sooner
// saves less time than it adds noise.
const ROULETTE_THROUGHPUT = 0.2;
// A ray cone widens by this much of the angle that its sample stands for.
const CONE_GROWTH = 0.1;
// A shadow ray stops this much of its length short: 2 roundings in its direction, and 14 in the ray test.
const SHADOW_MARGIN = 0x1p-20f;

fn power_heuristic(density: f32, other: f32) -> f32 {
    let ratio = min(other / density, 1e18);
    return 1.0 / (1.0 + ratio * ratio);
}

fn transmittance(medium: u32, distance: f32) -> vec3f {
    if !HAS_TRANSMISSION || medium == ABSENT {
        return vec3f(1.0);
    }
    return exp(-load_Material(medium).absorption * distance);
}

// The volume that a ray is in after leaving the surface in `direction`.
fn medium_after(path: Path, surface: Surface, material: Material, direction: vec3f) -> u32 {
    let inward = dot(direction, surface.normal) < 0.0;
    if (material.flags & BOUNDS_VOLUME) == 0u || inward != (dot(path.direction, surface.normal) < 0.0) {
        return path.medium;
    }
    return select(ABSENT, surface.material, inward);
}

// A shading normal lets the BSDF send light to the wrong side of the triangle. Such directions are mirrored in the
// triangle's plane instead of being lost, which would darken bumpy and coarse surfaces.
fn is_on_right_side(b: Bsdf, horizon: vec3f, direction: vec3f) -> bool {
    return !HAS_ATTRIBUTES || (dot(direction, b.basis[2]) > 0.0) == (dot(direction, horizon) > 0.0);
}

fn reach_sky(path: Path) {
    if path.bounce == 0u && frame.transparent != 0u {
        return;
    }
    var radiance = lighting.sky_color;
    if HAS_SKY_IMAGE {
        let place = sky_place(path.direction);
        radiance = sky_radiance(place);
        if path.bounce > 0u {
            radiance *= power_heuristic(path.density, sky_density(place));
        }
    }
    film_add(path.pixel, COLOR_CHANNEL, path.throughput * radiance);
}

fn gather_emission(path: Path, surface: Surface, material: Material, distance: f32) {
    var emitted = material.emission;
    if HAS_EMITTERS && path.bounce > 0u {
        emitted *= power_heuristic(path.density, emitter_density(material, surface.normal, path.direction, distance));
    }
    if (material.flags & UNLIT) != 0u {
        emitted = material.base_color.rgb;
    }
    film_add(path.pixel, COLOR_CHANNEL, path.throughput * emitted);
}

fn record_first_hit(pixel: u32, material: Material, normal: vec3f) {
    if frame.film_channels > COVERAGE_CHANNEL {
        film_add(pixel, COVERAGE_CHANNEL, vec3f(1.0, 0.0, 0.0));
    }
    if frame.film_channels > ALBEDO_CHANNEL {
        film_add(pixel, ALBEDO_CHANNEL, material.base_color.rgb);
        film_add(pixel, NORMAL_CHANNEL, normal + 1.0);
    }
}

fn shadow_ray(path: Path, surface: Surface, material: Material, b: Bsdf, horizon: vec3f, light: LightSample) -> Shadow {
    let punctual = light.density == 0.0;
    var value = vec3f();
    // The BSDF reaches the light by its own direction, and by its mirror image if that gets folded onto it.
    var direction = light.direction;
    for (var image = 0u; image < select(2u, 1u, punctual || !HAS_ATTRIBUTES); image++) {
        if is_on_right_side(b, horizon, direction) == (image == 0u) {
            let scattering = evaluate_bsdf(b, direction);
            value += scattering.value * select(power_heuristic(light.density, scattering.density), 1.0, punctual);
        }
        direction = reflect(direction, horizon);
    }
    let origin = departure(surface, light.direction);
    let radiance = path.throughput * value * light.radiance;
    var shadow = Shadow(origin, LARGEST, light.direction, punctual, radiance, path.pixel);
    if !light.distant {
        let distance = wide_length(light.end - origin);
        shadow.direction = unit_or(light.end - origin, light.direction);
        shadow.t_max = distance * (1.0 - SHADOW_MARGIN);
        shadow.radiance *= transmittance(medium_after(path, surface, material, light.direction), distance);
    }
    return shadow;
}

fn step_path(arriving: Path, hit: Hit) -> Step {
    var next: Step;
    if hit.instance == ABSENT {
        reach_sky(arriving);
        return next;
    }
    var path = arriving;
    let surface = surface_at(hit);
    let distance = wide_length(surface.position - path.origin);
    path.throughput *= transmittance(path.medium, distance);
    path.cone.x += path.cone.y * distance;
    let material = material_at(surface, path.cone.x);
    let front = dot(path.direction, surface.normal) < 0.0;
    let side = select(-1.0, 1.0, front);
    let normal = side * mapped_normal(surface, material.normal);
    if HAS_EMISSION {
        gather_emission(path, surface, material, distance);
    }
    if path.bounce == 0u {
        record_first_hit(path.pixel, material, normal);
    }
    if path.bounce >= frame.bounces || (material.flags & UNLIT) != 0u {
        return next;
    }

    let horizon = side * surface.normal;
    let coat_normal = side * mapped_normal(surface, material.coat_normal);
    let grain = from_tangent_space(surface, vec3f(material.anisotropy_direction, 0.0));
    let b = layer_material(material, Orientation(-path.direction, normal, coat_normal, grain, front));
    let sequence = sequence_of(frame.seed, path.pixel, path.sample);
    let pair = 1u + PAIRS_PER_BOUNCE * path.bounce;
    if HAS_SKY_IMAGE || HAS_EMITTERS || HAS_PUNCTUAL {
        let receiver = Receiver(surface.position, select(horizon, vec3f(), b.glass > 0.0), normal);
        let light = sample_light(receiver, sequence, pair + 2u);
        if is_positive(largest_of(light.radiance)) {
            next.shadow = shadow_ray(path, surface, material, b, horizon, light);
        }
    }

    let choices = random_point(sequence, pair + 1u);
    var direction = sample_bsdf(b, random_point(sequence, pair), choices.y);
    if all(direction == vec3f()) {
        return next;
    }
    let scattering = evaluate_bsdf(b, direction);
    path.throughput *= scattering.value / scattering.density;
    let survival = min(largest_of(path.throughput) / ROULETTE_THROUGHPUT, 1.0);
    if !is_positive(scattering.density) || !is_positive(largest_of(path.throughput)) || choices.x >= survival {
        return next;
    }
    if !is_on_right_side(b, horizon, direction) {
        direction = reflect(direction, horizon);
    }
    path.throughput /= survival;
    path.medium = medium_after(path, surface, material, direction);
    path.origin = departure(surface, direction);
    path.direction = normalize(direction);
    path.density = scattering.density;
    path.cone.y += CONE_GROWTH * inverseSqrt(max(scattering.density, 1.0));
    path.bounce += 1u;
    next.path = path;
    return next;
}
