// Merges each group of OTHER_RUNS + 1 sorted runs into one.
//
// A thread takes one key. Its place in the group is its place in its own run, plus the number of keys that go before it in
// each other run. Those binary searches take their steps together, so that their loads overlap.

@group(0) @binding(2) var<storage, read> keys: array<Key>;
@group(0) @binding(3) var<storage, read> values: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys_out: array<Key>;
@group(0) @binding(5) var<storage, read_write> values_out: array<u32>;

// One of the runs that a key is looked up in.
struct Run {
    first: u32,
    length: u32,
    // Whether its keys go before equal ones.
    is_earlier: bool,
}

fn other_run(own_run: u32, other: u32) -> Run {
    let own = own_run % (OTHER_RUNS + 1u);
    let first = min((own_run - own + other + u32(other >= own)) << params.run_shift, key_count());
    return Run(first, min(key_count() - first, 1u << params.run_shift), other < own);
}

// Given that `known` of the run's keys go before `key`, tries `step` more.
fn advance(run: Run, key: Key, known: u32, step: u32) -> u32 {
    let tried = min(known + step, run.length);
    let found = compared_bits(keys[run.first + tried - 1u]);
    return select(known, tried, is_less(found, key) || (run.is_earlier && all(found == key)));
}

// Neighbouring keys land close together in another run. So if the kernel NARROWS, only the first key of each block is
// looked up in whole runs, and the rest between its places and the next block's.
const BLOCK = 32u;
const BOUNDS = (MERGE_THREADS / BLOCK + 1u) * OTHER_RUNS;

var<workgroup> bounds: array<u32, BOUNDS>;

fn find_bounds(thread: u32, first: u32) {
    if thread < BOUNDS {
        let run = other_run(first >> params.run_shift, thread % OTHER_RUNS);
        let at = first + min(thread / OTHER_RUNS * BLOCK, MERGE_THREADS - 1u);
        let key = compared_bits(keys[min(at, key_count() - 1u)]);
        var known = 0u;
        for (var step = 1u << params.run_shift; step > 0u; step >>= 1u) {
            known = advance(run, key, known, step);
        }
        bounds[thread] = known;
    }
    workgroupBarrier();
}

@compute @workgroup_size(MERGE_THREADS)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u) {
    const_assert BOUNDS <= MERGE_THREADS;
    let first = id.x * MERGE_THREADS;
    if first >= key_count() {
        return;
    }
    let own_run = first >> params.run_shift;
    let at = min(first + thread, key_count() - 1u);
    let whole_key = keys[at];
    var value = 0u;
    if HAS_VALUES {
        value = values[at];
    }

    var before: array<u32, OTHER_RUNS>;
    var first_step = 1u << params.run_shift;
    if NARROWS {
        find_bounds(thread, first);
        var widths = 1u;
        for (var other = 0u; other < OTHER_RUNS; other++) {
            before[other] = bounds[thread / BLOCK * OTHER_RUNS + other];
            widths |= bounds[(thread / BLOCK + 1u) * OTHER_RUNS + other] - before[other];
        }
        first_step = 1u << firstLeadingBit(widths);
    }
    let key = compared_bits(whole_key);
    for (var step = first_step; step > 0u; step >>= 1u) {
        for (var other = 0u; other < OTHER_RUNS; other++) {
            before[other] = advance(other_run(own_run, other), key, before[other], step);
        }
    }

    var place = at - ((own_run % (OTHER_RUNS + 1u)) << params.run_shift);
    for (var other = 0u; other < OTHER_RUNS; other++) {
        place += before[other];
    }
    if first + thread < key_count() {
        if WRITES_KEYS {
            keys_out[place] = whole_key;
        }
        if HAS_VALUES {
            values_out[place] = value;
        }
    }
}
