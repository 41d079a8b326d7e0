// Joining a tile of runs into longer ones.

var<workgroup> runs: array<Box, TILE>;

// Given run `tile * TILE + lane` of `level`, writes the longer runs within the tile. All lanes must call it.
fn write_longer_runs(level: u32, tile: u32, lane: u32, run: Box) {
    runs[lane] = run;
    for (var step = 1u; (TILE >> step) > 0u; step++) {
        workgroupBarrier();
        let index = ((tile * TILE) >> step) + lane;
        if lane < (TILE >> step) && index < (spans[0].leaf_slots >> (level + step)) {
            let joined = join_runs(runs[lane << step], runs[(2u * lane + 1u) << (step - 1u)]);
            runs[lane << step] = joined;
            boxes[run_index(level + step, index)] = joined;
        }
    }
}
