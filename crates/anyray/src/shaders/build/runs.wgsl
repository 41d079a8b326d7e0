// A refit keeps in `boxes` the union of every aligned run of 2^level leaves. Any node's exact box is then the union of a
// few of those, so no node waits for its children. The boxes' words count dropped and absent primitives.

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
