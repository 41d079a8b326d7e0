// Makes a launch from a size that only the GPU knows. One that is past the limit runs nothing, as in wgpu.

struct Plan {
    launch: anyray_pipeline_Launch,
    workgroups: vec3u,
}

@group(0) @binding(0) var<storage> words: array<u32>;
@group(0) @binding(1) var<uniform> first_word: u32;
@group(0) @binding(2) var<storage, read_write> plan: Plan;

@compute @workgroup_size(1)
fn main() {
    var size = vec3u(words[first_word], words[first_word + 1u], words[first_word + 2u]);
    if any(size == vec3u()) || size.z > $MAX_INVOCATIONS / size.x / size.y {
        size = vec3u();
    }
    let width = select($WORKGROUP, $SQUARE_SIDE, size.y >= $SQUARE_SIDE);
    let shape = vec2u(width, $WORKGROUP / width);
    let tiles = (size.xy + shape - 1u) / shape;
    let count = tiles.x * tiles.y * size.z;
    let rows = count / $MAX_WORKGROUPS + 1u;
    plan = Plan(anyray_pipeline_Launch(size, firstLeadingBit(width), tiles), vec3u((count + rows - 1u) / rows, rows, 1u));
}
