//! MikkTSpace tangents for the geometries that need tangents and have none.

use bevy_mikktspace::TangentSpace;
use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::{Geometry, Material, Scene};

/// Tens of milliseconds of work.
const FACES_PER_SLAB: usize = 1 << 13;
const NO_TANGENT: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);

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
    let uvs = &geometry.uvs[uv_set];
    // MikkTSpace welds by comparing floats, which NaNs defeat; their triangles are inactive anyway.
    let is_finite = |&vertex: &u32| geometry.positions[vertex as usize].is_finite() && uvs[vertex as usize].is_finite();
    let (slabs, slab_count) = slabs_of(&geometry.positions, geometry.triangles.len() / FACES_PER_SLAB);
    let mut faces = vec![Vec::new(); slab_count];
    for (face, triangle) in geometry.triangles.iter().enumerate().filter(|(_, triangle)| triangle.iter().all(is_finite))
    {
        for slab in triangle.map(|vertex| slabs[vertex as usize]) {
            if faces[slab].last() != Some(&face) {
                faces[slab].push(face);
            }
        }
    }
    let solve = |faces: Vec<usize>| {
        let mut corners = Corners { geometry, uvs, tangents: vec![[NO_TANGENT; 3]; faces.len()], faces };
        // Its error type has no values yet, and a corner that it left out would keep `NO_TANGENT`.
        _ = bevy_mikktspace::generate_tangents(&mut corners);
        corners
    };
    let mut tangents = vec![[NO_TANGENT; 3]; geometry.triangles.len()];
    for (slab, solved) in faces.into_par_iter().map(solve).collect::<Vec<_>>().into_iter().enumerate() {
        for (face, found) in solved.faces.into_iter().zip(solved.tangents) {
            for corner in (0..3).filter(|&corner| slabs[geometry.triangles[face][corner] as usize] == slab) {
                tangents[face][corner] = found[corner];
            }
        }
    }
    geometry.tangents = geometry.split_by_floats(&tangents);
}

/// Cuts space into slabs of about as many vertices each, and returns each vertex's slab and the number of slabs.
///
/// A corner's tangent depends only on the faces that meet at its position. So each slab can be solved on its own, with
/// the faces that touch it.
fn slabs_of(positions: &[Vec3], cuts: usize) -> (Vec<usize>, usize) {
    const SAMPLES_PER_SLAB: usize = 32;
    // Askew, so that no wall or floor lies in one slab.
    let height = |position: &Vec3| position.dot(Vec3::new(0.53, 0.71, 0.46));
    let step = positions.len().div_ceil((cuts + 1) * SAMPLES_PER_SLAB).max(1);
    let mut heights: Vec<f32> =
        positions.iter().step_by(step).map(height).filter(|height| height.is_finite()).collect();
    heights.sort_unstable_by(f32::total_cmp);
    let cuts: Vec<f32> = heights.into_iter().step_by(SAMPLES_PER_SLAB).skip(1).collect();
    (positions.iter().map(|position| cuts.partition_point(|&cut| cut < height(position))).collect(), cuts.len() + 1)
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
            self.tangents[face][corner] = tangent;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slabs_give_the_tangents_of_the_whole() {
        let (side, mut rng) = (120, fastrand::Rng::with_seed(1));
        let grid: Vec<_> =
            (0..side * side).map(|i| Vec3::new((i % side) as f32, (i / side) as f32, rng.f32())).collect();
        let cells = (0..side * (side - 1)).filter(|i| i % side < side - 1);
        let mut triangles: Vec<_> =
            cells.flat_map(|i| [[i, i + 1, i + side], [i + 1, i + side + 1, i + side]]).collect();
        rng.shuffle(&mut triangles);
        // Unindexed, so that only welding joins the faces, and with a mirror down the middle of the texture.
        let positions: Vec<_> = triangles.as_flattened().iter().map(|&vertex| grid[vertex]).collect();
        let mut geometry = Geometry {
            uvs: [positions.iter().map(|p| Vec2::new((p.x - 60.0).abs(), p.y + 0.2 * p.z)).collect(), Vec::new()],
            normals: vec![Vec3::Z; positions.len()],
            ..Geometry::new(
                positions,
                (0..triangles.len() as u32).map(|face| [0, 1, 2].map(|i| 3 * face + i)).collect(),
            )
        };
        assert!(slabs_of(&geometry.positions, triangles.len() / FACES_PER_SLAB).1 > 2);
        let (faces, tangents) = ((0..triangles.len()).collect(), vec![[Vec4::NAN; 3]; triangles.len()]);
        let mut whole = Corners { geometry: &geometry, uvs: &geometry.uvs[0], faces, tangents };
        bevy_mikktspace::generate_tangents(&mut whole).unwrap();
        let expected = whole.tangents;
        generate(&mut geometry, 0);
        for (&vertex, expected) in geometry.triangles.as_flattened().iter().zip(expected.as_flattened()) {
            assert!(geometry.tangents[vertex as usize].abs_diff_eq(*expected, 1e-6), "vertex {vertex}");
        }
    }
}
