// An inner node of the binary tree, with the best way to cut its subtree into the children of a wide node.

struct Inner {
    left: u32,
    right: u32,
    // Zero for a slot that made no node. Otherwise, from the lowest bit: for 3 to 8 slots of a wide node, how many of
    // them the left child should fill, in 3 bits each; the leaves under each child, in 4 bits each; and the height.
    plan: u32,
    // All the leaves under the left child, if the structure can be refitted.
    left_total: u32,
}

// The including stage binds `inners`, which has these as rows, and `parents`, which has for each of them its parent's
// slot times two, plus one for a right child; or ANYRAY_NONE for a root.
fn inner_at(slot: u32) -> Inner {
    let row = inners[slot];
    return Inner(row.x, row.y, row.z, row.w);
}

// Counts of leaves stop here, which is enough to tell whether they all fit in one wide node.
const MANY_LEAVES = 9u;

fn make_plan(shares: u32, left_leaves: u32, right_leaves: u32, height: u32) -> u32 {
    return shares | (left_leaves << 18u) | (right_leaves << 22u) | (height << 26u);
}

// Three binary levels always fit in one wide level, which bounds the wide tree's depth.
const_assert MAX_HEIGHT == 3u * ANYRAY_MAX_DEPTH && MAX_HEIGHT < 64u;

fn height_of(plan: u32) -> u32 {
    return plan >> 26u;
}

fn leaves_of(plan: u32) -> u32 {
    return ((plan >> 18u) & 15u) + ((plan >> 22u) & 15u);
}

// How many of `slots` the left child fills: the cheapest share, or else the most even one.
fn left_share(plan: u32, slots: u32, is_even: bool) -> u32 {
    if slots <= 2u {
        return 1u;
    }
    let even = min(max(slots / 2u, slots - min((plan >> 22u) & 15u, slots)), (plan >> 18u) & 15u);
    return select((plan >> (3u * (slots - 3u))) & 7u, even, is_even);
}
