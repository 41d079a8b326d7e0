// Counts the digits of each tile of `keys`, into that tile's row of `counts`.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;

var<workgroup> histogram: array<atomic<u32>, RADIX>;

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
) {
    let tile = workgroup_index(id, grid);
    let count = key_count();
    if tile >= divide_up(count, TILE) {
        return;
    }
    let first = tile * TILE + thread;
    var held: array<Key, ROUNDS>;
    for (var round = 0u; round < ROUNDS; round++) {
        held[round] = keys[min(first + round * THREADS, count - 1u)];
    }
    if thread < RADIX {
        atomicStore(&histogram[thread], 0u);
    }
    workgroupBarrier();
    let digit = digit_at(params.first_bit);
    for (var round = 0u; round < ROUNDS; round++) {
        if first + round * THREADS < count {
            atomicAdd(&histogram[digit_of(held[round], digit)], 1u);
        }
    }
    workgroupBarrier();
    if thread < RADIX {
        counts[tile * RADIX + thread] = atomicLoad(&histogram[thread]);
    }
}
