// Checks that f16 keeps denormals, and that conversions and arithmetic round to nearest.
// Writes results[0..4], which the host compares bit for bit.

@group(0) @binding(0) var<uniform> inputs: vec4f;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;

@compute @workgroup_size(1)
fn main() {
    let denormals = bitcast<vec2h>(bitcast<u32>(inputs.x));
    let one = vec2h(f16(inputs.w * 0.125));
    results[0] = bitcast<u32>(vec2h(inputs.yz));
    results[1] = bitcast<u32>(fma(denormals, vec2h(f16(inputs.w)), vec2h()));
    results[2] = bitcast<u32>(fma(one, one, vec2h(inputs.yz - 1.0)));
    results[3] = bitcast<u32>(max(denormals.yx, vec2h()) - min(denormals, one));
}
