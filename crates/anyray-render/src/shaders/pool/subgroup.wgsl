// Lanes that add to one pixel would queue at the same atomics, so one of them takes the exact sum of all their amounts.

fn pool_amounts(word: u32, own: Amounts) -> Amounts {
    // With at most 128 lanes, sums of 24 bits cannot overflow.
    let is_small = all(((own.middle >> vec3u(24u)) | own.high) == vec3u());
    if !subgroupAll(word == subgroupBroadcastFirst(word) && is_small) {
        return own;
    }
    let lowest = subgroupAdd(own.low & vec3u(0xffffu));
    let next = subgroupAdd(own.low >> vec3u(16u)) + (lowest >> vec3u(16u));
    let middle = subgroupAdd(own.middle) + (next >> vec3u(16u));
    if subgroupExclusiveAdd(1u) != 0u {
        return Amounts();
    }
    return Amounts((next << vec3u(16u)) | (lowest & vec3u(0xffffu)), middle, vec3u());
}
