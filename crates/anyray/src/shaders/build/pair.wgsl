// Makes the leaves of the binary tree. Within each tile of the sorted primitives, triangles of one geometry that share
// an edge are paired, whatever order they came in. Each tile's leaves go to the start of its slots in `boxes`, and its
// other slots are marked with ANYRAY_NONE.

@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage> geometries: array<GeometrySlots>;
@group(0) @binding(4) var<storage, read_write> boxes: array<Box>;
@group(0) @binding(5) var<storage, read_write> counters: array<atomic<u32>>;

// At most three edges a triangle go in, so the table always has a gap.
const TABLE_SIZE = 4u * TILE;
// An edge is a lane and the corner that it starts at.
const EDGE_BITS = 10u;
const EDGE_MASK = (1u << EDGE_BITS) - 1u;
const MATCHING_ROUNDS = 2u;
// A pair costs one test, as a single triangle does, so it pays while its box is not much larger than the two apart.
const MAX_AREA_RATIO = 1.25;

var<workgroup> corners: array<f32, 9u * TILE>;
var<workgroup> geometry_of: array<u32, TILE>;
// First a hash table of edges. Then, for each triangle, its best offer of a partner and the edge that it accepted.
var<workgroup> table: array<atomic<u32>, TABLE_SIZE>;

fn corner(lane: u32, which: u32) -> vec3f {
    let at = 3u * which * TILE + lane;
    return vec3f(corners[at], corners[at + TILE], corners[at + 2u * TILE]);
}

fn set_corner(lane: u32, which: u32, position: vec3f) {
    let at = 3u * which * TILE + lane;
    corners[at] = position.x;
    corners[at + TILE] = position.y;
    corners[at + 2u * TILE] = position.z;
}

fn next_corner(which: u32) -> u32 {
    return select(which + 1u, 0u, which == 2u);
}

fn is_same(a: vec3f, b: vec3f) -> bool {
    return all(bitcast<vec3u>(a) == bitcast<vec3u>(b));
}

fn edge_hash(low_name: u32, high_name: u32) -> u32 {
    return mix_bits(low_name * 0x01000193u + high_name) >> 1u;
}

fn home_of(hash: u32) -> u32 {
    return (hash >> EDGE_BITS) % TABLE_SIZE;
}

// Larger entries are pushed along, so the table ends up the same in whatever order the lanes run.
fn insert_edge(hash: u32, edge: u32) {
    var entry = (hash & ~EDGE_MASK) | edge;
    for (var at = home_of(hash); entry != ANYRAY_NONE; at = (at + 1u) % TABLE_SIZE) {
        entry = max(entry, atomicMin(&table[at], entry));
    }
}

// The first edge with this hash, or ANYRAY_NONE.
fn find_edge(hash: u32) -> u32 {
    let least = hash & ~EDGE_MASK;
    var at = home_of(hash);
    var entry = atomicLoad(&table[at]);
    while entry < least {
        at = (at + 1u) % TABLE_SIZE;
        entry = atomicLoad(&table[at]);
    }
    return select(ANYRAY_NONE, entry & EDGE_MASK, entry - least <= EDGE_MASK);
}

// What pairing across this lane's edge `which` with the edge `other` is worth: lower is better, and no two are equal.
fn make_offer(lane: u32, which: u32, other: u32, bounds: Bounds) -> u32 {
    if other == ANYRAY_NONE {
        return ANYRAY_NONE;
    }
    let partner = other >> 2u;
    let start = corner(partner, other & 3u);
    let end = corner(partner, next_corner(other & 3u));
    let apex = corner(partner, next_corner(next_corner(other & 3u)));
    let is_shared = partner != lane && geometry_of[partner] == geometry_of[lane]
        && is_same(end, corner(lane, which)) && is_same(start, corner(lane, next_corner(which)));
    let apart = half_area(bounds) + half_area(bounds_of(Primitive(start, 0u, end, 0u, apex, 0u)));
    let together = half_area(join(bounds, Bounds(apex, apex)));
    if !is_shared || together > apart * MAX_AREA_RATIO {
        return ANYRAY_NONE;
    }
    return (u32(together / max(apart, 0x1p-120f) * 0x1p16f) << EDGE_BITS) | (lane << 2u) | which;
}

fn names_of(tile: u32, edge: u32) -> vec2u {
    let primitive = primitive_at(order[tile * TILE + (edge >> 2u)]);
    let names = vec3u(primitive.a_name, primitive.b_name, primitive.c_name);
    return vec2u(names[edge & 3u], names[next_corner(edge & 3u)]);
}

fn accepted(lane: u32) -> u32 {
    return atomicLoad(&table[TILE + lane]);
}

// Returns the edge of this triangle's partner, or ANYRAY_NONE. All lanes must call it.
fn find_partner(span: Span, tile: u32, lane: u32, primitive: Primitive) -> u32 {
    let is_triangle = is_active(primitive) && span.kind == ANYRAY_KIND_TRIANGLES;
    // Of an edge's two directions, the one with rising names is stored and the other looks it up.
    let starts = vec3u(primitive.a_name, primitive.b_name, primitive.c_name);
    let ends = starts.yzx;
    for (var which = 0u; which < 3u; which++) {
        if is_triangle && starts[which] < ends[which] {
            insert_edge(edge_hash(starts[which], ends[which]), (lane << 2u) | which);
        }
    }
    workgroupBarrier();
    var others = vec3u(ANYRAY_NONE);
    var offers = vec3u(ANYRAY_NONE);
    for (var which = 0u; which < 3u; which++) {
        if is_triangle && starts[which] > ends[which] {
            others[which] = find_edge(edge_hash(ends[which], starts[which]));
            offers[which] = make_offer(lane, which, others[which], bounds_of(primitive));
            if span.is_updatable != 0u && offers[which] != ANYRAY_NONE {
                let is_shared = all(names_of(tile, others[which]) == vec2u(ends[which], starts[which]));
                offers[which] = select(ANYRAY_NONE, offers[which], is_shared);
            }
        }
    }
    workgroupBarrier();
    atomicStore(&table[TILE + lane], ANYRAY_NONE);
    // An offer that is the best for both of its triangles is accepted.
    for (var round = 0u; round < MATCHING_ROUNDS; round++) {
        atomicStore(&table[lane], ANYRAY_NONE);
        workgroupBarrier();
        for (var which = 0u; which < 3u; which++) {
            if offers[which] != ANYRAY_NONE && (accepted(lane) & accepted(others[which] >> 2u)) == ANYRAY_NONE {
                atomicMin(&table[lane], offers[which]);
                atomicMin(&table[others[which] >> 2u], offers[which]);
            }
        }
        workgroupBarrier();
        let best = atomicLoad(&table[lane]);
        let other = others[min(best & 3u, 2u)];
        if best != ANYRAY_NONE && (best & EDGE_MASK) >> 2u == lane && atomicLoad(&table[other >> 2u]) == best {
            atomicStore(&table[TILE + lane], other);
            atomicStore(&table[TILE + (other >> 2u)], best & EDGE_MASK);
        }
        workgroupBarrier();
    }
    return accepted(lane);
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let source = order[tile * TILE + lane];
    var primitive = inactive_primitive(ABSENT);
    let exists = source - span.first_leaf < span.count;
    if exists {
        primitive = primitive_at(source);
        if !is_active(primitive) {
            atomicAdd(&counters[counter(span, select(DROPPED_COUNT, ABSENT_COUNT, primitive.a_name == ABSENT))], 1u);
        }
    }
    set_corner(lane, 0u, primitive.a);
    set_corner(lane, 1u, primitive.b);
    set_corner(lane, 2u, primitive.c);
    geometry_of[lane] = geometry_index(span, source);
    for (var at = lane; at < TABLE_SIZE; at += TILE) {
        atomicStore(&table[at], ANYRAY_NONE);
    }
    clear_tile_set(lane);
    workgroupBarrier();

    let other = find_partner(span, tile, lane, primitive);
    let partner = other >> 2u;
    // A refit may bring an inactive primitive back.
    let has_leaf = (is_active(primitive) || (exists && span.is_updatable != 0u)) && lane < partner;
    if has_leaf {
        toggle_in_tile_set(lane);
    }
    workgroupBarrier();
    let rank = rank_in_tile_set(lane);
    if lane >= rank.y {
        boxes[tile * TILE + lane] = make_box(NO_BOUNDS, vec2u(ANYRAY_NONE));
    }
    if has_leaf {
        var bounds = bounds_of(primitive);
        var sources = vec2u(source, ANYRAY_NONE);
        if other != ANYRAY_NONE {
            // The shared edge runs from the first triangle's last vertex, and from the second one's first.
            let apex = corner(partner, next_corner(next_corner(other & 3u)));
            bounds = join(bounds, Bounds(apex, apex));
            sources.x |= next_corner(accepted(partner) & 3u) << SOURCE_ROTATION_SHIFT;
            sources.y = order[tile * TILE + partner] | ((other & 3u) << SOURCE_ROTATION_SHIFT);
        }
        boxes[tile * TILE + rank.x] = make_box(bounds, sources);
    }
}
