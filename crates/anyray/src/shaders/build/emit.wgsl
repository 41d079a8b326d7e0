// Writes the structures into the heap: each leaf's record, each staged wide node, and each header.

@group(0) @binding(1) var<storage> primitives: array<PrimitiveRows>;
@group(0) @binding(2) var<storage> geometries: array<Geometry>;
@group(0) @binding(3) var<storage> boxes: array<Box>;
@group(0) @binding(4) var<storage> places: array<Place>;
@group(0) @binding(5) var<storage> staged: array<Record>;
@group(0) @binding(6) var<storage> counters: array<u32>;

fn leaf_record(span: Span, sources: vec2u) -> Record {
    let slots = sources & vec2u(SOURCE_SLOT_MASK);
    let index = geometry_index(span, slots.x);
    let geometry = geometries[span.first_geometry + index];
    var indices = slots - geometry.first_slot;
    if span.kind == ANYRAY_KIND_INSTANCES {
        return instance_record(span.address + ANYRAY_FIRST_BLOCK + indices.x);
    }
    var rotations = sources >> vec2u(SOURCE_ROTATION_SHIFT);
    var apex = vec3u(ANYRAY_NONE);
    if sources.y == ANYRAY_NONE {
        indices.y = ANYRAY_NONE;
        rotations.y = 0u;
    } else {
        apex = bitcast<vec3u>(rotate(unpack_primitive(primitives[slots.y]), rotations.y)[2]);
    }
    let flags = geometry.leaf_flags | ((rotations.x | (rotations.y << 2u)) << ANYRAY_LEAF_ROTATION_SHIFT);
    return pair_record(rotate(unpack_primitive(primitives[slots.x]), rotations.x), apex, vec4u(indices, index | flags, 0u));
}

fn header_record(span: Span) -> Record {
    let root = boxes[counters[counter(span, ROOT_ID)]];
    return Record(
        vec4u(root.low.xyz, span.kind),
        vec4u(root.high.xyz, counters[counter(span, NEXT_RECORD)]),
        vec4u(span.count, counters[counter(span, DROPPED_COUNT)], 0u, 0u),
        vec4u(),
    );
}

@compute @workgroup_size(TILE)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tile = workgroup_index(id, counts);
    let span = span_of(tile);
    if is_spare(span, tile) {
        return;
    }
    let slot = tile * TILE + lane;
    let wide = places[span.leaf_slots + slot];
    if wide.staged != ANYRAY_NONE {
        store_record(span.address + wide.address, staged[wide.staged]);
    }
    if slot >= span.leaf_slots {
        return;
    }
    let sources = vec2u(boxes[slot].low.w, boxes[slot].high.w);
    if sources.x != ANYRAY_NONE {
        store_record(span.address + places[slot].address, leaf_record(span, sources));
    }
    if slot == span.first_tile * TILE {
        store_record(span.address + ANYRAY_HEADER, header_record(span));
    }
}
