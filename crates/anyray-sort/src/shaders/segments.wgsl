// Sorts the short segments in place, and lists the long ones in `spans` for the count and the scatter.
//
// Workgroup w owns the segments that start in window w, which is half a tile of keys. Those that end within a tile of the
// window's start are short: it sorts them together, by key and then by segment. Only the last can end later, and is long.
// A long segment's tiles go to the workgroups from w on. It covers the ends of at least that many windows, so no two
// long segments claim one workgroup.

@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> spans: array<Span>;

const WINDOW = TILE / 2u;

fn offset(segment: u32) -> u32 {
    return min(offsets[params.offsets_word + segment], key_count());
}

// The first of the segments from `first` up to `end` that starts at or after `key`, or else `end`.
fn first_segment_from(key: u32, first: u32, end: u32) -> u32 {
    var low = first;
    var high = end;
    while low < high {
        let middle = low + (high - low) / 2u;
        if offset(middle) < key {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return low;
}

// A segment's span if it is long, or else an empty one.
fn long_span(segment: u32) -> Span {
    let first_key = offset(segment);
    let window = first_key / WINDOW;
    let end_key = offset(segment + 1u);
    return Span(first_key, select(first_key, end_key, end_key > window * WINDOW + TILE), window);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
) {
    let window = workgroup_index(id, grid);
    if window >= params.tiles {
        return;
    }
    var end_segment = first_segment_from((window + 1u) * WINDOW, 0u, params.segments);
    let first_segment = first_segment_from(window * WINDOW, 0u, end_segment);
    var span = Span();
    if end_segment > 0u {
        span = long_span(end_segment - 1u);
    }
    if thread == 0u {
        spans[window] = span;
    }
    end_segment -= u32(span.end_key > span.first_key);
    if end_segment <= first_segment {
        return;
    }

    let first = offset(first_segment);
    let length = min(max(offset(end_segment), first) - first, TILE);
    load_items(thread, first, length);
    let last_segment = end_segment - 1u - first_segment;
    var bit = params.first_bit;
    var segment_bit = 0u;
    while bit < params.end_bit || (segment_bit < 32u && last_segment >> segment_bit != 0u) {
        if bit < params.end_bit {
            take_digits(digit_at(bit));
            bit += digit_at(bit).width;
        } else {
            for (var round = 0u; round < ROUNDS; round++) {
                let next_segment = first_segment_from(first + held_values[round] + 1u, first_segment + 1u, end_segment);
                order[round] = ((next_segment - 1u - first_segment) >> segment_bit) % RADIX;
            }
            segment_bit += DIGIT_BITS;
        }
        sort_by_digits(thread, length, true);
    }
    store_items(thread, first, length);
}
