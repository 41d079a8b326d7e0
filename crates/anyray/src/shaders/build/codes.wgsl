// Turning a code for each slot into a node's rows. Eight neighbouring lanes have one node.

const NODES_AT_ONCE = TILE / 8u;

var<workgroup> codes: array<u32, 4u * TILE>;

// Four 16-bit numbers for the slot that `lane` stands for. A barrier must follow.
fn put_codes(lane: u32, numbers: vec4u) {
    for (var which = 0u; which < 4u; which++) {
        codes[which * TILE + lane] = numbers[which];
    }
}

// One of those numbers from every slot of the lane's node.
fn code_row(lane: u32, which: u32) -> vec4u {
    let at = which * TILE + (lane & ~7u);
    let low = vec4u(codes[at], codes[at + 1u], codes[at + 2u], codes[at + 3u]);
    return low | (vec4u(codes[at + 4u], codes[at + 5u], codes[at + 6u], codes[at + 7u]) << vec4u(16u));
}
