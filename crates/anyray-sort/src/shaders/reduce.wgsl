// Replaces each chunk's row of counts with the sum of the rows before it. A workgroup takes REDUCE_QUADS columns, and
// each thread one column of a slice of the rows.

@group(0) @binding(1) var<storage, read_write> rows: array<vec4u>;

const REDUCE_THREADS = MAX_CHUNKS / SLICE_ROWS * REDUCE_QUADS;
const_assert REDUCE_THREADS == REDUCE_QUADS << SLICE_BITS;

var<workgroup> slice_sums: array<vec4u, 2u * REDUCE_THREADS>;

@compute @workgroup_size(REDUCE_THREADS)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u) {
    let column = id.x * REDUCE_QUADS + thread % REDUCE_QUADS;
    let first = thread / REDUCE_QUADS * SLICE_ROWS;
    let last_row = params.tiles >> params.chunk_shift;

    var counted: array<vec4u, SLICE_ROWS>;
    for (var row = 0u; row < SLICE_ROWS; row++) {
        if first + row < last_row {
            counted[row] = rows[(first + row) * ROW_QUADS + column];
        }
    }
    var own = vec4u();
    for (var row = 0u; row < SLICE_ROWS; row++) {
        own += counted[row];
    }
    var sum = own;
    for (var step = 0u; step < SLICE_BITS; step++) {
        let at = step % 2u * REDUCE_THREADS + thread;
        slice_sums[at] = sum;
        workgroupBarrier();
        if thread >= REDUCE_QUADS << step {
            sum += slice_sums[at - (REDUCE_QUADS << step)];
        }
    }
    sum -= own;
    for (var row = 0u; row < SLICE_ROWS; row++) {
        if first + row <= last_row {
            rows[(first + row) * ROW_QUADS + column] = sum;
        }
        sum += counted[row];
    }
}
