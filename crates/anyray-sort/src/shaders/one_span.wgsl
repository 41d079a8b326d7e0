// All the keys are sorted together.

fn span_of(tile: u32) -> Span {
    return Span(0u, key_count(), 0u);
}
