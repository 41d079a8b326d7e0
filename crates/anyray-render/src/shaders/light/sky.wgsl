// The sky: one colour, or an equirectangular image that is sampled by brightness on a grid of cells.
//
// With Y up, the image's middle lies along +X, and +Z is a quarter of its width to the right.

// A direction's place in the image, and the sine of its angle from straight up.
fn sky_place(direction: vec3f) -> vec3f {
    let local = vec4f(direction, 0.0) * lighting.to_sky;
    let sine = length(local.xz);
    let across = select(0.0, atan2(local.z, local.x), sine > 0.0);
    return vec3f(0.5 + across / (2.0 * PI), atan2(sine, local.y) / PI, sine);
}

fn sky_texel(texel: vec2i) -> vec3f {
    let size = vec2i(textureDimensions(sky_image));
    return textureLoad(sky_image, vec2i((texel.x + size.x) % size.x, clamp(texel.y, 0, size.y - 1)), 0).rgb;
}

fn sky_radiance(place: vec3f) -> vec3f {
    let point = place.xy * vec2f(textureDimensions(sky_image)) - 0.5;
    let texel = vec2i(floor(point));
    let blend = fract(point);
    let top = mix(sky_texel(texel), sky_texel(texel + vec2i(1, 0)), blend.x);
    return mix(top, mix(sky_texel(texel + vec2i(0, 1)), sky_texel(texel + 1), blend.x), blend.y);
}

fn sky_columns(row: u32) -> u32 {
    return lighting.sky_columns + row * (lighting.sky_cells.x + 1u);
}

// The density of `sample_sky` over directions.
fn sky_density(place: vec3f) -> f32 {
    return density_in_cell(min(vec2u(place.xy * vec2f(lighting.sky_cells)), lighting.sky_cells - 1u), place.z);
}

fn density_in_cell(cell: vec2u, sine: f32) -> f32 {
    let cells = lighting.sky_cells;
    let chance = chance_of(lighting.sky_rows, cell.y) * chance_of(sky_columns(cell.y), cell.x);
    return chance * f32(cells.x * cells.y) / (2.0 * PI * PI * max(sine, 1e-6));
}

struct SkySample {
    direction: vec3f,
    radiance: vec3f,
    density: f32,
}

// It keeps to the cell that was drawn: the way back from the direction could round into a far less likely one.
fn sample_sky(bits: vec2u) -> SkySample {
    let row = draw_from(lighting.sky_rows, lighting.sky_cells.y, bits.y);
    let column = draw_from(sky_columns(row.index), lighting.sky_cells.x, bits.x);
    let cell = vec2u(column.index, row.index);
    let uv = (vec2f(cell) + vec2f(column.remainder, row.remainder)) / vec2f(lighting.sky_cells);
    let place = vec3f(uv, sin(PI * uv.y));
    let local = place.z * on_sphere(0.0, uv.x).xzy + vec3f(0.0, cos(PI * uv.y), 0.0);
    return SkySample(normalize((lighting.to_sky * local).xyz), sky_radiance(place), density_in_cell(cell, place.z));
}
