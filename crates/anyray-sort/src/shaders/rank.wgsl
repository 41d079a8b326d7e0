// Finds the stable order of a tile's items by one digit.
//
// Threads form groups of LANES. A group holds consecutive items, LANES of them in each of its ROUNDS rounds, and has a
// counter for each digit. An item's rank in its group is what an atomic add on that counter returns. That is right if
// the group takes its rounds in step, and clashing atomics are served in lane order. GPUs tend to do both, but nothing
// promises it, so `settle_order` checks every pair of neighbours and repairs what it finds.
//
// Call clear_counters, count_digits, place_digits and settle_order in turn, with every thread.

const LANES = 32u;
// A counter word holds two 16-bit counters: one for a group in the first half of the tile, one in the second.
const_assert COUNTER_ROWS == THREADS / LANES / 2u;

// The scan's scratch memory comes first in `stage`, and then the counters.
const FIRST_COUNTER = 4u * RADIX;

// Once the counters are done with, a word for each item of the tile, through which threads exchange items.
var<workgroup> stage: array<atomic<u32>, max(TILE, FIRST_COUNTER + COUNTER_ROWS * RADIX)>;
var<workgroup> is_disordered: atomic<u32>;

// This thread's items. The high half is the digit. The low half is first the rank in the group, and finally the place in
// the tile of the item that belongs here.
var<private> order: array<u32, ROUNDS>;

fn staged(at: u32) -> u32 {
    return atomicLoad(&stage[at]);
}

fn set_staged(at: u32, word: u32) {
    atomicStore(&stage[at], word);
}

// The place in the tile of a thread's item.
fn place_of(thread: u32, round: u32) -> u32 {
    return thread / LANES * (LANES * ROUNDS) + ((thread % LANES) ^ LANE_FLIPS) + round * LANES;
}

fn counter_row(thread: u32) -> u32 {
    return FIRST_COUNTER + thread / LANES % COUNTER_ROWS * RADIX;
}

fn counter_shift(thread: u32) -> u32 {
    return select(0u, 16u, thread >= THREADS / 2u);
}

// Needs `stage` free.
fn clear_counters(thread: u32) {
    if thread < RADIX {
        for (var row = 0u; row < COUNTER_ROWS; row++) {
            set_staged(FIRST_COUNTER + row * RADIX + thread, 0u);
        }
    }
    if thread == 0u {
        atomicStore(&is_disordered, 0u);
    }
    workgroupBarrier();
}

// `order` holds plain digits on entry. Items from `length` on are padding, which the highest digit keeps at the end.
fn count_digits(thread: u32, length: u32) {
    let row = counter_row(thread);
    let shift = counter_shift(thread);
    for (var round = 0u; round < ROUNDS; round++) {
        let digit = select(RADIX - 1u, order[round], place_of(thread, round) < length);
        let counted = atomicAdd(&stage[row + digit], 1u << shift);
        order[round] = (digit << 16u) | ((counted >> shift) & 0xffffu);
        if !IN_STEP || round == ROUNDS - 1u {
            workgroupBarrier();
        }
    }
}

// The sum of `value` over the threads below this one, for the first RADIX threads.
fn sum_below(thread: u32, value: vec2u) -> vec2u {
    var sum = value;
    for (var step = 0u; step < SCAN_STEPS; step++) {
        let at = (step & 1u) * 2u * RADIX + thread;
        if thread < RADIX {
            set_staged(at, sum.x);
            set_staged(at + RADIX, sum.y);
        }
        workgroupBarrier();
        if thread < RADIX {
            let back = 1u << (2u * step);
            sum += sum_before(thread, at, back) + sum_before(thread, at, 2u * back) + sum_before(thread, at, 3u * back);
        }
    }
    return sum - value;
}

fn sum_before(thread: u32, at: u32, back: u32) -> vec2u {
    if thread < back {
        return vec2u();
    }
    return vec2u(staged(at - back), staged(at + RADIX - back));
}

// Turns each counter into the place of its first item. Thread d < RADIX gets the place where digit d starts, and the
// sum of `extra` over the threads below it, which shares the scan.
fn place_digits(thread: u32, extra: u32) -> vec2u {
    var halves = 0u;
    var earlier: array<u32, COUNTER_ROWS>;
    if thread < RADIX {
        for (var row = 0u; row < COUNTER_ROWS; row++) {
            earlier[row] = halves;
            halves += staged(FIRST_COUNTER + row * RADIX + thread);
        }
    }
    let starts = sum_below(thread, vec2u((halves & 0xffffu) + (halves >> 16u), extra));
    if thread < RADIX {
        for (var row = 0u; row < COUNTER_ROWS; row++) {
            set_staged(FIRST_COUNTER + row * RADIX + thread, starts.x * 0x10001u + (halves << 16u) + earlier[row]);
        }
    }
    workgroupBarrier();
    return starts;
}

// Leaves the final `order`, and `stage` free for other use.
fn settle_order(thread: u32) {
    let row = counter_row(thread);
    let shift = counter_shift(thread);
    var sorted_places: array<u32, ROUNDS>;
    for (var round = 0u; round < ROUNDS; round++) {
        let ranked = order[round];
        sorted_places[round] = ((staged(row + (ranked >> 16u)) >> shift) + ranked) & 0xffffu;
    }
    workgroupBarrier();
    for (var round = 0u; round < ROUNDS; round++) {
        set_staged(sorted_places[round], (order[round] & 0xffff0000u) | place_of(thread, round));
    }
    workgroupBarrier();
    var found_disorder = false;
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        order[round] = staged(place);
        found_disorder |= staged(place - u32(round > 0u || place > 0u)) > order[round];
    }
    if found_disorder {
        atomicStore(&is_disordered, 1u);
    }
    if workgroupUniformLoad(&is_disordered) != 0u {
        repair_stage(thread);
        for (var round = 0u; round < ROUNDS; round++) {
            order[round] = staged(place_of(thread, round));
        }
        workgroupBarrier();
    }
}

// Sorts `stage` by swapping neighbours. That takes few sweeps, as items are only out of order within a digit and group.
fn repair_stage(thread: u32) {
    for (var sweep = 1u; workgroupUniformLoad(&is_disordered) == sweep; sweep++) {
        for (var parity = 0u; parity < 2u; parity++) {
            for (var place = 2u * thread + parity; place + 1u < TILE; place += 2u * THREADS) {
                let pair = vec2(staged(place), staged(place + 1u));
                if pair.x > pair.y {
                    set_staged(place, pair.y);
                    set_staged(place + 1u, pair.x);
                    atomicStore(&is_disordered, sweep + 1u);
                }
            }
            workgroupBarrier();
        }
    }
}
