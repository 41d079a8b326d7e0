// What every kernel has.

@group(0) @binding(0) var<uniform> params: Params;

fn divide_up(count: u32, size: u32) -> u32 {
    return count / size + u32(count % size != 0u);
}
