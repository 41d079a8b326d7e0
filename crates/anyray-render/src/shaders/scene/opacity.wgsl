// Which of a ray's three colour channels pass through a candidate triangle.
//
// The verdict depends only on the ray and the triangle, so the order of the candidates does not matter, nor does
// meeting one twice.

const SCATTERED_RAY = 0u;
const CAMERA_RAY = 1u;
// A shadow ray to a light of no size.
const PUNCTUAL_RAY = 2u;

fn hash_ray(origin: vec3f, direction: vec3f) -> u32 {
    let bits = bitcast<vec3u>(origin) ^ (bitcast<vec3u>(direction) * 0x9e3779b9u);
    return hash(hash(hash(bits.x) + bits.y) + bits.z);
}

// A hull is closed, single-sided and faces inward, as a cartoon's outline or a room does. From outside it the camera
// sees in, and all that it saw there would be black if light did not get in too.
fn is_hull_seen_from_outside(hit: Hit) -> bool {
    let instance = instance_of(hit);
    let corners = geometry_of(instance, hit).hull;
    let eye = vec4f(vec4f(0.0, 0.0, 0.0, 1.0) * frame.camera_to_world, 1.0) * instance.to_object;
    return corners != ABSENT && any((eye < vec3_at(corners)) | (eye > vec3_at(corners + 3u)));
}

// What goes straight through a surface. A volume takes its share at the way in, over the thickness that it states.
fn clearness(hit: Hit, surface: Surface, m: Material, color: vec3f, direction: vec3f) -> vec3f {
    let transmission = m.transmission * slot_texel(m, SLOT_TRANSMISSION, surface).r;
    let metallic = m.metallic * slot_texel(m, SLOT_METALLIC_ROUGHNESS, surface).b;
    let cosine = dot(direction, surface.normal);
    let fresnel = m.specular * mix(reflectance_of(m.ior), 1.0, schlick_weight(abs(cosine)));
    let depth = select(0.0, m.thickness * abs(instance_of(hit).scale), cosine < 0.0);
    return transmission * (1.0 - metallic) * (1.0 - fresnel) * color * exp(-m.absorption * depth);
}

fn passing_channels(hit: Hit, front: bool, kind: u32, origin: vec3f, direction: vec3f) -> vec3<bool> {
    let material = load_Material(material_of(geometry_of(instance_of(hit), hit), hit));
    if kind == CAMERA_RAY && !front && (material.flags & HIDES_BACK) != 0u {
        return vec3(true);
    }
    if HAS_HULLS && kind != CAMERA_RAY && is_hull_seen_from_outside(hit) {
        return vec3(true);
    }
    let has_alpha = HAS_ALPHA && (material.flags & (ALPHA_MASK | ALPHA_BLEND)) != 0u;
    // No path can hit a punctual light, so one behind glass would light nothing if its shadow rays did not pass.
    let is_glass = HAS_TRANSMISSION && kind == PUNCTUAL_RAY && material.transmission > 0.0;
    if !has_alpha && !is_glass {
        return vec3(false);
    }
    let surface = surface_at(hit);
    let color = sharp_base_color(material, surface);
    var opacity = vec3f(coverage(material, color.a));
    if is_glass {
        opacity *= 1.0 - clearness(hit, surface, material, color.rgb, direction);
    }
    let chance = fraction_of(hash(hash(hash(hash_ray(origin, direction) + hit.instance) + hit.geometry) + hit.primitive));
    return opacity <= vec3f(select(chance, 0.5, frame.pixel_centres != 0u));
}
