// Builds one level of the binary tree by locally-ordered clustering (PLOC; Meister and Bittner 2018), a tile at a time.
//
// Invocation i keeps the tile's i-th cluster. In every round, clusters that are each other's nearest within RADIUS places
// merge and the rest close ranks, until few enough are left to go on to the next level; the last level leaves the root.
// Each merge also fills in the table of Ylitie, Karras and Laine 2017, so that the collapse to wide nodes has the least
// total area. Unlike theirs, this table fills every slot, and a leaf holds one primitive or pair.

@group(0) @binding(1) var<uniform> tiles: vec2u;
@group(0) @binding(2) var<storage, read_write> boxes: array<Box>;
@group(0) @binding(3) var<storage, read_write> inners: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> parents: array<u32>;
@group(0) @binding(5) var<storage, read_write> survivors: array<Survivor>;

struct Cluster {
    bounds: Bounds,
    // Entry i is the least area of wide nodes with which the subtree fills i + 1 slots of its parent.
    costs: array<f32, 7>,
    // From the lowest bit: its slot in the tile, whether it was made in this tile, its leaves, and its height.
    tag: u32,
}

// A cluster between levels: its box holds its id, or ANYRAY_NONE for an empty slot.
struct Survivor {
    box: Box,
    costs: array<vec4u, 2>,
}

const MADE_HERE = TILE;
const LEAVES_SHIFT = 9u;
const HEIGHT_SHIFT = 13u;
// The cost of filling more slots than there are leaves. Twice this is still finite.
const IMPOSSIBLE = 0x1p126f;
const MAX_COST = 0x1p120f;
// After this many rounds, neighbours merge whatever their distance, which bounds the time on a chain of ever larger gaps.
const MAX_FREE_ROUNDS = 48u;
// An offer is the area that two clusters would have. Its low bits are twice the gap, plus one for a neighbour that is ahead.
const OFFER_MASK = (4u << firstLeadingBit(RADIUS)) - 1u;

var<workgroup> lows: array<vec4f, TILE>;
var<workgroup> highs: array<vec2f, TILE>;
var<workgroup> first_costs: array<vec4u, TILE>;
var<workgroup> last_costs: array<vec4u, TILE>;
var<workgroup> choices: array<u32, TILE>;
var<workgroup> tallest: atomic<u32>;
var<workgroup> remaining: u32;

fn pack_costs(cluster: Cluster) -> array<vec4u, 2> {
    let c = cluster.costs;
    return array(bitcast<vec4u>(vec4f(c[0], c[1], c[2], c[3])), vec4u(bitcast<vec3u>(vec3f(c[4], c[5], c[6])), cluster.tag));
}

fn unpack_cluster(bounds: Bounds, first: vec4u, last: vec4u) -> Cluster {
    let a = bitcast<vec4f>(first);
    let b = bitcast<vec3f>(last.xyz);
    return Cluster(bounds, array(a.x, a.y, a.z, a.w, b.x, b.y, b.z), last.w);
}

fn bounds_at(place: u32) -> Bounds {
    let low = lows[place];
    return Bounds(low.xyz, vec3f(low.w, highs[place]));
}

fn cluster_at(place: u32) -> Cluster {
    return unpack_cluster(bounds_at(place), first_costs[place], last_costs[place]);
}

fn put_cluster(place: u32, cluster: Cluster) {
    lows[place] = vec4f(cluster.bounds.low, cluster.bounds.high.x);
    highs[place] = cluster.bounds.high.yz;
    first_costs[place] = pack_costs(cluster)[0];
    last_costs[place] = pack_costs(cluster)[1];
}

// The cluster that a slot starts with, whose tag is ANYRAY_NONE if there is none.
fn load_cluster(span: Span, slot: u32) -> Cluster {
    if slot < span.leaf_slots {
        let leaf = boxes[slot];
        let tag = select((slot % TILE) | (1u << LEAVES_SHIFT), ANYRAY_NONE, leaf.low.w == ANYRAY_NONE);
        return Cluster(bounds_in(leaf), array(0.0, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE), tag);
    }
    let survivor = survivors[slot - span.leaf_slots];
    var cluster = unpack_cluster(bounds_in(survivor.box), survivor.costs[0], survivor.costs[1]);
    let is_empty = slot - span.first_tile * TILE >= span.count || survivor.box.low.w == ANYRAY_NONE;
    cluster.tag = select((cluster.tag & ~(2u * TILE - 1u)) | (slot % TILE), ANYRAY_NONE, is_empty);
    return cluster;
}

fn id_of(span: Span, tile: u32, tag: u32) -> u32 {
    let slot = tile * TILE + tag % TILE;
    if (tag & MADE_HERE) != 0u {
        return span.leaf_slots + slot;
    }
    if slot < span.leaf_slots {
        return slot;
    }
    return survivors[slot - span.leaf_slots].box.low.w;
}

// A place that is out of range has wrapped round, or is past `count`.
fn offer_of(own: Bounds, other: u32, count: u32, rank: u32) -> u32 {
    let area = bitcast<u32>(half_area(join(own, bounds_at(min(other, TILE - 1u))))) & (0x7fffffffu - OFFER_MASK);
    return select(ANYRAY_NONE, area | rank, other < count);
}

// Both ends of a pair rank it alike, so the closest pair of all is mutual. Ties favour place ^ 1, so that a run of equal
// boxes halves in each round.
fn nearest_to(place: u32, own: Bounds, count: u32) -> u32 {
    let is_odd = place & 1u;
    var best = min(offer_of(own, place - 1u, count, 2u - 2u * is_odd), offer_of(own, place + 1u, count, 2u * is_odd + 1u));
    for (var gap = 2u; gap <= RADIUS; gap++) {
        best = min(best, min(offer_of(own, place - gap, count, 2u * gap), offer_of(own, place + gap, count, 2u * gap + 1u)));
    }
    let gap = max((best & OFFER_MASK) >> 1u, 1u);
    return select(place - gap, place + gap, (best & 1u) != 0u);
}

// Makes the inner node at `slot` of the tile.
fn merge(span: Span, tile: u32, slot: u32, left: Cluster, right: Cluster) -> Cluster {
    var costs: array<f32, 8>;
    var left_costs = left.costs;
    var right_costs = right.costs;
    var shares = 0u;
    for (var slots = 2u; slots <= 8u; slots++) {
        // The share rides in the cost's lowest bits, so one minimum finds both.
        var best = ANYRAY_NONE;
        for (var share = 1u; share < 8u; share++) {
            if share < slots {
                best = min(best, (bitcast<u32>(left_costs[share - 1u] + right_costs[slots - share - 1u]) & ~7u) | share);
            }
        }
        costs[slots - 1u] = min(bitcast<f32>(best), IMPOSSIBLE);
        shares |= select((best & 7u) << (3u * (slots - 3u)), 0u, slots == 2u);
    }

    let bounds = join(left.bounds, right.bounds);
    let leaves = (vec2u(left.tag, right.tag) >> vec2u(LEAVES_SHIFT)) & vec2u(15u);
    let height = (max(left.tag, right.tag) >> HEIGHT_SHIFT) + 1u;
    let children = vec2u(id_of(span, tile, left.tag), id_of(span, tile, right.tag));
    let node = tile * TILE + slot;
    var totals = vec2u(1u);
    for (var side = 0u; side < 2u; side++) {
        if children[side] >= span.leaf_slots {
            parents[children[side] - span.leaf_slots] = 2u * node + side;
            if COUNTS_LEAVES {
                totals[side] = boxes[children[side]].low.w;
            }
        }
    }
    inners[node] = vec4u(children, make_plan(shares, leaves.x, leaves.y, height), totals.x);
    boxes[span.leaf_slots + node] = make_box(bounds, vec2u(totals.x + totals.y, 0u));

    let cost = min(half_area(bounds) + select(0.0, costs[7], leaves.x + leaves.y >= 8u), MAX_COST);
    let tag = slot | MADE_HERE | (min(leaves.x + leaves.y, MANY_LEAVES) << LEAVES_SHIFT) | (height << HEIGHT_SHIFT);
    return Cluster(bounds, array(cost, costs[1], costs[2], costs[3], costs[4], costs[5], costs[6]), tag);
}

// Marks the root. A job with one leaf or none gets a root above it, in the tile's first slot.
fn finish_job(span: Span, tile: u32, count: u32) {
    let root = cluster_at(0u);
    var id = ANYRAY_NONE;
    if count == 1u {
        id = id_of(span, tile, root.tag);
    }
    if count == 0u || id < span.leaf_slots {
        inners[tile * TILE] = vec4u(id, ANYRAY_NONE, make_plan(0u, count, 0u, 1u), count);
        id = span.leaf_slots + tile * TILE;
        let corners = array(select(vec3f(), root.bounds.low, count == 1u), select(vec3f(), root.bounds.high, count == 1u));
        boxes[id] = make_box(Bounds(corners[0], corners[1]), vec2u(count, 0u));
    }
    parents[id - span.leaf_slots] = ANYRAY_NONE;
}

@compute @workgroup_size(TILE)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tile = tiles.x + workgroup_index(id, counts);
    if tile >= tiles.y {
        return;
    }
    let span = span_of(tile);
    var own = load_cluster(span, tile * TILE + lane);
    clear_tile_set(lane);
    if lane == 0u {
        atomicStore(&tallest, 0u);
    }
    workgroupBarrier();
    // The set holds the clusters that are gone.
    if own.tag == ANYRAY_NONE {
        toggle_in_tile_set(lane);
    } else {
        atomicMax(&tallest, own.tag >> HEIGHT_SHIFT);
    }
    workgroupBarrier();
    let gaps = rank_in_tile_set(lane);
    if own.tag != ANYRAY_NONE {
        put_cluster(lane - gaps.x, own);
    }
    if lane == 0u {
        remaining = TILE - gaps.y;
    }
    let first_count = workgroupUniformLoad(&remaining);

    var count = first_count;
    for (var round = 0u; count > span.survivors; round++) {
        // Merging neighbours halves the count and adds one to the height. It starts in time to meet the limit.
        let halvings = 32u - countLeadingZeros((count - 1u) >> firstLeadingBit(span.survivors));
        let is_forced = atomicLoad(&tallest) + halvings >= span.max_height || round >= MAX_FREE_ROUNDS;
        clear_tile_set(lane);
        var nearest = lane ^ 1u;
        if lane < count {
            if !is_forced {
                nearest = nearest_to(lane, bounds_at(lane), count);
            }
            choices[lane] = nearest;
        }
        workgroupBarrier();
        let partner = select(lane, nearest, (max(lane, nearest) < count) & (choices[nearest] == lane));
        if partner < lane {
            toggle_in_tile_set(lane);
        }
        own = cluster_at(lane);
        let right = cluster_at(partner);
        workgroupBarrier();
        if lane < count && partner >= lane {
            let gone = ranks_in_tile_set(vec2u(lane, partner));
            if partner > lane {
                own = merge(span, tile, first_count - count + gone.y, own, right);
                atomicMax(&tallest, own.tag >> HEIGHT_SHIFT);
            }
            put_cluster(lane - gone.x, own);
            if lane == 0u {
                remaining = count - gone.z;
            }
        }
        if COUNTS_LEAVES {
            storageBarrier();
        }
        count = workgroupUniformLoad(&remaining);
    }

    if lane >= first_count - count {
        inners[tile * TILE + lane] = vec4u();
    }
    if span.survivors == 1u {
        if lane == 0u {
            finish_job(span, tile, count);
        }
    } else if lane < span.survivors {
        var survivor = Survivor(make_box(NO_BOUNDS, vec2u(ANYRAY_NONE)), array<vec4u, 2>());
        if lane < count {
            own = cluster_at(lane);
            survivor = Survivor(make_box(own.bounds, vec2u(id_of(span, tile, own.tag))), pack_costs(own));
        }
        survivors[span.first_survivor + (tile - span.first_tile) * span.survivors + lane] = survivor;
    }
}
