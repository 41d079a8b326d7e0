// What a structure that can be refitted keeps after its tree, a row an entry.
//
// Leaves are numbered from left to right, so that those under any node are one run. For each record of the tree there is
// its run, for each leaf its address and sources, and for each node its address and link.

struct Tables {
    // The records of the tree, after which the tables start.
    tree: u32,
    leaves: u32,
    nodes: u32,
}

fn tables_of(span: Span) -> Tables {
    let row = anyray_heap_row(span.address + ANYRAY_HEADER, 3u);
    return Tables(row.x, row.y, row.z);
}

fn leaf_entry(tables: Tables, leaf: u32) -> u32 {
    return tables.tree + leaf;
}

fn node_entry(tables: Tables, node: u32) -> u32 {
    return tables.tree + tables.leaves + node;
}

fn load_entry(span: Span, tables: Tables, entry: u32) -> vec4u {
    return anyray_heap_row(span.address + tables.tree + entry / 4u, entry % 4u);
}

fn store_entry(span: Span, tables: Tables, entry: u32, row: vec4u) {
    anyray_heap_store(span.address + tables.tree + entry / 4u, entry % 4u, row);
}
