//! The statements of an OBJ file, or of a part of one.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};

use crate::{
    Geometry, LoadOptions,
    corners::fan,
    error::Result,
    text::{Scanner, quoted},
};

/// What a face's corner indexes, in the order of `v/vt/vn`.
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];
/// The statement that adds to each of the [`LISTS`].
const LIST_KEYWORDS: [&str; 3] = ["v", "vt", "vn"];

/// A corner's texture coordinate and normal, counted from 1; 0 for none.
pub(super) type Extras = [u32; 2];

/// What a run of statements says. Indices count from the start of the file.
#[derive(Default)]
pub(super) struct Obj<'a> {
    /// Its colours reach to the last vertex that has one.
    pub geometry: Geometry,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// For each triangle up to the last one that has any.
    pub extras: Vec<[Extras; 3]>,
    /// The triangles of each face that has several.
    pub fans: Vec<Range<usize>>,
    pub libraries: Vec<&'a str>,
    /// Each `usemtl`: the first triangle that it applies to, and its name.
    pub material_runs: Vec<(usize, &'a str)>,
    pub has_free_form_surfaces: bool,
    geometry_only: bool,
    /// What positions are measured from.
    origin: Vec3,
    /// The lengths of the [`LISTS`] so far, in the whole file.
    counts: [usize; 3],
    /// The highest index into each of the [`LISTS`] that lay ahead of its face, and where that face is.
    ahead: [Option<(usize, Scanner<'a>)>; 3],
    polygon: Vec<u32>,
    polygon_extras: Vec<Extras>,
}

/// How much the statements add to each of the [`LISTS`].
pub(super) fn count(mut scanner: Scanner) -> [usize; 3] {
    let mut counts = [0; 3];
    while let Some(keyword) = scanner.next_word() {
        if let Some(list) = LIST_KEYWORDS.iter().position(|name| keyword.eq_ignore_ascii_case(name)) {
            counts[list] += 1;
        }
        finish_statement(keyword, &mut scanner);
    }
    counts
}

/// Moves past what is left of a statement, which may be continued on further lines unless it ends in a name.
fn finish_statement(keyword: &str, scanner: &mut Scanner) {
    if keyword.eq_ignore_ascii_case("usemtl") || keyword.eq_ignore_ascii_case("mtllib") {
        scanner.skip_line();
    }
    while scanner.word().is_some() {}
}

impl<'a> Obj<'a> {
    /// Reads statements that follow others which have given the [`LISTS`] the lengths `counts`.
    pub fn read(mut scanner: Scanner<'a>, counts: [usize; 3], options: LoadOptions, origin: Vec3) -> Result<Self> {
        let mut obj = Self { geometry_only: options.geometry_only, origin, counts, ..Self::default() };
        while let Some(keyword) = scanner.next_word() {
            obj.read_statement(keyword, &mut scanner)?;
            finish_statement(keyword, &mut scanner);
        }
        Ok(obj)
    }

    pub fn followed_by(mut self, next: Self) -> Self {
        let (vertices, triangles) = (self.geometry.positions.len(), self.geometry.triangles.len());
        if !next.geometry.colors.is_empty() {
            self.geometry.colors.resize(vertices, Vec4::NAN);
            self.geometry.colors.extend(next.geometry.colors);
        }
        if !next.extras.is_empty() {
            self.extras.resize(triangles, Default::default());
            self.extras.extend(next.extras);
        }
        self.geometry.positions.extend(next.geometry.positions);
        self.geometry.triangles.extend(next.geometry.triangles);
        self.fans.extend(next.fans.iter().map(|fan| triangles + fan.start..triangles + fan.end));
        self.uvs.extend(next.uvs);
        self.normals.extend(next.normals);
        self.libraries.extend(next.libraries);
        self.material_runs.extend(next.material_runs.iter().map(|&(start, name)| (triangles + start, name)));
        self.has_free_form_surfaces |= next.has_free_form_surfaces;
        self.counts = next.counts;
        for (list, ahead) in next.ahead.into_iter().enumerate() {
            if let Some((index, scanner)) = ahead {
                self.note_ahead(list, index, &scanner);
            }
        }
        self
    }

    /// Checks the indices that lay ahead of their faces, once the whole file is read.
    pub fn check_indices(&self) -> Result<()> {
        for (list, (&count, ahead)) in self.counts.iter().zip(&self.ahead).enumerate() {
            // Tools that strip normals or texture coordinates often leave the faces' references to them.
            if let Some((index, scanner)) = ahead.filter(|&(index, _)| index > count && (list == 0 || count > 0)) {
                return Err(out_of_range(list, index as i64, count, &scanner));
            }
        }
        Ok(())
    }

    fn note_ahead(&mut self, list: usize, index: usize, scanner: &Scanner<'a>) {
        if self.ahead[list].is_none_or(|(highest, _)| index > highest) {
            self.ahead[list] = Some((index, *scanner));
        }
    }

    fn read_statement(&mut self, keyword: &str, scanner: &mut Scanner<'a>) -> Result<()> {
        let is = |name: &str| keyword.eq_ignore_ascii_case(name);
        if is("v") {
            self.read_vertex(scanner)?;
        } else if is("f") {
            self.read_face(scanner)?;
        } else if is("vt") {
            self.counts[1] += 1;
            if !self.geometry_only {
                self.uvs.push(Vec2::new(scanner.number()?, 1.0 - scanner.optional_number()?.unwrap_or(0.0)));
            }
        } else if is("vn") {
            self.counts[2] += 1;
            if !self.geometry_only {
                self.normals.push(scanner.vec3()?.normalize_or_zero());
            }
        } else if is("usemtl") {
            self.material_runs.push((self.geometry.triangles.len(), scanner.rest_of_line()));
        } else if is("mtllib") {
            self.libraries.push(scanner.rest_of_line());
        } else if is("surf") {
            self.has_free_form_surfaces = true;
        } else if !is_other_statement(keyword) {
            return Err(scanner.error(format_args!("{} is not an OBJ statement", quoted(keyword))));
        }
        Ok(())
    }

    fn read_vertex(&mut self, scanner: &mut Scanner) -> Result<()> {
        self.geometry.positions.push(scanner.position(self.origin)?);
        self.counts[0] += 1;
        // A lone fourth number is a weight, which only rational curves use.
        if !self.geometry_only
            && let (Some(red), Some(green)) = (scanner.optional_number()?, scanner.optional_number()?)
        {
            let color = Vec4::new(red, green, scanner.number()?, scanner.optional_number()?.unwrap_or(f32::NAN));
            self.geometry.colors.resize(self.geometry.positions.len() - 1, Vec4::NAN);
            self.geometry.colors.push(color);
        }
        Ok(())
    }

    fn read_face(&mut self, scanner: &mut Scanner<'a>) -> Result<()> {
        self.polygon.clear();
        self.polygon_extras.clear();
        while let Some(word) = scanner.word() {
            let indices = parse_corner(word.as_bytes());
            let [v, vt, vn] =
                indices.ok_or_else(|| scanner.error(format!("{} is not a face's corner", quoted(word))))?;
            if v == 0 {
                return Err(scanner.error("a face uses vertex 0, but OBJ counts from 1"));
            }
            let vertex = self.resolve(0, v, scanner)?;
            self.polygon.push(vertex - 1);
            if !self.geometry_only {
                let extras = [self.resolve(1, vt, scanner)?, self.resolve(2, vn, scanner)?];
                self.polygon_extras.push(extras);
            }
        }
        if self.polygon.len() < 3 && scanner.is_at_end() {
            return Err(scanner.missing("a face's corner"));
        }
        if self.polygon_extras.iter().any(|&extras| extras != [0; 2]) {
            self.extras.resize(self.geometry.triangles.len(), Default::default());
            self.extras.extend(fan(&self.polygon_extras));
        }
        self.fans.extend(self.geometry.add_polygon(&self.polygon));
        Ok(())
    }

    /// Makes an index into one of the [`LISTS`] count from its start.
    #[inline]
    fn resolve(&mut self, list: usize, index: i32, scanner: &Scanner<'a>) -> Result<u32> {
        let (count, distance) = (self.counts[list], index.unsigned_abs() as usize);
        if distance > count {
            if index < 0 {
                return Err(out_of_range(list, index.into(), count, scanner));
            }
            self.note_ahead(list, distance, scanner);
        }
        Ok(if index < 0 { count + 1 - distance } else { distance } as u32)
    }
}

/// Whether a word can be a statement that adds no triangles: a group, a smoothing group, a curve or an exporter's own.
/// Skipping anything else, such as `v1.5`, could lose a vertex and shift every later index.
fn is_other_statement(keyword: &str) -> bool {
    keyword == "curv2" || keyword.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
}

/// Reads `v`, `v/vt`, `v//vn` or `v/vt/vn`, with 0 for what is absent.
#[inline]
fn parse_corner(word: &[u8]) -> Option<[i32; 3]> {
    let mut indices = [0; 3];
    let (mut list, mut sign, mut is_at_start) = (0, 1, true);
    for &byte in word {
        match byte {
            b'0'..=b'9' => {
                indices[list] = i32::checked_mul(indices[list], 10)?.checked_add(sign * i32::from(byte - b'0'))?
            }
            b'/' if list < 2 => (list, sign) = (list + 1, 1),
            b'-' if is_at_start => sign = -1,
            b'+' if is_at_start => {}
            _ => return None,
        }
        is_at_start = byte == b'/';
    }
    Some(indices)
}

#[cold]
fn out_of_range(list: usize, index: i64, count: usize, scanner: &Scanner) -> crate::ErrorKind {
    scanner.error(format_args!("a face uses {} {index}, but there are only {count}", LISTS[list]))
}
