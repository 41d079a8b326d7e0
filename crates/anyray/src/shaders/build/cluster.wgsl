// Builds one level of the binary tree by locally-ordered clustering (PLOC; Meister and Bittner 2018), a tile at a time.
//
// Each invocation keeps one cluster. In every round, clusters that are each other's nearest within RADIUS places merge,
// until few enough are left to go on to the next level; the last level leaves the root. Each merge also fills in the
// table of Ylitie, Karras and Laine 2017, so that the collapse to wide nodes has the least total area. Unlike theirs,
// this table fills every slot, and a leaf holds one primitive or pair.

@group(0) @binding(1) var<uniform> tiles: vec2u;
@group(0) @binding(2) var<storage, read_write> boxes: array<Box>;
@group(0) @binding(3) var<storage, read_write> inners: array<Inner>;
@group(0) @binding(4) var<storage, read_write> survivors: array<Cluster>;

struct Cluster {
    low: vec3f,
    // ANYRAY_NONE for an empty slot.
    id: u32,
    high: vec3f,
    // The height times 16, plus the leaves.
    shape: u32,
    // Entry i is the least area of wide nodes with which the subtree fills i + 1 slots of its parent.
    costs: array<f32, 8>,
}

// The cost of filling more slots than there are leaves. Twice this is still finite.
const IMPOSSIBLE = 0x1p126f;
const MAX_COST = 0x1p120f;
// After this many rounds, neighbours merge whatever their distance, which bounds the time on a chain of ever larger gaps.
const MAX_FREE_ROUNDS = 48u;

// These are indexed by place: a cluster's rank among those that are left.
var<workgroup> lows: array<vec4f, TILE>;
var<workgroup> highs: array<vec2f, TILE>;
var<workgroup> ids: array<u32, TILE>;
var<workgroup> costs: array<f32, 7u * TILE>;
// The nearest cluster's place, then this one's invocation and shape, from the lowest byte up.
var<workgroup> choices: array<u32, TILE>;
var<workgroup> tallest: atomic<u32>;
var<workgroup> remaining: u32;

fn load_cluster(span: Span, slot: u32) -> Cluster {
    if slot < span.leaf_slots {
        let leaf = boxes[slot];
        let id = select(slot, ANYRAY_NONE, leaf.first == ANYRAY_NONE);
        return Cluster(leaf.low, id, leaf.high, 1u, array(0.0, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE, 0.0));
    }
    var cluster = survivors[slot - span.leaf_slots];
    if slot - span.first_tile * TILE >= span.count {
        cluster.id = ANYRAY_NONE;
    }
    return cluster;
}

fn bounds_at(place: u32) -> Bounds {
    let low = lows[place];
    return Bounds(low.xyz, vec3f(low.w, highs[place]));
}

// Improves on `best`, a distance and a place. A place that is out of range has wrapped round or is past `count`.
fn consider(best: vec2u, own: Bounds, other: u32, count: u32) -> vec2u {
    let distance = bitcast<u32>(half_area(join(own, bounds_at(other % TILE)))) & 0x7fffffffu;
    return select(best, vec2u(distance, other), (distance < best.x) & (other < count));
}

// Both ends of a pair rank it alike, ties included, so the closest pair of all is always mutual. Ties favour place ^ 1,
// so that a run of equal boxes halves in each round.
fn nearest_to(place: u32, own: Bounds, count: u32) -> u32 {
    var best = consider(vec2u(ANYRAY_NONE, place), own, place ^ 1u, count);
    best = consider(best, own, 2u * place - (place ^ 1u), count);
    for (var gap = 2u; gap <= RADIUS; gap++) {
        best = consider(best, own, place - gap, count);
        best = consider(best, own, place + gap, count);
    }
    return best.y;
}

// Merges the cluster at `other`, whose bounds are given, into `own`. The new node takes that one's slot.
fn merge(own: ptr<function, Cluster>, span: Span, tile: u32, other: u32, other_bounds: Bounds) {
    var right_costs: array<f32, 7>;
    for (var i = 0u; i < 7u; i++) {
        right_costs[i] = costs[i * TILE + other];
    }
    let left_costs = (*own).costs;
    var shares = 0u;
    for (var slots = 2u; slots <= 8u; slots++) {
        // The share rides in the cost's lowest bits, so one minimum finds both.
        var best = ANYRAY_NONE;
        for (var left = 1u; left < slots; left++) {
            best = min(best, (bitcast<u32>(left_costs[left - 1u] + right_costs[slots - left - 1u]) & ~7u) | left);
        }
        (*own).costs[slots - 1u] = min(bitcast<f32>(best & ~7u), IMPOSSIBLE);
        shares |= select((best & 7u) << (3u * (slots - 3u)), 0u, slots == 2u);
    }

    let bounds = join(Bounds((*own).low, (*own).high), other_bounds);
    let slot = tile * TILE + ((choices[other] >> 8u) & 0xffu);
    let shapes = vec2u((*own).shape, choices[other] >> 16u);
    let leaves = shapes & vec2u(15u);
    let height = (max(shapes.x, shapes.y) >> 4u) + 1u;
    let children = vec2u((*own).id, ids[other]);
    inners[slot].left = children.x;
    inners[slot].right = children.y;
    inners[slot].plan = make_plan(shares, leaves.x, leaves.y, height);
    for (var side = 0u; side < 2u; side++) {
        if children[side] >= span.leaf_slots {
            inners[children[side] - span.leaf_slots].parent = 2u * slot + side;
        }
    }
    boxes[span.leaf_slots + slot] = Box(bounds.low, 0u, bounds.high, 0u);

    (*own).low = bounds.low;
    (*own).high = bounds.high;
    (*own).id = span.leaf_slots + slot;
    (*own).shape = (height << 4u) | min(leaves.x + leaves.y, MANY_LEAVES);
    (*own).costs[0] = min(half_area(bounds) + select(0.0, (*own).costs[7], leaves.x + leaves.y >= 8u), MAX_COST);
}

// Marks the root. A job with one leaf or none gets a root above it, in a slot that is then sure to be free.
fn finish_job(span: Span, slot: u32, own: Cluster, count: u32) {
    if count == 1u && own.id >= span.leaf_slots {
        inners[own.id - span.leaf_slots].parent = ANYRAY_NONE;
    } else {
        inners[slot] = Inner(own.id, ANYRAY_NONE, make_plan(0u, count, 0u, 1u), ANYRAY_NONE);
        let is_empty = count == 0u;
        boxes[span.leaf_slots + slot] = Box(select(own.low, vec3f(), is_empty), 0u, select(own.high, vec3f(), is_empty), 0u);
    }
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
    let slot = tile * TILE + lane;
    var own = load_cluster(span, slot);
    var is_alive = own.id != ANYRAY_NONE;
    var made_node = false;
    clear_tile_set(lane);
    if lane == 0u {
        atomicStore(&tallest, 0u);
    }
    workgroupBarrier();
    if is_alive {
        toggle_in_tile_set(lane);
        atomicMax(&tallest, own.shape >> 4u);
    }
    workgroupBarrier();
    // No round adds more than one to this.
    var height = atomicLoad(&tallest);

    var place = 0u;
    var count = 0u;
    for (var round = 0u; ; round++) {
        let bounds = Bounds(own.low, own.high);
        if is_alive || lane == 0u {
            let rank = rank_in_tile_set(lane);
            place = rank.x;
            if lane == 0u {
                remaining = rank.y;
            }
        }
        if is_alive {
            lows[place] = vec4f(own.low, own.high.x);
            highs[place] = own.high.yz;
        }
        height = atomicLoad(&tallest);
        count = workgroupUniformLoad(&remaining);
        if count <= span.survivors {
            break;
        }
        // Merging neighbours halves the count and adds one to the height. It starts in time to meet the limit.
        let halvings = 32u - countLeadingZeros((count - 1u) >> firstLeadingBit(span.survivors));
        let is_forced = height + halvings >= span.max_height || round >= MAX_FREE_ROUNDS;
        var nearest = select(place ^ 1u, place, (place ^ 1u) >= count);
        var nearest_bounds: Bounds;
        if is_alive {
            if !is_forced {
                nearest = nearest_to(place, bounds, count);
            }
            nearest_bounds = bounds_at(nearest);
            choices[place] = nearest | (lane << 8u) | (own.shape << 16u);
            if nearest < place {
                ids[place] = own.id;
                for (var i = 0u; i < 7u; i++) {
                    costs[i * TILE + place] = own.costs[i];
                }
            }
        }
        workgroupBarrier();
        if is_alive && nearest != place && (choices[nearest] & 0xffu) == place {
            if place < nearest {
                merge(&own, span, tile, nearest, nearest_bounds);
                atomicMax(&tallest, own.shape >> 4u);
            } else {
                is_alive = false;
                made_node = true;
                toggle_in_tile_set(lane);
            }
        }
        workgroupBarrier();
    }

    if !made_node {
        inners[slot].plan = 0u;
    }
    if span.survivors == 1u {
        if is_alive || (count == 0u && lane == 0u) {
            finish_job(span, slot, own, count);
        }
        return;
    }
    let first = span.first_survivor + (tile - span.first_tile) * span.survivors;
    if is_alive {
        survivors[first + place] = own;
    }
    if lane >= count && lane < span.survivors {
        survivors[first + lane].id = ANYRAY_NONE;
    }
}
