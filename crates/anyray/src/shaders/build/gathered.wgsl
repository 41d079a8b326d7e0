// The primitive that a leaf's source names, as it was gathered.

@group(0) @binding(1) var<storage> primitives: array<PrimitiveRows>;

fn primitive_at(source: u32) -> Primitive {
    return unpack_primitive(primitives[source & SOURCE_SLOT_MASK]);
}
