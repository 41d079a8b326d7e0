// Codes each node's boxes afresh, with an invocation for each slot, and updates the header from the root's.

@group(0) @binding(1) var<storage> boxes: array<Box>;
// The level of the longest runs.
@group(0) @binding(2) var<uniform> last_level: u32;

var<workgroup> shared_tables: Tables;
var<workgroup> children: array<Box, TILE>;

// The runs at the ends of `left` that do not pair up into longer ones.
fn odd_ends(level: u32, left: vec2u) -> Box {
    var ends = array(no_run(), no_run());
    if (left.x < left.y) & ((left.x & 1u) != 0u) {
        ends[0] = boxes[run_index(level, left.x)];
    }
    if (left.x < left.y) & ((left.y & 1u) != 0u) {
        ends[1] = boxes[run_index(level, left.y - 1u)];
    }
    return join_runs(ends[0], ends[1]);
}

fn halved(left: vec2u) -> vec2u {
    return (left + vec2u(1u, 0u)) >> vec2u(1u);
}

fn union_of(leaves: vec2u) -> Box {
    var joined = no_run();
    var left = leaves;
    var level = 0u;
    // Two levels at a time, as their reads need not wait for each other.
    for (; level < last_level && left.x < left.y; level += 2u) {
        joined = join_runs(joined, join_runs(odd_ends(level, left), odd_ends(level + 1u, halved(left))));
        left = halved(halved(left));
    }
    for (; left.x < left.y; left.x++) {
        joined = join_runs(joined, boxes[run_index(level, left.x)]);
    }
    return joined;
}

fn or_origin(bounds: Bounds) -> Bounds {
    let is_empty = bounds.low.x > bounds.high.x;
    return Bounds(select(bounds.low, vec3f(), is_empty), select(bounds.high, vec3f(), is_empty));
}

fn update_header(span: Span, root: Box) {
    let header = span.address + ANYRAY_HEADER;
    let box = make_box(or_origin(bounds_in(root)), vec2u(span.kind, anyray_heap_row(header, 1u).w));
    anyray_heap_store(header, 0u, box.low);
    anyray_heap_store(header, 1u, box.high);
    anyray_heap_store(header, 2u, vec4u(span.primitives - words_in(root).y, words_in(root).x, 0u, 0u));
}

// Does `node`, if there is one, with the eight lanes that `lane` is among.
fn refit_node(span: Span, tables: Tables, node: u32, lane: u32) {
    let slot = lane & 7u;
    let entry = load_entry(span, tables, node_entry(tables, min(node, tables.nodes - 1u)));
    let address = entry.x;
    let link = select(0u, entry.y, node < tables.nodes);
    var child = no_run();
    if (((anyray_link_nodes(link) | anyray_link_leaves(link)) >> slot) & 1u) != 0u {
        child = union_of(span.first_leaf + load_entry(span, tables, anyray_link_block(link) + slot).xy);
    }
    children[lane] = child;
    workgroupBarrier();
    var own = no_run();
    for (var other = 0u; other < 8u; other++) {
        own = join_runs(own, children[lane - slot + other]);
    }
    let grid = fit_grid(or_origin(bounds_in(own)));
    let is_empty = bounds_in(child).low.x > bounds_in(child).high.x;
    put_codes(lane, vec4u(select(quantise(grid, bounds_in(child)), vec3u(), is_empty), 0u));
    workgroupBarrier();
    if node < tables.nodes && slot < 4u {
        anyray_heap_store(span.address + address, slot, select(code_row(lane, (slot + 3u) % 4u), vec4u(grid, link), slot == 0u));
    }
    if node < tables.nodes && address == 0u && slot == 0u {
        update_header(span, own);
    }
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    if lane == 0u {
        shared_tables = tables_of(span);
    }
    let tables = workgroupUniformLoad(&shared_tables);
    for (var first = (tile - span.first_tile) * NODES_AT_ONCE; first < tables.nodes; first += span.tile_count * NODES_AT_ONCE) {
        refit_node(span, tables, first + lane / 8u, lane);
    }
}
