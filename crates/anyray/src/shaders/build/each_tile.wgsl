// The entry point of a stage that declares `fn do_tile(span: Span, tile: u32, lane: u32)`, for tiles from 0 up.

@compute @workgroup_size(TILE)
fn main(
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) counts: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let tile = workgroup_index(id, counts);
    let span = span_of(tile);
    if tile < span.first_tile + span.tile_count && (EVERY_LEVEL || tile < span.leaf_slots / TILE) {
        do_tile(span, tile, lane);
    }
}
