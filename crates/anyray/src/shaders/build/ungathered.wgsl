// The primitive that a leaf's source names, straight from the caller's buffers. Each input's first invocation is its
// first slot.

fn primitive_at(source: u32) -> Primitive {
    let input = input_of(source & SOURCE_SLOT_MASK);
    return primitive_of(input, (source & SOURCE_SLOT_MASK) - input.first_slot);
}
