// One set of the caller's buffers, and finding a primitive in them. shapes.wgsl or instances.wgsl then reads it.

// In the order of their first invocations.
@group(0) @binding(1) var<storage> inputs: array<Input>;
// Vertices, boxes or instances.
@group(0) @binding(2) var<storage> items: array<u32>;
@group(0) @binding(3) var<storage> indices: array<u32>;
@group(0) @binding(4) var<storage> ranges: array<u32>;

fn input_of(invocation: u32) -> Input {
    var low = 0u;
    var count = inputs[0].input_count;
    while count > 1u {
        let half = count >> 1u;
        low += select(0u, half, inputs[low + half].first_invocation <= invocation);
        count -= half;
    }
    return inputs[low];
}

// The input as its BuildRange has it, if it has one, and with nothing left that is past the end of a buffer.
fn apply_range(whole: Input) -> Input {
    var input = whole;
    if input.range_offset == ANYRAY_NONE {
        return input;
    }
    let at = input.range_offset >> 2u;
    let range = vec4u(ranges[at], ranges[at + 1u], ranges[at + 2u], ranges[at + 3u]);
    input.count = min(input.count, range.x);
    let index_skip = select(0u, min(range.y, input.index_room) & (0u - input.index_bytes), input.index_bytes != 0u);
    input.index_offset += index_skip;
    input.index_room -= index_skip;

    let item_skip = select(0u, min(range.y, input.item_room), input.index_bytes == 0u);
    let room = input.item_room - item_skip;
    let available = select(0u, (room - input.item_bytes) / max(input.item_stride, 1u) + 1u, room >= input.item_bytes);
    input.item_offset += item_skip + range.z * input.item_stride;
    input.item_count = min(input.item_count, available - min(range.z, available));

    if input.transform_offset != ANYRAY_NONE {
        let fits = range.w <= input.transform_room - 48u;
        input.transform_offset += select(0u, range.w, fits);
        input.item_count = select(0u, input.item_count, fits);
    }
    return input;
}

// The item that is `position` places into the input's list, or ANYRAY_NONE.
fn read_index(input: Input, position: u32) -> u32 {
    if input.index_bytes == 0u {
        return position;
    }
    let offset = input.index_offset + position * input.index_bytes;
    let word = indices[offset >> 2u];
    let index = select(word, (word >> (8u * (offset & 2u))) & 0xffffu, input.index_bytes == 2u);
    return select(ANYRAY_NONE, index, position * input.index_bytes < input.index_room);
}

fn primitive_of(whole: Input, index: u32) -> Primitive {
    let input = apply_range(whole);
    if index >= input.count {
        return inactive_primitive(ABSENT);
    }
    return read_primitive(input, index);
}
