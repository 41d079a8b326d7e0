// The tallies that keep alpha-test coverage: TALLY_WORDS for each level of each layer.
//
// A texel's rank has two digits, the bin of its alpha and its place in a dither pattern. The source level's bins count
// its passing texels, spread out so that few additions meet.

@group(0) @binding(4) var<uniform> alpha_test: AlphaTest;
@group(0) @binding(5) var<storage, read_write> tallies: array<atomic<u32>>;

// The two digits of the lowest rank that passes.
const DIVIDING_BIN = BINS;
const DIVIDING_PLACE = BINS + 1;
// How many texels of the dividing bin pass.
const TIES_WANTED = BINS + 2;
// The bits of the alpha that is to be moved onto the cutoff.
const PIVOT = BINS + 3;

fn tally_start(step: u32, layer: u32) -> u32 {
    return (layer * alpha_test.levels + step) * TALLY_WORDS;
}
