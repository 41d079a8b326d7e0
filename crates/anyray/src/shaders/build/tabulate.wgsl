// Fills in the tables of a structure that can be refitted. Each inner node of the binary tree enters its two children.

@group(0) @binding(1) var<storage> boxes: array<Box>;
@group(0) @binding(2) var<storage> places: array<Place>;
@group(0) @binding(3) var<storage> inners: array<vec4u>;
@group(0) @binding(4) var<storage> parents: array<u32>;

fn first_leaf_under(slot: u32) -> u32 {
    var first = 0u;
    for (var parent = parents[slot]; parent != ANYRAY_NONE; parent = parents[parent >> 1u]) {
        first += (parent & 1u) * inner_at(parent >> 1u).left_total;
    }
    return first;
}

fn enter_child(span: Span, tables: Tables, child: u32, run: vec2u) {
    if child == ANYRAY_NONE {
        return;
    }
    let place = places[child];
    if child < span.leaf_slots {
        // Sources count from the job's first slot, which is another in each batch.
        let sources = words_in(boxes[child]);
        let relative = select(sources - span.first_leaf, sources, sources == vec2u(ANYRAY_NONE));
        store_entry(span, tables, leaf_entry(tables, run.x), vec4u(place.address, relative, 0u));
    }
    if child < span.leaf_slots || place.staged != ANYRAY_NONE {
        store_entry(span, tables, place.address, vec4u(run, 0u, 0u));
    }
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let slot = tile * TILE + lane;
    let inner = inner_at(slot);
    if inner.plan == 0u {
        return;
    }
    let tables = tables_of(span);
    let first = first_leaf_under(slot);
    enter_child(span, tables, inner.left, first + vec2u(0u, inner.left_total));
    enter_child(span, tables, inner.right, first + vec2u(inner.left_total, words_in(boxes[span.leaf_slots + slot]).x));
    let own = places[span.leaf_slots + slot];
    if own.staged != ANYRAY_NONE {
        let link = anyray_heap_row(span.address + own.address, 0u).w;
        store_entry(span, tables, node_entry(tables, own.staged - span.first_staged), vec4u(own.address, link, 0u, 0u));
    }
}
