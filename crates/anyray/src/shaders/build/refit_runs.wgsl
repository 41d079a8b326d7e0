// Joins a tile of the runs of one level into longer ones. Runs past a job's leaves hold rubbish, which nothing asks for.

@group(0) @binding(1) var<storage, read_write> boxes: array<Box>;
@group(0) @binding(2) var<uniform> level: u32;

@compute @workgroup_size(TILE)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    write_longer_runs(level, id.x, lane, boxes[run_index(level, id.x * TILE + lane)]);
}
