//! STL, binary and ASCII.

use glam::Vec3;

use crate::{
    Geometry, Scene, concave,
    error::{Result, ensure},
    limits,
    text::{self, Scanner, quoted},
};

/// 80 free bytes and a count.
const HEADER_BYTES: usize = 84;
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;

pub(crate) fn load(bytes: &[u8], origin: Vec3) -> Result<Scene> {
    let mut welder = Welder::default();
    if is_text(bytes) {
        read_ascii(&text::decode(bytes), origin, &mut welder)
    } else {
        read_binary(bytes, origin, &mut welder)
    }?;
    Ok(welder.geometry.into())
}

/// Binary files often begin with `solid` too, but their count and first facets hold control characters.
fn is_text(bytes: &[u8]) -> bool {
    let head = text::decode(&bytes[..bytes.len().min(HEADER_BYTES + 4 * FACET_BYTES)]);
    let has_binary_size = binary_count(bytes).is_some_and(|count| binary_size(count) == bytes.len() as u64);
    !has_binary_size && !head.chars().any(|c| c.is_ascii_control() && !c.is_ascii_whitespace())
}

fn binary_count(bytes: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(..HEADER_BYTES)?.last_chunk()?))
}

fn binary_size(count: u32) -> u64 {
    HEADER_BYTES as u64 + u64::from(count) * FACET_BYTES as u64
}

fn read_binary(bytes: &[u8], origin: Vec3, welder: &mut Welder) -> Result<()> {
    ensure!(bytes.len() >= HEADER_BYTES, "the file is cut off within the header of a binary STL");
    let count = binary_count(bytes).unwrap_or_default() as usize;
    let (facets, remainder) = bytes[HEADER_BYTES..].as_chunks::<FACET_BYTES>();
    let held = facets.len();
    ensure!(
        count <= held,
        "the file is cut off or is not STL: its header counts {count} triangles, and it holds {held}"
    );
    // Some exporters append padding or metadata, but a whole number of further facets means that the count is wrong.
    let is_padding = !remainder.is_empty() || facets[count..].as_flattened().iter().all(|&byte| byte == 0);
    ensure!(is_padding, "its header counts {count} triangles, but it holds {held}");
    limits::TRIANGLES.check(count as u64)?;
    for facet in &facets[..count] {
        let words = facet.as_chunks::<4>().0;
        let corner = |at: usize| Vec3::from_array(std::array::from_fn(|axis| f32::from_le_bytes(words[at + axis])));
        let triangle = [3, 6, 9].map(|at| welder.vertex(corner(at) - origin));
        welder.geometry.triangles.push(triangle);
    }
    Ok(())
}

fn read_ascii(text: &str, origin: Vec3, welder: &mut Welder) -> Result<()> {
    let mut scanner = Scanner::new(text);
    let mut polygon = Vec::new();
    let mut is_closed = false;
    while let Some(word) = scanner.next_word() {
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        is_closed =
            is("endsolid") || (is("end") && scanner.word().is_some_and(|next| next.eq_ignore_ascii_case("solid")));
        if is("vertex") {
            polygon.push(welder.vertex(scanner.position(origin)?));
        } else if is("endloop") {
            if polygon.len() < 3 {
                return Err(scanner.error(format_args!("a facet has only {} vertices", polygon.len())));
            }
            let fan = welder.geometry.add_polygon(&polygon);
            concave::mend(&mut welder.geometry, fan.as_slice());
            polygon.clear();
        } else if !polygon.is_empty() && !scanner.is_at_end() {
            return Err(scanner.error(format_args!("expected \"vertex\" or \"endloop\", not {}", quoted(word))));
        } else if is("normal") {
            // The winding says the same, and exporters write zeros and NaNs here.
            for _ in 0..3 {
                scanner.word();
            }
        } else if is_closed || is("solid") || is("color") {
            scanner.skip_line();
        } else if !(is("facet") || is("outer") || is("loop") || is("endfacet") || scanner.is_at_end()) {
            return Err(scanner.error(format_args!("{} is not an STL keyword", quoted(word))));
        }
    }
    if is_closed { Ok(()) } else { Err(scanner.missing("\"endsolid\"")) }
}

/// Joins the copies that STL stores of each vertex. Neighbouring facets are near each other in a file, so a table of
/// recent vertices that fits the cache finds most copies, and one that it misses only costs memory.
struct Welder {
    geometry: Geometry,
    recent: Vec<u32>,
}

impl Welder {
    const TABLE_BITS: u32 = 16;

    fn vertex(&mut self, position: Vec3) -> u32 {
        /// 2^64 over the golden ratio, the multiplier of Fibonacci hashing.
        const SCATTER: u64 = 0x9E37_79B9_7F4A_7C15;
        let bits = |position: Vec3| position.to_array().map(f32::to_bits);
        let hash = bits(position).iter().fold(0, |hash: u64, &word| (hash ^ u64::from(word)).wrapping_mul(SCATTER));
        let slot = &mut self.recent[(hash >> (u64::BITS - Self::TABLE_BITS)) as usize];
        let positions = &mut self.geometry.positions;
        if positions.get(*slot as usize).is_none_or(|&known| bits(known) != bits(position)) {
            *slot = positions.len() as u32;
            positions.push(position);
        }
        *slot
    }
}

impl Default for Welder {
    fn default() -> Self {
        Self { geometry: Geometry::default(), recent: vec![0; 1 << Self::TABLE_BITS] }
    }
}
