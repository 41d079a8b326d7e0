//! Wavefront OBJ. The whole file becomes one geometry, so that its faces keep their numbers.

mod mtl;
mod statements;

use std::{collections::HashMap, ops::Range};

use glam::{Affine3A, Vec3, Vec4};
use rayon::prelude::*;

use self::statements::{Extras, Obj};
use crate::{
    LoadOptions, Scene, color, concave,
    error::{Result, ensure, in_order},
    files::Files,
    text::{self, Scanner},
};

pub(crate) fn load(bytes: &[u8], files: &Files, options: LoadOptions, origin: Vec3) -> Result<Scene> {
    let text = text::decode(bytes);
    let mut obj = read_in_parts(&text, options, origin)?;
    obj.check_indices()?;
    ensure!(!obj.geometry.positions.is_empty(), "it has no vertices, so it is cut off or is not an OBJ file");
    concave::apply(&concave::mend(&mut obj.geometry, &obj.fans), &mut obj.extras);
    let mut scene = Scene::default();
    if !options.geometry_only {
        attach_attributes(&mut obj);
        attach_materials(&mut obj, files, &mut scene)?;
    }
    if obj.has_free_form_surfaces {
        scene.warnings.push("free-form surfaces are left out".to_owned());
    }
    let mesh = scene.add_mesh(obj.geometry);
    scene.add_instance(mesh, Affine3A::IDENTITY);
    Ok(scene)
}

/// Reads parts of the text side by side. Indices may count back from their line, so a first pass counts what comes
/// before each part.
fn read_in_parts(text: &str, options: LoadOptions, origin: Vec3) -> Result<Obj<'_>> {
    let parts = split(text);
    let scanners: Vec<_> = parts.into_iter().map(|part| Scanner::starting_at(&text[..part.end], part.start)).collect();
    let counts: Vec<_> = scanners[..scanners.len() - 1].par_iter().map(|&part| statements::count(part)).collect();
    let mut before = vec![[0; 3]];
    for (part, counts) in counts.into_iter().enumerate() {
        before.push([0, 1, 2].map(|list| before[part][list] + counts[list]));
    }
    let parts =
        in_order(scanners.into_par_iter().zip(before).map(|(part, before)| Obj::read(part, before, options, origin)))?;
    Ok(parts.into_iter().reduce(Obj::followed_by).unwrap_or_default())
}

/// Up to one range a thread, each of whole statements. There is at least one.
fn split(text: &str) -> Vec<Range<usize>> {
    /// About a millisecond of work.
    const LEAST_PART_BYTES: usize = 1 << 18;
    let size = LEAST_PART_BYTES.max(text.len().div_ceil(rayon::current_num_threads()));
    let ends_statement =
        |&at: &usize| text.as_bytes()[at] == b'\n' && !text[..at].trim_end_matches([' ', '\t', '\r']).ends_with('\\');
    let (mut parts, mut start) = (Vec::new(), 0);
    while let Some(end) = (start + size..text.len()).find(ends_statement) {
        parts.push(start..end + 1);
        start = end + 1;
    }
    parts.push(start..text.len());
    parts
}

fn attach_attributes(obj: &mut Obj) {
    let geometry = &mut obj.geometry;
    if !geometry.colors.is_empty() {
        geometry.colors.resize(geometry.positions.len(), Vec4::NAN);
        color::linearize(&mut geometry.colors);
    }
    if !obj.extras.is_empty() {
        obj.extras.resize(geometry.triangles.len(), Default::default());
        let extras = geometry.split_vertices(&obj.extras);
        geometry.uvs[0] = gather(&obj.uvs, &extras, 0);
        geometry.normals = gather(&obj.normals, &extras, 1);
    }
}

fn attach_materials(obj: &mut Obj, files: &Files, scene: &mut Scene) -> Result<()> {
    let geometry = &mut obj.geometry;
    let starts = || [(0, "")].into_iter().chain(obj.material_runs.iter().copied());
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
        mtl::load(&obj.libraries, &names, has_colors, files, scene)?;
    }
    Ok(())
}

/// One of the two attributes that vertices have indices of, or nothing if none has.
fn gather<T: Copy + Default>(values: &[T], extras: &[Extras], which: usize) -> Vec<T> {
    if values.is_empty() || extras.iter().all(|extras| extras[which] == 0) {
        return Vec::new();
    }
    let value = |index: u32| index.checked_sub(1).map_or(T::default(), |index| values[index as usize]);
    extras.iter().map(|extras| value(extras[which])).collect()
}
