//! Writing counted loops out.
//!
//! WGSL has no way to ask for this, and the guard that wgpu puts on every loop stops drivers from doing it themselves.
//! An array that a loop indexes then lives in memory, and each load waits for the one before.

use std::fmt::Write;

/// Replaces each `for (var NAME = FIRSTu; NAME < bound; NAME++) {…}` with a copy of its body for each value below `end`.
pub(crate) fn unroll(source: &str, bound: &str, end: u32) -> String {
    const OPENING: &str = "for (var ";
    let (mut done, mut rest) = (String::new(), source);
    while let Some((before, after)) = rest.split_once(OPENING) {
        done.push_str(before);
        rest = after;
        let Some((name, first, body, after)) = parse_loop(after, bound) else {
            done.push_str(OPENING);
            continue;
        };
        let body = unroll(body, bound, end);
        for value in first..end {
            _ = write!(done, "{{ let {name} = {value}u;{body}}}");
        }
        rest = after;
    }
    done + rest
}

/// The loop's variable, its first value, its body and the text after it.
fn parse_loop<'a>(text: &'a str, bound: &str) -> Option<(&'a str, u32, &'a str, &'a str)> {
    let (name, text) = text.split_once(" = ")?;
    let (first, text) = text.split_once("u; ")?;
    let text = text.strip_prefix(&format!("{name} < {bound}; {name}++) {{"))?;
    let mut depth = 1;
    let length = text.find(|letter| {
        depth += i32::from(letter == '{') - i32::from(letter == '}');
        depth == 0
    })?;
    Some((name, first.parse().ok()?, &text[..length], &text[length + 1..]))
}

#[cfg(test)]
mod tests {
    use super::unroll;

    #[test]
    fn only_loops_up_to_the_bound_are_written_out() {
        let other = "for (var k = 0u; k < NN; k++) {";
        let source =
            format!("{other} for (var i = 1u; i < N; i++) {{ for (var j = 2u; j < N; j++) {{ if a {{}} }}}} }}");
        let inner = "{ let j = 2u; if a {} }";
        assert_eq!(unroll(&source, "N", 3), format!("{other} {{ let i = 1u; {inner}}}{{ let i = 2u; {inner}}} }}"));
    }
}
