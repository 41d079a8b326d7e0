//! Wavefront OBJ. The whole file becomes one geometry, so that its faces keep their numbers.

mod mtl;

use std::collections::HashMap;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::{
    Geometry, LoadOptions, Scene, color,
    corners::fan,
    error::{Result, ensure},
    files::Files,
    text::{self, Scanner, quoted},
};

pub(crate) fn load(bytes: &[u8], files: &Files, options: LoadOptions) -> Result<Scene> {
    let text = text::decode(bytes);
    let mut obj = Obj { geometry_only: options.geometry_only, ..Obj::default() };
    let mut scanner = Scanner::new(&text);
    while let Some(keyword) = scanner.next_word() {
        obj.read_statement(keyword, &mut scanner)?;
        // Word by word, as the line may be continued.
        while scanner.word().is_some() {}
    }
    obj.finish(files)
}

/// What a face's corner indexes, in the order of `v/vt/vn`.
const LISTS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// A corner's texture coordinate and normal, counted from 1; 0 for none.
type Extras = [u32; 2];

#[derive(Default)]
struct Obj<'a> {
    geometry_only: bool,
    geometry: Geometry,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The lengths of the [`LISTS`] so far.
    counts: [usize; 3],
    /// The highest index into each of the [`LISTS`] that lay ahead of its face, and where that face is.
    ahead: [Option<(usize, Scanner<'a>)>; 3],
    /// For each triangle up to the last one that has any.
    extras: Vec<[Extras; 3]>,
    libraries: Vec<&'a str>,
    /// Each `usemtl`: the first triangle that it applies to, and its name.
    material_runs: Vec<(usize, &'a str)>,
    has_free_form_surfaces: bool,
    polygon: Vec<u32>,
    polygon_extras: Vec<Extras>,
}

impl<'a> Obj<'a> {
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
        self.geometry.positions.push(scanner.vec3()?);
        self.counts[0] += 1;
        // A lone fourth number is a weight, which only rational curves use.
        if !self.geometry_only
            && let (Some(red), Some(green)) = (scanner.optional_number()?, scanner.optional_number()?)
        {
            let color = Vec4::new(red, green, scanner.number()?, scanner.optional_number()?.unwrap_or(f32::NAN));
            self.geometry.colors.resize(self.counts[0] - 1, Vec4::NAN);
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
        self.geometry.add_polygon(&self.polygon);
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
            if self.ahead[list].is_none_or(|(highest, _)| distance > highest) {
                self.ahead[list] = Some((distance, *scanner));
            }
        }
        Ok(if index < 0 { count + 1 - distance } else { distance } as u32)
    }

    fn finish(mut self, files: &Files) -> Result<Scene> {
        for (list, (&count, ahead)) in self.counts.iter().zip(&self.ahead).enumerate() {
            // Tools that strip normals or texture coordinates often leave the faces' references to them.
            if let Some((index, scanner)) = ahead.filter(|&(index, _)| index > count && (list == 0 || count > 0)) {
                return Err(out_of_range(list, index as i64, count, &scanner));
            }
        }
        ensure!(self.counts[0] > 0, "it has no vertices, so it is cut off or is not an OBJ file");
        let mut scene = Scene::default();
        if self.has_free_form_surfaces {
            scene.warnings.push("free-form surfaces are left out".to_owned());
        }
        if !self.geometry_only {
            self.attach_attributes();
            self.attach_materials(files, &mut scene)?;
        }
        let mesh = scene.add_mesh(self.geometry);
        scene.add_instance(mesh, Affine3A::IDENTITY);
        Ok(scene)
    }

    fn attach_attributes(&mut self) {
        let geometry = &mut self.geometry;
        if !geometry.colors.is_empty() {
            geometry.colors.resize(geometry.positions.len(), Vec4::NAN);
            color::linearize(&mut geometry.colors);
        }
        if !self.extras.is_empty() {
            self.extras.resize(geometry.triangles.len(), Default::default());
            let extras = geometry.split_vertices(&self.extras);
            geometry.uvs[0] = gather(&self.uvs, &extras, 0);
            geometry.normals = gather(&self.normals, &extras, 1);
        }
    }

    fn attach_materials(&mut self, files: &Files, scene: &mut Scene) -> Result<()> {
        let geometry = &mut self.geometry;
        let starts = || [(0, "")].into_iter().chain(self.material_runs.iter().copied());
        let ends = starts().skip(1).map(|(start, _)| start).chain([geometry.triangles.len()]);
        let mut names = Vec::new();
        let mut indices = HashMap::new();
        for ((_, name), end) in starts().zip(ends).filter(|&((start, _), end)| start < end) {
            let index = *indices.entry(name).or_insert_with(|| {
                names.push(name);
                names.len() as u32 - 1
            });
            geometry.triangle_materials.resize(end, index);
        }
        let has_colors = !geometry.colors.is_empty();
        if names.len() < 2 {
            geometry.triangle_materials = Vec::new();
        }
        if has_colors || names.iter().any(|name| !name.is_empty()) {
            geometry.material = (names.len() == 1).then_some(0);
            mtl::load(&self.libraries, &names, has_colors, files, scene)?;
        }
        Ok(())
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

/// One of the two attributes that vertices have indices of, or nothing if none has.
fn gather<T: Copy + Default>(values: &[T], extras: &[Extras], which: usize) -> Vec<T> {
    if values.is_empty() || extras.iter().all(|extras| extras[which] == 0) {
        return Vec::new();
    }
    let value = |index: u32| index.checked_sub(1).map_or(T::default(), |index| values[index as usize]);
    extras.iter().map(|extras| value(extras[which])).collect()
}
