//! MikkTSpace tangents for the geometries that need tangents and have none.

use bevy_mikktspace::TangentSpace;
use glam::{Vec2, Vec4};
use rayon::prelude::*;

use crate::{Geometry, Material, Scene};

pub(crate) fn add_where_needed(scene: &mut Scene) {
    let uv_sets: Vec<Option<u8>> = scene.materials.iter().map(tangent_uv_set).collect();
    let wanted_set = |geometry: &Geometry| {
        let mut materials = geometry.material.iter().chain(&geometry.triangle_materials);
        let set = usize::from(materials.find_map(|&material| uv_sets[material as usize])?);
        (geometry.tangents.is_empty() && !geometry.uvs[set].is_empty()).then_some(set)
    };
    let geometries = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.geometries);
    let jobs: Vec<_> = geometries.filter_map(|geometry| Some((wanted_set(geometry)?, geometry))).collect();
    // The first parallel loop starts threads, which a scene with nothing to do here should not pay for.
    if !jobs.is_empty() {
        jobs.into_par_iter().for_each(|(set, geometry)| generate(geometry, set));
    }
}

/// The texture coordinates that a material's tangents follow, if it needs tangents.
fn tangent_uv_set(material: &Material) -> Option<u8> {
    let texture = material.normal_texture.or(material.clearcoat_normal_texture).or(material.anisotropy_texture);
    texture.map(|texture| texture.uv_set).or((material.anisotropy != 0.0).then_some(0))
}

fn generate(geometry: &mut Geometry, uv_set: usize) {
    // MikkTSpace welds by comparing floats, which NaNs defeat; their triangles are inactive anyway.
    let is_finite = |vertex: &u32| {
        geometry.positions[*vertex as usize].is_finite() && geometry.uvs[uv_set][*vertex as usize].is_finite()
    };
    let faces = (0..geometry.triangles.len()).filter(|&face| geometry.triangles[face].iter().all(is_finite)).collect();
    let tangents = vec![[Vec4::new(1.0, 0.0, 0.0, 1.0); 3]; geometry.triangles.len()];
    let mut corners = Corners { geometry, uvs: &geometry.uvs[uv_set], faces, tangents };
    if bevy_mikktspace::generate_tangents(&mut corners).is_ok() {
        let tangents = corners.tangents;
        geometry.tangents = geometry.split_by_floats(&tangents);
    }
}

struct Corners<'a> {
    geometry: &'a Geometry,
    uvs: &'a [Vec2],
    faces: Vec<usize>,
    tangents: Vec<[Vec4; 3]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.geometry.triangles[self.faces[face]][corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.geometry.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        let flat = || {
            let [a, b, c] = [0, 1, 2].map(|corner| self.geometry.positions[self.vertex(face, corner)]);
            (b - a).cross(c - a).normalize_or_zero()
        };
        self.geometry.normals.get(self.vertex(face, corner)).copied().unwrap_or_else(flat).into()
    }

    /// A normal map's +Y is up the image, while v runs down it.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.uvs[self.vertex(face, corner)];
        [uv.x, -uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        if let Some(tangent) = space.map(|space| Vec4::from(space.tangent_encoded())).filter(|t| t.is_finite()) {
            self.tangents[self.faces[face]][corner] = tangent;
        }
    }
}
