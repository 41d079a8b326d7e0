// Checks that a one-dimensional workgroup is cut into whole subgroups of consecutive invocations, and that ballots,
// scans and shuffles work on them. Writes the subgroup size to results[4] and counts faults in results[5].

@group(0) @binding(0) var<storage, read_write> results: array<atomic<u32>>;

@compute @workgroup_size(256)
fn main(
    @builtin(local_invocation_index) index: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    @builtin(subgroup_size) size: u32,
) {
    let odd_lanes = dot(countOneBits(subgroupBallot((lane & 1u) == 1u)), vec4u(1u));
    let first = subgroupBroadcastFirst(index);
    let before = subgroupExclusiveAdd(2u);
    let mirrored = subgroupShuffle(index, size - 1u - lane);
    let is_right = lane == index % size && odd_lanes == size / 2u && first == index - lane && before == 2u * lane
        && mirrored == first + size - 1u - lane;
    atomicMax(&results[4], size);
    if !is_right {
        atomicAdd(&results[5], 1u);
    }
}
