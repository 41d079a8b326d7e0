// Trilinear filtering over mip levels that lie anywhere in the atlas.
//
// Wrapping and filtering are done here, on whole texels, so that levels need no borders and every texture keeps its
// own size and wrap modes behind two bindings. sRGB is decoded by the atlas's second view, before filtering.

fn wrap_texel(texel: i32, size: i32, mode: u32) -> i32 {
    if mode == WRAP_REPEAT {
        return select(select(texel, 0, texel >= size), size - 1, texel < 0);
    }
    // Just past an edge, a mirror image and a clamped one are the same.
    return clamp(texel, 0, size - 1);
}

// Brings a coordinate between 0 and 1.
fn wrap_coordinate(u: f32, mode: u32) -> f32 {
    switch mode {
        case WRAP_REPEAT: { return fract(u); }
        case WRAP_MIRROR: { return 1.0 - abs(2.0 * fract(0.5 * u) - 1.0); }
        default: { return saturate(u); }
    }
}

fn load_texel(texture: TextureRecord, level: LevelRecord, texel: vec2i) -> vec4f {
    let size = vec2i(level.size);
    let wrapped = vec2i(wrap_texel(texel.x, size.x, texture.wrap.x), wrap_texel(texel.y, size.y, texture.wrap.y));
    let at = vec2i(level.corner) + wrapped;
    if texture.srgb != 0u {
        return textureLoad(srgb_atlas, at, level.layer, 0);
    }
    return textureLoad(atlas, at, level.layer, 0);
}

fn filter_level(texture: TextureRecord, index: u32, uv: vec2f) -> vec4f {
    let level = load_LevelRecord(texture.levels + index * LevelRecord_ROWS);
    let point = uv * vec2f(level.size) - 0.5;
    let texel = vec2i(floor(point));
    var blend = fract(point);
    if texture.nearest != 0u && index == 0u {
        blend = step(vec2f(0.5), blend);
    }
    let top = mix(load_texel(texture, level, texel), load_texel(texture, level, texel + vec2i(1, 0)), blend.x);
    let bottom = mix(load_texel(texture, level, texel + vec2i(0, 1)), load_texel(texture, level, texel + 1), blend.x);
    return mix(top, bottom, blend.y);
}

// The texture whose record is at `row`, averaged over `footprint` units of length. 0 reads the full image.
fn sample_texture(row: u32, surface: Surface, footprint: f32) -> vec4f {
    let texture = load_TextureRecord(row);
    let second = texture.uv_set != 0u;
    let placed = mat2x2f(texture.matrix.xy, texture.matrix.zw) * select(surface.uvs.xy, surface.uvs.zw, second)
        + texture.offset;
    let uv = vec2f(wrap_coordinate(placed.x, texture.wrap.x), wrap_coordinate(placed.y, texture.wrap.y));
    let texels = footprint * select(surface.uv_rates.x, surface.uv_rates.y, second) * texture.texels_per_unit;
    let level = select(0.0, min(log2(texels), f32(texture.last_level)), is_positive(texels - 1.0));
    var color = filter_level(texture, u32(level), uv);
    if fract(level) > 0.0 {
        color = mix(color, filter_level(texture, u32(level) + 1u, uv), fract(level));
    }
    return color;
}
