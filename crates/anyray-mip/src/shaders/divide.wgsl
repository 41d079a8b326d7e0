// Finds one digit of the rank that divides a level's passing texels from its failing ones. A workgroup takes one level
// of one layer.
//
// In:  the level's bins, counted in the phase that just ended.
// Out: DIVIDING_BIN, TIES_WANTED and PIVOT after COUNT_ALPHAS; DIVIDING_PLACE after COUNT_TIES. The bins are left zero.

const INVOCATIONS = 64u;
const RUN = BINS / INVOCATIONS;

var<workgroup> run_totals: array<u32, INVOCATIONS>;

// Leaves the sum of each run of bins in `run_totals`.
fn sum_runs(tally: u32, run: u32) {
    var total = 0u;
    for (var bin = run * RUN; bin < (run + 1) * RUN; bin++) {
        total += atomicLoad(&tallies[tally + bin]);
    }
    workgroupBarrier();
    run_totals[run] = total;
    workgroupBarrier();
}

struct Found {
    bin: u32,
    // The texels in higher bins.
    above: u32,
}

// The bin of the texel that has `rank` others above it, or bin 0 if there are not that many.
fn find(tally: u32, rank: u32) -> Found {
    var above = 0u;
    var run = INVOCATIONS - 1;
    for (; run > 0 && above + run_totals[run] <= rank; run--) {
        above += run_totals[run];
    }
    var bin = (run + 1) * RUN - 1;
    for (; bin > 0; bin--) {
        let count = atomicLoad(&tallies[tally + bin]);
        if above + count > rank {
            break;
        }
        above += count;
    }
    return Found(bin, above);
}

fn texels_at(step: u32) -> f32 {
    let size = vec3f(max(alpha_test.source_size >> vec3(step), vec3(1u)));
    return size.x * size.y * size.z;
}

fn divide_alphas(tally: u32, step: u32, passing_in_source: u32) {
    let wanted = u32(round(f32(passing_in_source) / texels_at(0) * texels_at(step)));
    let first_failing = find(tally, wanted);
    var last_passing = TOP_BIN;
    if wanted > 0 {
        last_passing = find(tally, wanted - 1).bin;
    }
    // Any pivot between those two texels would do. The nearest to the cutoff changes alpha least.
    let gap = vec2f(vec2(first_failing.bin, last_passing)) / f32(TOP_BIN);
    let pivot = clamp(alpha_test.lowest_passing, gap.x, gap.y);
    atomicStore(&tallies[tally + DIVIDING_BIN], first_failing.bin);
    atomicStore(&tallies[tally + TIES_WANTED], wanted - first_failing.above);
    atomicStore(&tallies[tally + PIVOT], bitcast<u32>(max(pivot, 0.5 / f32(TOP_BIN))));
}

fn divide_ties(tally: u32) {
    let wanted = atomicLoad(&tallies[tally + TIES_WANTED]);
    let found = find(tally, wanted);
    // Texels that share a place pass or fail together, whichever comes nearer.
    let sharing = atomicLoad(&tallies[tally + found.bin]);
    atomicStore(&tallies[tally + DIVIDING_PLACE], found.bin + u32(2 * (wanted - found.above) <= sharing));
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) workgroup: vec3u, @builtin(local_invocation_index) run: u32) {
    let step = workgroup.x;
    let tally = tally_start(step, workgroup.y);
    if alpha_test.phase != CLEAR {
        // The other workgroups are reading the source's bins.
        if step == 0 {
            return;
        }
        sum_runs(tally_start(0, workgroup.y), run);
        var passing_in_source = 0u;
        for (var other = 0u; other < INVOCATIONS; other++) {
            passing_in_source += run_totals[other];
        }
        sum_runs(tally, run);
        if run == 0 && alpha_test.phase == COUNT_ALPHAS {
            divide_alphas(tally, step, passing_in_source);
        } else if run == 0 {
            divide_ties(tally);
        }
        storageBarrier();
    }
    for (var bin = run; bin < BINS; bin += INVOCATIONS) {
        atomicStore(&tallies[tally + bin], 0u);
    }
}
