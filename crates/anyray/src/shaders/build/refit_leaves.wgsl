// Writes each leaf's record afresh from its primitives, and the runs within each tile of leaves.

@group(0) @binding(1) var<storage> primitives: array<PrimitiveRows>;
@group(0) @binding(2) var<storage> geometries: array<GeometrySlots>;
@group(0) @binding(3) var<storage, read_write> boxes: array<Box>;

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
    var sources = vec2u(entry.y + span.first_leaf, ANYRAY_NONE);
    let first = primitive_at(sources.x);
    var run = run_of(first);
    if entry.z != ANYRAY_NONE {
        let source = entry.z + span.first_leaf;
        var second = primitive_at(source);
        // Only other indices than those of the build can part a pair.
        let a = turned_vertices(sources.x);
        let b = turned_vertices(source);
        if is_active(first) && is_active(second) && (any(a[0] != b[0]) || any(a[2] != b[1])) {
            second = inactive_primitive(DROPPED);
        }
        run = join_runs(run, run_of(second));
        sources.y = select(ANYRAY_NONE, source, is_active(second));
    }
    sources = select(vec2u(sources.y, ANYRAY_NONE), sources, is_active(first));
    var record = VACANT;
    if sources.x != ANYRAY_NONE {
        record = leaf_record(span, sources, 0u);
    }
    store_record(span.address + entry.x, record);
    return run;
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
