// Adding up a pair of numbers over a workgroup.

var<workgroup> sums: array<vec2f, TILE>;

// All lanes must call it. The sum is right in lane 0.
fn sum_over_tile(lane: u32, value: vec2f) -> vec2f {
    sums[lane] = value;
    for (var lanes = TILE / 4u; lanes > 0u; lanes /= 4u) {
        workgroupBarrier();
        if lane < lanes {
            sums[lane] += sums[lane + lanes] + sums[lane + 2u * lanes] + sums[lane + 3u * lanes];
        }
    }
    return sums[lane];
}
