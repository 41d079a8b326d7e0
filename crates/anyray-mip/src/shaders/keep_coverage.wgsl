// The reduction kernel's way to store when it keeps alpha-test coverage.
//
// COUNT_ALPHAS counts the source's passing texels and each level's bins; COUNT_TIES counts the places in each dividing
// bin; STORE puts every texel on its side of the cutoff. One kernel does all three, so they see the very same alphas.

var<private> passing_in_source = 0u;

fn count_source(alpha: f32) {
    // Halfway between two codes, the test is safe from how exactly a GPU converts them.
    let halfway = 0.5 * (alpha_test.highest_failing + alpha_test.lowest_passing);
    passing_in_source += u32(alpha >= select(halfway, alpha_test.lowest_passing, NUMBER == FLOAT));
}

fn finish_counting(layer: u32, spread: u32) {
    if alpha_test.phase == COUNT_ALPHAS && passing_in_source > 0 {
        atomicAdd(&tallies[tally_start(0, layer) + spread % BINS], passing_in_source);
    }
}

// A texel's place in a 64 by 64 Bayer pattern, which is shifted for each slice of a volume.
fn dither_place(at: vec3u) -> u32 {
    let shifted = at.xy + select(0, at.z, VOLUME) * vec2(23u, 39u);
    var digits = vec2(shifted.x ^ shifted.y, shifted.y) % 64;
    digits = (digits | (digits << vec2(4u))) & vec2(0x30fu);
    digits = (digits | (digits << vec2(2u))) & vec2(0x333u);
    digits = (digits | (digits << vec2(1u))) & vec2(0x555u);
    return reverseBits(digits.x | (digits.y << 1)) >> 20;
}

fn put(level: u32, at: vec3u, texel: vec4f) {
    let tally = tally_start(levels[level].step, select(at.z, 0, VOLUME));
    let bin = min(u32(round(saturate(texel.a) * f32(TOP_BIN))), TOP_BIN);
    if alpha_test.phase == COUNT_ALPHAS {
        // Bin 0, where most of a sparse texture lies, needs no count: it has whatever the others lack.
        if bin > 0 {
            atomicAdd(&tallies[tally + bin], 1u);
        }
        return;
    }
    let dividing_bin = atomicLoad(&tallies[tally + DIVIDING_BIN]);
    if alpha_test.phase == COUNT_TIES {
        if bin == dividing_bin {
            atomicAdd(&tallies[tally + dither_place(at)], 1u);
        }
        return;
    }
    let dividing_place = atomicLoad(&tallies[tally + DIVIDING_PLACE]);
    let passes = bin > dividing_bin || (bin == dividing_bin && dither_place(at) >= dividing_place);

    // Two straight lines that meet at the pivot leave clear and opaque texels as they are.
    let pivot = bitcast<f32>(atomicLoad(&tallies[tally + PIVOT]));
    let cutoff = alpha_test.lowest_passing;
    var alpha = texel.a;
    if alpha > 0.0 && alpha < pivot {
        alpha *= cutoff / pivot;
    } else if alpha >= pivot && alpha < 1.0 {
        alpha = mix(cutoff, 1.0, (alpha - pivot) / (1.0 - pivot));
    }
    alpha = select(min(alpha, alpha_test.highest_failing), max(alpha, cutoff), passes);
    write_texel(level, at, rounded(vec4(texel.rgb, alpha)));
}
