// Running sums over a workgroup.

var<workgroup> running: array<u32, TILE>;

// The sum of the lanes before this one, and of all. All lanes must call it.
fn scan_tile(lane: u32, value: u32) -> vec2u {
    var sum = value;
    for (var gap = 1u; gap < TILE; gap *= 2u) {
        running[lane] = sum;
        workgroupBarrier();
        sum += select(0u, running[(lane - gap) % TILE], lane >= gap);
        workgroupBarrier();
    }
    running[lane] = sum;
    workgroupBarrier();
    return vec2u(sum - value, running[TILE - 1u]);
}
