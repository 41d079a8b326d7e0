// The scatter's digit counts, after a reduce.

// For each chunk, the sum over the earlier chunks.
@group(0) @binding(6) var<storage, read> rows: array<u32>;
// For each tile, the sum over the earlier tiles of its chunk.
@group(0) @binding(7) var<storage, read> more_rows: array<u32>;

// The two parts of the sum before the span, before the tile, and before the span's end.
var<private> row_parts: array<vec2u, 3>;

fn parts_before(tile: u32, digit: u32) -> vec2u {
    return vec2(rows[(tile >> params.chunk_shift) * RADIX + digit], more_rows[tile * RADIX + digit]);
}

fn load_counts(thread: u32, span: Span, own_tile: u32) {
    if thread < RADIX {
        if span.first_tile > 0u {
            row_parts[0] = parts_before(span.first_tile, thread);
        }
        row_parts[1] = parts_before(own_tile, thread);
        row_parts[2] = parts_before(span.first_tile + tile_count(span), thread);
    }
}

fn counts_of_digit(thread: u32) -> DigitCounts {
    return DigitCounts(dot(row_parts[1] - row_parts[0], vec2(1u)), dot(row_parts[2] - row_parts[0], vec2(1u)));
}
