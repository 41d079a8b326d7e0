// Whether a ray stops at a candidate triangle or passes through it.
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

fn stops_ray(hit: Hit, material: Material, kind: u32, ray_hash: u32) -> bool {
    let has_alpha = HAS_ALPHA && (material.flags & (ALPHA_MASK | ALPHA_BLEND)) != 0u;
    // No path can hit a punctual light, so one behind glass would light nothing if its shadow rays did not pass.
    let is_glass = HAS_TRANSMISSION && kind == PUNCTUAL_RAY && material.transmission > 0.0;
    if !has_alpha && !is_glass {
        return true;
    }
    let surface = surface_at(hit);
    let color = sharp_base_color(material, surface);
    var opacity = coverage(material, color.a);
    if is_glass {
        let transmission = material.transmission * slot_texel(material, SLOT_TRANSMISSION, surface).r;
        let metallic = material.metallic * slot_texel(material, SLOT_METALLIC_ROUGHNESS, surface).b;
        opacity *= 1.0 - transmission * (1.0 - metallic) * mean_of(color.rgb);
    }
    let chance = fraction_of(hash(hash(hash(ray_hash + hit.instance) + hit.geometry) + hit.primitive));
    return opacity > select(chance, 0.5, frame.pixel_centres != 0u);
}
