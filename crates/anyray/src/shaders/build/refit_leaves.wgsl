// Writes each leaf's record afresh from its primitives, and the runs within each tile of leaves.

@group(0) @binding(7) var<storage> geometries: array<GeometrySlots>;
@group(0) @binding(8) var<storage, read_write> boxes: array<Box>;

var<workgroup> shared_tables: Tables;

// A leaf that nothing hits, whatever its kind: a point with no primitive, or an instance with no mask.
const VACANT = Record(vec4u(0u, 0u, 0u, ANYRAY_NONE), vec4u(), vec4u(), vec4u(ANYRAY_NONE, 0u, 0u, 0u));

fn run_of(primitive: Primitive) -> Box {
    if is_active(primitive) {
        return make_box(bounds_of(primitive), vec2u());
    }
    return make_box(NO_BOUNDS, vec2u(vec2u(primitive.a_name) == vec2u(DROPPED, ABSENT)));
}

fn refit_leaf(span: Span, entry: vec4u) -> Box {
    // A lone primitive is read twice, so that the reads of a pair need not wait for each other.
    let is_pair = entry.z != ANYRAY_NONE;
    let both = vec2u(entry.y, select(entry.y, entry.z, is_pair)) + span.first_leaf;
    let first = primitive_at(both.x);
    var second = primitive_at(both.y);
    let a = turned_vertices(first, both.x);
    let b = turned_vertices(second, both.y);
    // Only other indices than those of the build can part a pair.
    if is_active(first) && is_active(second) && (any(a[0] != b[0]) || any(a[2] != b[1])) {
        second = inactive_primitive(DROPPED);
    }
    let has_second = is_pair && is_active(second);
    var record = VACANT;
    if is_active(first) || has_second {
        let sources = select(vec2u(both.y, ANYRAY_NONE), vec2u(both.x, select(ANYRAY_NONE, both.y, has_second)), is_active(first));
        var corners = mat4x3f(a[0], a[1], a[2], b[2]);
        if !is_active(first) {
            corners = mat4x3f(b[0], b[1], b[2], b[0]);
        }
        record = leaf_record(span, sources, corners, 0u);
    }
    store_record(span.address + entry.x, record);
    if is_pair {
        return join_runs(run_of(first), run_of(second));
    }
    return run_of(first);
}

fn do_tile(span: Span, tile: u32, lane: u32) {
    if lane == 0u {
        shared_tables = tables_of(span);
    }
    let tables = workgroupUniformLoad(&shared_tables);
    let first = tile * TILE - span.first_leaf;
    if first >= tables.leaves {
        return;
    }
    var run = no_run();
    if first + lane < tables.leaves {
        run = refit_leaf(span, load_entry(span, tables, leaf_entry(tables, first + lane)));
    }
    boxes[tile * TILE + lane] = run;
    write_longer_runs(0u, tile, lane, run);
}
