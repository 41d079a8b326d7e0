// Writes each staged wide node, and each header, into the heap.

@group(0) @binding(1) var<storage> boxes: array<Box>;
@group(0) @binding(2) var<storage> places: array<Place>;
@group(0) @binding(3) var<storage> staged: array<Record>;
@group(0) @binding(4) var<storage> counters: array<u32>;

fn header_record(span: Span) -> Record {
    let root = boxes[counters[counter(span, ROOT_ID)]];
    let tree = counters[counter(span, NEXT_RECORD)];
    let tables = Tables(tree, root.low.w, counters[counter(span, NEXT_STAGED)] - span.first_staged);
    let table_records = select(0u, (tables.tree + tables.leaves + tables.nodes + 3u) / 4u, span.is_updatable != 0u);
    return Record(
        vec4u(root.low.xyz, span.kind),
        vec4u(root.high.xyz, tree + table_records),
        vec4u(span.primitives - counters[counter(span, ABSENT_COUNT)], counters[counter(span, DROPPED_COUNT)], 0u, 0u),
        vec4u(tables.tree, tables.leaves, tables.nodes, 0u),
    );
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    let wide = places[span.leaf_slots + tile * TILE + lane];
    if wide.staged != ANYRAY_NONE {
        store_record(span.address + wide.address, staged[wide.staged]);
    }
    if span.survivors == 1u && lane == 0u {
        store_record(span.address + ANYRAY_HEADER, header_record(span));
    }
}
