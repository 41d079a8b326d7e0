// Which keys a workgroup of the count or the scatter takes. Needs `fn span_of(tile: u32) -> Span`.

struct Tile {
    span: Span,
    first_key: u32,
    // Zero for a spare workgroup.
    length: u32,
}

fn tile_count(span: Span) -> u32 {
    return divide_up(span.end_key - span.first_key, TILE);
}

fn tile_at(tile: u32) -> Tile {
    if tile >= params.tiles {
        return Tile();
    }
    let span = span_of(tile);
    if tile - span.first_tile >= tile_count(span) {
        return Tile();
    }
    let first_key = span.first_key + (tile - span.first_tile) * TILE;
    return Tile(span, first_key, min(span.end_key - first_key, TILE));
}
