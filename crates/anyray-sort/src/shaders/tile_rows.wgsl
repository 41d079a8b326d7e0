// The scatter's digit counts, which each workgroup adds up for itself. There is one span.

// A row for each tile.
@group(0) @binding(6) var<storage, read> rows: array<vec4u>;

var<workgroup> in_earlier_tiles: array<atomic<u32>, RADIX>;
var<workgroup> in_span: array<atomic<u32>, RADIX>;

// Where a digit's sum is kept, so that neighbouring threads add to neighbouring words.
fn sum_slot(digit: u32) -> u32 {
    return digit % 4u * ROW_QUADS + digit / 4u;
}

fn load_counts(thread: u32, span: Span, own_tile: u32) {
    if thread < RADIX {
        atomicStore(&in_earlier_tiles[thread], 0u);
        atomicStore(&in_span[thread], 0u);
    }
    let end = tile_count(span) * ROW_QUADS;
    var earlier = vec4u();
    var total = vec4u();
    for (var first = thread; first < end; first += BATCH * THREADS) {
        var counted: array<vec4u, BATCH>;
        for (var i = 0u; i < BATCH; i++) {
            if first + i * THREADS < end {
                counted[i] = rows[first + i * THREADS];
            }
        }
        for (var i = 0u; i < BATCH; i++) {
            total += counted[i];
            earlier += counted[i] * u32(first + i * THREADS < own_tile * ROW_QUADS);
        }
    }
    workgroupBarrier();
    for (var i = 0u; i < 4u; i++) {
        atomicAdd(&in_earlier_tiles[i * ROW_QUADS + thread % ROW_QUADS], earlier[i]);
        atomicAdd(&in_span[i * ROW_QUADS + thread % ROW_QUADS], total[i]);
    }
}

fn counts_of_digit(thread: u32) -> DigitCounts {
    let slot = sum_slot(thread % RADIX);
    return DigitCounts(atomicLoad(&in_earlier_tiles[slot]), atomicLoad(&in_span[slot]));
}
