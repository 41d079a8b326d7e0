// The usual way to make a mip level: one linear sample of the level before for each texel. It is wrong for odd sizes,
// and rounds at every level. The host declares `source`, `level`, `sample_source`, `write_level` and ENCODE_SRGB.

@group(0) @binding(0) var linear: sampler;

@compute @workgroup_size(16, 8)
fn compute(@builtin(global_invocation_id) at: vec3u) {
    let size = level_size();
    if all(at < size) {
        var texel = sample_source((vec3f(at) + 0.5) / vec3f(size), at.z);
        if ENCODE_SRGB {
            let curve = 1.055 * pow(texel.rgb, vec3(1.0 / 2.4)) - 0.055;
            texel = vec4(select(curve, 12.92 * texel.rgb, texel.rgb <= vec3(0.0031308)), texel.a);
        }
        write_level(at, texel);
    }
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) slice: u32,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) slice: u32) -> Corner {
    let uv = vec2f(vec2(index & 1, index >> 1)) * 2.0;
    return Corner(vec4(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.0, 1.0), uv, slice);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return sample_source(vec3(corner.uv, slice_centre(corner.slice)), corner.slice);
}
