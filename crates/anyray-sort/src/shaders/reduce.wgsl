// Replaces each row of `counts` with the sum of the rows before it in its chunk, and writes each chunk's total to a row
// of `sums`. A workgroup takes REDUCE_QUADS columns of one chunk, and each thread one column of a slice of its rows.
//
// Rows that no tile wrote hold anything. They cancel, as the scatter only takes differences between sums, modulo 2^32.

@group(0) @binding(1) var<storage, read_write> counts: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> sums: array<vec4u>;

const REDUCE_THREADS = 256u;
const SLICES = REDUCE_THREADS / REDUCE_QUADS;

var<workgroup> slice_sums: array<vec4u, 2u * REDUCE_THREADS>;

@compute @workgroup_size(REDUCE_THREADS)
fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u) {
    let column = id.x * REDUCE_QUADS + thread % REDUCE_QUADS;
    let slice = thread / REDUCE_QUADS;
    let slice_rows = divide_up(params.chunk_rows, SLICES);
    let first = id.y * params.chunk_rows + slice * slice_rows;
    let end = min(first + slice_rows, min((id.y + 1u) * params.chunk_rows, params.tiles + 1u));

    var own = vec4u();
    for (var row = first; row < end; row++) {
        own += counts[row * ROW_QUADS + column];
    }
    var sum = own;
    var at = thread;
    for (var back = REDUCE_QUADS; back < REDUCE_THREADS; back *= 2u) {
        slice_sums[at] = sum;
        workgroupBarrier();
        if thread >= back {
            sum += slice_sums[at - back];
        }
        at ^= REDUCE_THREADS;
    }
    if slice == SLICES - 1u {
        sums[id.y * ROW_QUADS + column] = sum;
    }
    sum -= own;
    for (var row = first; row < end; row++) {
        let counted = counts[row * ROW_QUADS + column];
        counts[row * ROW_QUADS + column] = sum;
        sum += counted;
    }
}
