// A refit keeps in `boxes` the union of every aligned run of 2^level leaves. Any node's exact box is then the union of a
// few of those, so no node waits for its children. The boxes' words count dropped and absent primitives.

var<workgroup> runs: array<Box, TILE>;

fn no_run() -> Box {
    return make_box(NO_BOUNDS, vec2u());
}

fn join_runs(a: Box, b: Box) -> Box {
    return make_box(join(bounds_in(a), bounds_in(b)), words_in(a) + words_in(b));
}

fn run_index(level: u32, run: u32) -> u32 {
    let slots = spans[0].leaf_slots;
    return 2u * (slots - (slots >> level)) + run;
}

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
