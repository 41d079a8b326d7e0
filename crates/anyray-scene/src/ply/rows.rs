//! What the rows of a PLY file's elements mean.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4};
use ply_rs_bw::ply::{ElementDef, Header, PropertyType, ScalarType};

use super::body::Body;
use crate::{
    Geometry, LoadOptions, color, concave,
    corners::fan,
    error::{Result, ensure, malformed},
};

// Where a row keeps each scalar property.
const POSITION: usize = 0;
const NORMAL: usize = 3;
const COLOR: usize = 6;
const UV: usize = 10;
const TEXTURE_NUMBER: usize = 12;
const IGNORED: usize = 13;

/// What becomes of a property.
#[derive(Clone, Copy, PartialEq)]
enum Target {
    Scalar(usize),
    Indices,
    CornerUvs,
    IgnoredList,
}

impl Target {
    fn of(name: &str, kind: &PropertyType, options: LoadOptions) -> Self {
        let slot = match (name.strip_prefix("diffuse_").unwrap_or(name), kind) {
            ("vertex_indices" | "vertex_index", PropertyType::List(..)) => return Self::Indices,
            ("texcoord", PropertyType::List(..)) if !options.geometry_only => return Self::CornerUvs,
            (_, PropertyType::List(..)) => return Self::IgnoredList,
            ("x", _) => POSITION,
            ("y", _) => POSITION + 1,
            ("z", _) => POSITION + 2,
            _ if options.geometry_only => IGNORED,
            ("nx", _) => NORMAL,
            ("ny", _) => NORMAL + 1,
            ("nz", _) => NORMAL + 2,
            ("red" | "r", _) => COLOR,
            ("green" | "g", _) => COLOR + 1,
            ("blue" | "b", _) => COLOR + 2,
            ("alpha" | "a", _) => COLOR + 3,
            ("s" | "u" | "texture_u" | "texture_s", _) => UV,
            ("t" | "v" | "texture_v" | "texture_t", _) => UV + 1,
            ("texnumber", _) => TEXTURE_NUMBER,
            _ => IGNORED,
        };
        Self::Scalar(slot)
    }
}

/// Reads one element's rows, holding the latest.
struct Rows<'a> {
    element: &'a ElementDef,
    properties: Vec<(Target, &'a PropertyType)>,
    scalars: [f32; IGNORED + 1],
    /// What each scalar is measured from.
    origins: [f64; IGNORED + 1],
    /// -1, which ends a triangle strip, is `u32::MAX`.
    indices: Vec<u32>,
    corner_uvs: Vec<f32>,
    color_unit: f32,
}

impl<'a> Rows<'a> {
    fn new(element: &'a ElementDef, options: LoadOptions, origin: Vec3) -> Self {
        let properties =
            element.properties.values().map(|p| (Target::of(&p.name, &p.data_type, options), &p.data_type));
        let properties: Vec<_> = properties.collect();
        let color_unit = match properties.iter().find(|(target, _)| *target == Target::Scalar(COLOR)) {
            Some((_, PropertyType::Scalar(ScalarType::UChar))) => u8::MAX.into(),
            Some((_, PropertyType::Scalar(ScalarType::UShort))) => u16::MAX.into(),
            _ => 1.0,
        };
        let mut origins = [0.0; _];
        origin.as_dvec3().write_to_slice(&mut origins[POSITION..]);
        Self {
            element,
            properties,
            scalars: [f32::NAN; _],
            origins,
            indices: Vec::new(),
            corner_uvs: Vec::new(),
            color_unit,
        }
    }

    fn has(&self, wanted: Target) -> bool {
        self.properties.iter().any(|&(target, _)| target == wanted)
    }

    fn has_scalars(&self, first: usize, count: usize) -> bool {
        (first..first + count).all(|slot| self.has(Target::Scalar(slot)))
    }

    fn color(&self) -> Vec4 {
        Vec4::from_slice(&self.scalars[COLOR..]) / self.color_unit
    }

    /// Nothing is set aside from the header's count, so memory grows only with the rows that are really there.
    fn for_each(&mut self, body: &mut impl Body, mut visit: impl FnMut(&Self) -> Result<()>) -> Result<()> {
        let ElementDef { name, count, .. } = self.element;
        for row in 0..if self.properties.is_empty() { 0 } else { *count } {
            if let Err(error) = self.read(body).and_then(|()| visit(self)) {
                return Err(error.within(format_args!("{name} {row} of {count}")));
            }
        }
        Ok(())
    }

    #[inline]
    fn read(&mut self, body: &mut impl Body) -> Result<()> {
        body.begin_row();
        self.indices.clear();
        self.corner_uvs.clear();
        for &(target, kind) in &self.properties {
            match (target, kind) {
                (Target::Scalar(slot), PropertyType::Scalar(kind)) => {
                    self.scalars[slot] = (body.value(kind)? - self.origins[slot]) as f32
                }
                (_, PropertyType::Scalar(_)) => {}
                (_, PropertyType::List(length_kind, kind)) => {
                    let length = body.value(length_kind)?;
                    ensure!(f64::from(length as u32) == length, "a list has a length of {length}");
                    for _ in 0..length as u32 {
                        let value = body.value(kind)?;
                        if target == Target::Indices {
                            ensure!(f64::from(value as i32) == value && value >= -1.0, "{value} is not a vertex index");
                            self.indices.push(value as i32 as u32);
                        } else if target == Target::CornerUvs {
                            self.corner_uvs.push(value as f32);
                        }
                    }
                }
            }
        }
        body.end_row()
    }
}

/// What faces give each triangle's corners.
#[derive(Default)]
struct Corners {
    uvs: Vec<[Vec2; 3]>,
    colors: Vec<Vec4>,
    /// The triangles of each face that has several.
    fans: Vec<Range<usize>>,
}

pub(super) fn read_elements(
    header: &Header,
    mut body: impl Body,
    options: LoadOptions,
    origin: Vec3,
) -> Result<Geometry> {
    let vertex_count = header.elements.get("vertex").ok_or_else(|| malformed!("it has no \"vertex\" element"))?.count;
    let mut geometry = Geometry::default();
    let mut corners = Corners::default();
    for element in header.elements.values() {
        let mut rows = Rows::new(element, options, origin);
        match element.name.as_str() {
            "vertex" => read_vertices(&mut rows, &mut body, &mut geometry),
            "face" => read_faces(&mut rows, &mut body, vertex_count, &mut geometry, &mut corners),
            "tristrips" => {
                ensure!(
                    !header.elements.contains_key("face") || header.elements["face"].count == 0,
                    "it has both faces and strips"
                );
                rows.for_each(&mut body, |row| add_strips(&row.indices, vertex_count, &mut geometry))
            }
            _ => rows.for_each(&mut body, |_| Ok(())),
        }?;
    }
    body.finish()?;
    concave::apply(&concave::mend(&mut geometry, &corners.fans), &mut corners.uvs);

    color::linearize(&mut geometry.colors);
    if geometry.colors.is_empty() && !corners.colors.is_empty() {
        color::linearize(&mut corners.colors);
        geometry.colors = geometry.split_by_floats(&corners.colors.iter().map(|&color| [color; 3]).collect::<Vec<_>>());
    }
    if !corners.uvs.is_empty() {
        geometry.uvs[0] = geometry.split_by_floats(&corners.uvs);
    }
    Ok(geometry)
}

/// PLY counts v from the bottom of the image.
fn uv_from_top(uv: &[f32]) -> Vec2 {
    Vec2::new(uv[0], 1.0 - uv[1])
}

fn read_vertices(rows: &mut Rows, body: &mut impl Body, geometry: &mut Geometry) -> Result<()> {
    ensure!(rows.has_scalars(POSITION, 3), "its vertices lack one of the properties x, y and z");
    let [has_normals, has_colors, has_uvs] = [(NORMAL, 3), (COLOR, 3), (UV, 2)].map(|(at, n)| rows.has_scalars(at, n));
    rows.for_each(body, |row| {
        geometry.positions.push(Vec3::from_slice(&row.scalars[POSITION..]));
        if has_normals {
            geometry.normals.push(Vec3::from_slice(&row.scalars[NORMAL..]).normalize_or_zero());
        }
        if has_colors {
            geometry.colors.push(row.color());
        }
        if has_uvs {
            geometry.uvs[0].push(uv_from_top(&row.scalars[UV..]));
        }
        Ok(())
    })
}

fn read_faces(
    rows: &mut Rows,
    body: &mut impl Body,
    vertex_count: usize,
    geometry: &mut Geometry,
    corners: &mut Corners,
) -> Result<()> {
    ensure!(rows.has(Target::Indices) || rows.element.count == 0, "its faces have no list named \"vertex_indices\"");
    let (has_uvs, has_colors) = (rows.has(Target::CornerUvs), rows.has_scalars(COLOR, 3));
    let has_texture_numbers = rows.has_scalars(TEXTURE_NUMBER, 1);
    let mut uvs = Vec::new();
    rows.for_each(body, |row| {
        check_indices(&row.indices, vertex_count)?;
        corners.fans.extend(geometry.add_polygon(&row.indices));
        if has_uvs {
            uvs.clear();
            uvs.extend(row.corner_uvs.as_chunks::<2>().0.iter().map(|uv| uv_from_top(uv)));
            uvs.resize(row.indices.len(), Vec2::ZERO);
            corners.uvs.extend(fan(&uvs));
        }
        if has_colors {
            corners.colors.resize(geometry.triangles.len(), row.color());
        }
        if has_texture_numbers {
            geometry.triangle_materials.resize(geometry.triangles.len(), row.scalars[TEXTURE_NUMBER] as u32);
        }
        Ok(())
    })
}

fn add_strips(indices: &[u32], vertex_count: usize, geometry: &mut Geometry) -> Result<()> {
    for strip in indices.split(|&index| index == u32::MAX) {
        check_indices(strip, vertex_count)?;
        geometry.triangles.extend(crate::corners::strip(strip));
    }
    Ok(())
}

#[inline]
fn check_indices(indices: &[u32], vertex_count: usize) -> Result<()> {
    for &index in indices {
        ensure!((index as usize) < vertex_count, "it uses vertex {}, but there are only {vertex_count}", index as i32);
    }
    Ok(())
}
