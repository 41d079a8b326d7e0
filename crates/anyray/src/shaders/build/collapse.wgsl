// Turns the binary tree into wide nodes, all at once: no node waits for its parent.
//
// Each inner node replays the plans from the root down to itself, to learn whether it starts a wide node. Eight
// invocations then take each wide node: they find a child each, share out the slots, and quantise. A wide node does not
// know its own address, which its parent chooses, so it is staged. `places` gets the address of every leaf and wide
// node, and where each wide node is staged; an inner node that starts none has ANYRAY_NONE there.

@group(0) @binding(1) var<storage> boxes: array<Box>;
@group(0) @binding(2) var<storage> inners: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> places: array<Place>;
@group(0) @binding(5) var<storage, read_write> staged: array<vec4u>;
@group(0) @binding(6) var<storage> parents: array<u32>;
// The tiles of this dispatch. Those after them are done.
@group(0) @binding(7) var<uniform> tiles: vec2u;

// For each of the tile's wide nodes: its lane, whether its shares are even, and its block's offset.
var<workgroup> wide_nodes: array<u32, TILE>;
var<workgroup> wide_count: atomic<u32>;
// The records in full blocks and in the others.
var<workgroup> records: array<atomic<u32>, 2>;
// The tile's wide nodes, the addresses of its full and its other blocks, and its first staged node.
var<workgroup> reserved: vec4u;
var<workgroup> centres: array<vec4f, TILE>;
// For each node and round of halving, the children that went to the high side.
var<workgroup> high_sides: array<atomic<u32>, 3u * NODES_AT_ONCE>;

struct Role {
    is_wide: bool,
    // Whether its wide node must share its slots evenly, so that the tree stays within ANYRAY_MAX_DEPTH.
    is_even: bool,
    // How many of that node's slots it fills, and how many levels of nodes may still come under that node.
    slots: u32,
    levels_left: u32,
}

fn pack_role(role: Role) -> u32 {
    return u32(role.is_even) | (role.slots << 1u) | (role.levels_left << 5u);
}

fn unpack_role(word: u32) -> Role {
    return Role(false, (word & 1u) != 0u, (word >> 1u) & 15u, word >> 5u);
}

// The role of a node that was given `slots` of the wide node that `above` is part of.
fn take_role(above: Role, slots: u32, plan: u32) -> Role {
    let levels_left = above.levels_left - 1u;
    let is_wide = slots == 1u;
    return Role(
        is_wide,
        select(above.is_even, height_of(plan) > 3u * levels_left + 1u, is_wide),
        select(slots, min(leaves_of(plan), 8u), is_wide),
        select(above.levels_left, levels_left, is_wide),
    );
}

fn role_of(slot: u32, leaf_slots: u32) -> Role {
    // Climb to the root, or to a node whose role an earlier dispatch found.
    var top = slot;
    var turns = vec2u();
    var length = 0u;
    while top < tiles.y * TILE {
        let parent = parents[top];
        if parent == ANYRAY_NONE {
            break;
        }
        turns = vec2u((turns.x << 1u) | (parent & 1u), (turns.y << 1u) | (turns.x >> 31u));
        top = parent >> 1u;
        length++;
    }
    var node = inner_at(top);
    var role = take_role(Role(false, false, 1u, ANYRAY_MAX_DEPTH), 1u, node.plan);
    if top >= tiles.y * TILE {
        role = unpack_role(places[leaf_slots + top].detail);
    }
    for (; length > 0u; length--) {
        let left = left_share(node.plan, role.slots, role.is_even);
        let goes_right = (turns.x & 1u) != 0u;
        node = inner_at(select(node.left, node.right, goes_right) - leaf_slots);
        role = take_role(role, select(left, role.slots - left, goes_right), node.plan);
        turns = vec2u((turns.x >> 1u) | (turns.y << 31u), turns.y >> 1u);
    }
    return role;
}

// The id of the child that is `index` places from the left, of the `count` children of a wide node.
fn find_child(start: Inner, count: u32, index: u32, is_even: bool, leaf_slots: u32) -> u32 {
    var node = start;
    var slots = count;
    var skip = index;
    loop {
        let left = left_share(node.plan, slots, is_even);
        let goes_right = skip >= left;
        let child = select(node.left, node.right, goes_right);
        slots = select(left, slots - left, goes_right);
        skip -= select(0u, left, goes_right);
        if slots == 1u {
            return child;
        }
        node = inner_at(child - leaf_slots);
    }
    return ANYRAY_NONE;
}

// Gives a child the slot on its own side of each axis, as far as that can be done, by halving the children at the median
// of the longest axis, then of the next. Returns the slot. All lanes must call it.
fn choose_slot(lane: u32, count: u32, centre: vec3f, size: vec3f) -> u32 {
    let node = lane >> 3u;
    let index = lane & 7u;
    centres[lane] = vec4f(centre, 0.0);
    if index < 3u {
        atomicStore(&high_sides[3u * node + index], 0u);
    }
    workgroupBarrier();
    var lower = vec3u();
    for (var other = 0u; other < 8u; other++) {
        let theirs = centres[8u * node + other].xyz;
        lower |= select(vec3u(), vec3u(1u << other), select(theirs < centre, theirs <= centre, other < index));
    }
    let turn = vec3u(u32(size.y > size.x) + u32(size.z > size.x), u32(size.x >= size.y) + u32(size.z > size.y), 0u);
    var slots = (1u << count) - 1u;
    var peers = slots;
    for (var round = 0u; round < 3u; round++) {
        let axis = select(select(2u, 1u, turn.y == round), 0u, turn.x == round);
        let low_slots = slots & vec3u(ANYRAY_LOW_X_SLOTS, ANYRAY_LOW_Y_SLOTS, ANYRAY_LOW_Z_SLOTS)[axis];
        let goes_high = countOneBits(lower[axis] & peers) >= countOneBits(low_slots);
        slots = select(low_slots, slots ^ low_slots, goes_high);
        if goes_high {
            atomicOr(&high_sides[3u * node + round], 1u << index);
        }
        workgroupBarrier();
        let high_side = atomicLoad(&high_sides[3u * node + round]);
        peers &= select(~high_side, high_side, goes_high);
    }
    return firstTrailingBit(slots);
}

// Does the tile's wide node `wide`, if there is one, with the eight lanes that `lane` is among.
fn write_node(span: Span, tile: u32, lane: u32, wide: u32, reserve: vec4u) {
    let index = lane & 7u;
    let exists = wide < reserve.x;
    let entry = select(0u, wide_nodes[wide], exists);
    let slot = tile * TILE + (entry & 0xffu);
    let inner = inner_at(slot);
    let is_full = leaves_of(inner.plan) > 8u;
    let count = select(0u, min(leaves_of(inner.plan), 8u), exists);
    let block = select(reserve.z, reserve.y, is_full) + (entry >> 9u);
    let own = bounds_in(boxes[span.leaf_slots + slot]);
    var child = span.leaf_slots + slot;
    if index < count {
        child = find_child(inner, count, index, (entry & 0x100u) != 0u, span.leaf_slots);
    }
    let bounds = bounds_in(boxes[child]);
    let child_slot = choose_slot(lane, count, centre_of(bounds), own.high - own.low);
    let grid = fit_grid(own);
    if index < count {
        places[child].address = block + child_slot;
        put_codes(lane - index + child_slot, vec4u(quantise(grid, bounds), u32(child >= span.leaf_slots) << child_slot));
    } else {
        put_codes(lane, vec4u());
    }
    workgroupBarrier();
    if exists && index < 4u {
        let row = code_row(lane, (index + 3u) % 4u);
        let nodes = row.x | row.y | row.z | row.w;
        let link = (block << ANYRAY_LINK_SHIFT) | select(count, ANYRAY_LINK_FULL | ((nodes | (nodes >> 16u)) & 0xffu), is_full);
        staged[4u * (reserve.w + wide) + index] = select(row, vec4u(grid, link), index == 0u);
    }
}

@compute @workgroup_size(TILE)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    // The upper levels go first, as their nodes are the most scattered and take the longest.
    let tile = tiles.y - 1u - workgroup_index(id, counts);
    if tile < tiles.x || tile >= tiles.y {
        return;
    }
    let span = span_of(tile);
    let slot = tile * TILE + lane;
    if lane == 0u {
        atomicStore(&wide_count, 0u);
        atomicStore(&records[0], 0u);
        atomicStore(&records[1], 0u);
    }
    workgroupBarrier();
    let inner = inner_at(slot);
    var wide = ANYRAY_NONE;
    if inner.plan != 0u {
        let role = role_of(slot, span.leaf_slots);
        places[span.leaf_slots + slot].detail = pack_role(role);
        if role.is_wide {
            let leaves = leaves_of(inner.plan);
            let offset = atomicAdd(&records[u32(leaves <= 8u)], min(leaves, 8u));
            wide = atomicAdd(&wide_count, 1u);
            wide_nodes[wide] = lane | (u32(role.is_even) << 8u) | (offset << 9u);
        }
        if parents[slot] == ANYRAY_NONE {
            places[span.leaf_slots + slot].address = 0u;
            atomicStore(&counters[counter(span, ROOT_ID)], span.leaf_slots + slot);
        }
    }
    workgroupBarrier();
    if lane == 0u {
        let nodes = atomicLoad(&wide_count);
        let in_full_blocks = atomicLoad(&records[0]);
        // Every tile takes a multiple of eight records, which keeps full blocks aligned.
        let first = atomicAdd(&counters[counter(span, NEXT_RECORD)], (in_full_blocks + atomicLoad(&records[1]) + 7u) & ~7u);
        reserved = vec4u(nodes, first, first + in_full_blocks, atomicAdd(&counters[counter(span, NEXT_STAGED)], nodes));
    }
    let reserve = workgroupUniformLoad(&reserved);
    places[span.leaf_slots + slot].staged = select(reserve.w + wide, ANYRAY_NONE, wide == ANYRAY_NONE);
    for (var first = 0u; first < reserve.x; first += NODES_AT_ONCE) {
        write_node(span, tile, lane, first + (lane >> 3u), reserve);
    }
}
