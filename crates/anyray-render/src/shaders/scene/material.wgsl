// A material's values at one point: its factors times its textures and the vertex colour.

// One of the material's textures at full size, or white if it has none in that slot.
fn slot_texel(material: Material, slot: u32, surface: Surface) -> vec4f {
    if !HAS_TEXTURES || (material.texture_slots & (1u << slot)) == 0u {
        return vec4f(1.0);
    }
    let earlier = countOneBits(material.texture_slots & ((1u << slot) - 1u));
    return sample_texture(material.textures + earlier * TextureRecord_ROWS, surface, 0.0);
}

// The base colour from the full-size texture, so that cut-outs keep their shape at any distance.
fn sharp_base_color(material: Material, surface: Surface) -> vec4f {
    return saturate(material.base_color * surface.color * slot_texel(material, SLOT_BASE_COLOR, surface));
}

// The chance that the surface is there at all.
fn coverage(material: Material, alpha: f32) -> f32 {
    if (material.flags & ALPHA_MASK) != 0u {
        return f32(alpha >= material.alpha_cutoff);
    }
    return select(1.0, alpha, (material.flags & ALPHA_BLEND) != 0u);
}

fn material_at(surface: Surface, footprint: f32) -> Material {
    var m = load_Material(surface.material);
    m.base_color *= surface.color;
    // A loop keeps one copy of the filtering code in the kernel.
    var row = m.textures;
    for (var slots = select(0u, m.texture_slots, HAS_TEXTURES); slots != 0u; slots &= slots - 1u) {
        let slot = firstTrailingBit(slots);
        // Light sampling has no footprint, and both ways of finding an emitter must see the same radiance.
        let texel = sample_texture(row, surface, select(footprint, 0.0, slot == SLOT_EMISSION));
        // 8 bits have no code for 0, so 128 stands for it: a flat normal map must leave a mirror flat.
        let vector = (texel.xyz * 255.0 - 128.0) / 127.0;
        row += TextureRecord_ROWS;
        switch slot {
            case SLOT_BASE_COLOR: { m.base_color *= texel; }
            case SLOT_METALLIC_ROUGHNESS: {
                m.roughness *= texel.g;
                m.metallic *= texel.b;
            }
            case SLOT_NORMAL: { m.normal *= vector; }
            case SLOT_EMISSION: { m.emission *= texel.rgb; }
            case SLOT_SPECULAR: { m.specular *= texel.a; }
            case SLOT_SPECULAR_COLOR: { m.specular_color *= texel.rgb; }
            case SLOT_TRANSMISSION: { m.transmission *= texel.r; }
            case SLOT_COAT: { m.coat *= texel.r; }
            case SLOT_COAT_ROUGHNESS: { m.coat_roughness *= texel.g; }
            case SLOT_COAT_NORMAL: { m.coat_normal *= vector; }
            case SLOT_SHEEN_COLOR: { m.sheen_color *= texel.rgb; }
            case SLOT_SHEEN_ROUGHNESS: { m.sheen_roughness *= texel.a; }
            case SLOT_ANISOTROPY: {
                let turn = m.anisotropy_direction;
                m.anisotropy_direction = mat2x2f(turn, vec2f(-turn.y, turn.x)) * vector.xy;
                m.anisotropy *= texel.b;
            }
            case SLOT_GLOSSINESS: { m.roughness = mix(1.0, m.roughness, texel.a); }
            default: {}
        }
    }
    m.base_color = saturate(m.base_color);
    return m;
}

// A tangent-space vector in the world. Without a tangent, only its height counts.
fn from_tangent_space(surface: Surface, vector: vec3f) -> vec3f {
    let bitangent = surface.tangent.w * cross(surface.smooth_normal, surface.tangent.xyz);
    return mat3x3f(surface.tangent.xyz, bitangent, surface.smooth_normal) * vector;
}

// The unit shading normal on the surface's front, from a material's tangent-space normal.
fn mapped_normal(surface: Surface, normal: vec3f) -> vec3f {
    if !HAS_TEXTURES {
        return surface.smooth_normal;
    }
    return unit_or(from_tangent_space(surface, normal), surface.smooth_normal);
}
