// Each long segment is sorted by itself, as segments.wgsl listed them.

@group(0) @binding(1) var<storage, read> spans: array<Span>;

fn span_of(tile: u32) -> Span {
    return spans[tile];
}
