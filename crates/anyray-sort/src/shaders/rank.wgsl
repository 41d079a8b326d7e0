// Finds the stable order of a tile's items by one digit.
//
// Threads form groups of LANES. A group holds consecutive items, LANES of them in each of its ROUNDS rounds, and has a
// counter for each digit. An item's rank in its group is what an atomic add on that counter returns. Barriers order the
// rounds, so only a run (items of one digit, group and round) can come out in the wrong order. GPUs tend to serve
// clashing atomics in lane order, which is the right one. Nothing promises that, so `settle_order` checks every pair of
// neighbours, and sorts the runs if any is wrong.
//
// Call clear_counters, count_digits, place_digits and settle_order in turn, with every thread.

const LANE_BITS = 5u;
const LANES = 1u << LANE_BITS;
// A counter word holds two 16-bit counters: one for a group in the first half of the tile, one in the second.
const COUNTER_ROWS = THREADS / LANES / 2u;

var<workgroup> counters: array<atomic<u32>, COUNTER_ROWS * RADIX>;
// A word for each item of the tile, through which threads exchange items. Also the scan's scratch memory.
var<workgroup> stage: array<u32, TILE>;
var<workgroup> is_disordered: atomic<u32>;

// This thread's items. The high half is the digit. The low half is first the rank in the group, and finally the place in
// the tile of the item that belongs here.
var<private> order: array<u32, ROUNDS>;

// The place in the tile of a thread's item.
fn place_of(thread: u32, round: u32) -> u32 {
    return (thread >> LANE_BITS) * (LANES * ROUNDS) + round * LANES + ((thread % LANES) ^ LANE_FLIPS);
}

fn counter_row(thread: u32) -> u32 {
    return ((thread >> LANE_BITS) % COUNTER_ROWS) * RADIX;
}

fn counter_shift(thread: u32) -> u32 {
    return select(0u, 16u, thread >= THREADS / 2u);
}

fn clear_counters(thread: u32) {
    for (var i = 0u; i < COUNTER_ROWS * RADIX; i += THREADS) {
        atomicStore(&counters[i + thread], 0u);
    }
    if thread == 0u {
        atomicStore(&is_disordered, 0u);
    }
    workgroupBarrier();
}

// `order` holds plain digits on entry. Items from `length` on are padding, and stay where they are.
fn count_digits(thread: u32, length: u32) {
    let row = counter_row(thread);
    let shift = counter_shift(thread);
    for (var round = 0u; round < ROUNDS; round++) {
        let digit = order[round];
        var counted = 0u;
        if place_of(thread, round) < length {
            counted = atomicAdd(&counters[row + digit], 1u << shift);
        }
        order[round] = (digit << 16u) | ((counted >> shift) & 0xffffu);
        workgroupBarrier();
    }
}

// The sum of `value` over the threads below this one, for the first RADIX threads.
fn sum_below(thread: u32, value: vec2u) -> vec2u {
    var sum = value;
    for (var step = 0u; step < DIGIT_BITS / 2u; step++) {
        let at = (step & 1u) * 2u * RADIX + thread;
        if thread < RADIX {
            stage[at] = sum.x;
            stage[at + RADIX] = sum.y;
        }
        workgroupBarrier();
        for (var i = 1u; i < 4u; i++) {
            let back = i << (2u * step);
            if thread < RADIX && thread >= back {
                sum += vec2u(stage[at - back], stage[at + RADIX - back]);
            }
        }
    }
    return sum - value;
}

// Turns each counter into the place of its first item. Thread d < RADIX gets the place where digit d starts, and the
// sum of `extra` over the threads below it, which shares the scan.
fn place_digits(thread: u32, extra: u32) -> vec2u {
    var halves = 0u;
    if thread < RADIX {
        for (var row = 0u; row < COUNTER_ROWS; row++) {
            halves += atomicLoad(&counters[row * RADIX + thread]);
        }
    }
    let starts = sum_below(thread, vec2u((halves & 0xffffu) + (halves >> 16u), extra));
    if thread < RADIX {
        var places = starts.x * 0x10001u + (halves << 16u);
        for (var row = 0u; row < COUNTER_ROWS; row++) {
            places += atomicExchange(&counters[row * RADIX + thread], places);
        }
    }
    workgroupBarrier();
    return starts;
}

// Leaves the final `order`, and `stage` free for other use.
fn settle_order(thread: u32, length: u32) {
    let row = counter_row(thread);
    let shift = counter_shift(thread);
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        let ranked = order[round];
        let sorted_place = ((atomicLoad(&counters[row + (ranked >> 16u)]) >> shift) + ranked) & 0xffffu;
        let is_item = place < length;
        stage[select(place, sorted_place, is_item)] = select((RADIX - 1u) << 16u, ranked & 0xffff0000u, is_item) | place;
    }
    workgroupBarrier();
    var found_disorder = false;
    for (var round = 0u; round < ROUNDS; round++) {
        let place = place_of(thread, round);
        order[round] = stage[place];
        found_disorder |= stage[max(place, 1u) - 1u] > order[round];
    }
    if found_disorder {
        atomicStore(&is_disordered, 1u);
    }
    if workgroupUniformLoad(&is_disordered) != 0u {
        sort_runs(thread);
    }
}

// Moves each word of `stage` past the words of its run that are on its wrong side.
fn sort_runs(thread: u32) {
    for (var round = 0u; round < ROUNDS; round++) {
        let word = order[round];
        var first = place_of(thread, round);
        while first > 0u && (stage[first - 1u] ^ word) < LANES {
            first--;
        }
        var sorted_place = first;
        for (var i = first; i < TILE && (stage[i] ^ word) < LANES; i++) {
            sorted_place += u32(stage[i] < word);
        }
        // The top byte is free, and a move is shorter than LANES.
        order[round] = word | ((sorted_place + LANES - place_of(thread, round)) << 24u);
    }
    workgroupBarrier();
    for (var round = 0u; round < ROUNDS; round++) {
        stage[place_of(thread, round) + (order[round] >> 24u) - LANES] = order[round] & 0xffffffu;
    }
    workgroupBarrier();
    for (var round = 0u; round < ROUNDS; round++) {
        order[round] = stage[place_of(thread, round)];
    }
    workgroupBarrier();
}
