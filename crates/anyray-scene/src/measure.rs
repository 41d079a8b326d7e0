//! Counts, bounds and areas, with instances expanded.
//!
//! A forest has far more placed triangles than can be visited, so each measure works on a mesh once where it can.

use std::collections::HashMap;

use glam::{DMat3, DVec3, Vec3};
use rayon::prelude::*;

use crate::{Instance, Mesh, Scene};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Mesh {
    /// The number of triangles in all its geometries.
    pub fn triangle_count(&self) -> u64 {
        self.geometries.iter().map(|geometry| geometry.triangles.len() as u64).sum()
    }

    /// The vertices of the active triangles.
    fn active_vertices(&self) -> Vec<Vec3> {
        let mut vertices = Vec::new();
        for geometry in &self.geometries {
            let is_finite: Vec<bool> = geometry.positions.iter().map(|position| position.is_finite()).collect();
            let mut is_used = vec![false; geometry.positions.len()];
            for &[a, b, c] in &geometry.triangles {
                let (a, b, c) = (a as usize, b as usize, c as usize);
                if is_finite[a] && is_finite[b] && is_finite[c] {
                    (is_used[a], is_used[b], is_used[c]) = (true, true, true);
                }
            }
            vertices.extend(geometry.positions.iter().zip(is_used).filter_map(|(&p, is_used)| is_used.then_some(p)));
        }
        vertices
    }

    /// The area of the active triangles under a linear map.
    fn area(&self, map: DMat3) -> f64 {
        let cofactors =
            DMat3::from_cols(map.y_axis.cross(map.z_axis), map.z_axis.cross(map.x_axis), map.x_axis.cross(map.y_axis));
        let doubled = self.geometries.iter().flat_map(|geometry| geometry.corners()).map(|[a, b, c]| {
            let (a, b, c) = (a.as_dvec3(), b.as_dvec3(), c.as_dvec3());
            (cofactors * (b - a).cross(c - a)).length()
        });
        doubled.filter(|area| area.is_finite()).fold(0.0, |sum, area| sum + area) / 2.0
    }
}

impl Scene {
    /// The number of triangles, with instances expanded. Degenerate and inactive ones count.
    pub fn triangle_count(&self) -> u64 {
        let counts: Vec<u64> = self.meshes.iter().map(Mesh::triangle_count).collect();
        self.instances.iter().map(|instance| counts[instance.mesh]).sum()
    }

    /// The tight world bounds of the active triangles, or `None` if there are none.
    pub fn bounds(&self) -> Option<Bounds> {
        let reach = self.reach(&[DVec3::AXES.map(|axis| -axis), DVec3::AXES].concat())?;
        Some(Bounds { min: (0.0 - DVec3::from_slice(&reach)).as_vec3(), max: DVec3::from_slice(&reach[3..]).as_vec3() })
    }

    /// For each direction, its largest dot product with a point of an active triangle. `None` if there are none.
    pub fn reach(&self, directions: &[DVec3]) -> Option<Vec<f64>> {
        let hulls: Vec<Option<Hull>> = self.meshes.iter().map(|mesh| Hull::new(mesh.active_vertices())).collect();
        let placed: Vec<(&Instance, &Hull)> =
            self.active_instances().filter_map(|instance| Some((instance, hulls[instance.mesh].as_ref()?))).collect();
        (!placed.is_empty()).then(|| directions.par_iter().map(|&direction| reach(&placed, direction)).collect())
    }

    /// The world area of the active triangles.
    pub fn area(&self) -> f64 {
        let mut known = HashMap::new();
        let areas = self.active_instances().map(|instance| {
            let map = instance.transform.matrix3.as_dmat3();
            let (map, factor) = squared_scale(map).map_or((map, 1.0), |factor| (DMat3::IDENTITY, factor));
            let key = (instance.mesh, map.to_cols_array().map(f64::to_bits));
            factor * *known.entry(key).or_insert_with(|| self.meshes[instance.mesh].area(map))
        });
        areas.fold(0.0, |sum, area| sum + area)
    }

    fn active_instances(&self) -> impl Iterator<Item = &Instance> {
        self.instances.iter().filter(|instance| instance.transform.is_finite())
    }
}

/// A mesh's vertices and the box around them.
struct Hull {
    vertices: Vec<Vec3>,
    min: DVec3,
    max: DVec3,
}

impl Hull {
    fn new(vertices: Vec<Vec3>) -> Option<Self> {
        let min = vertices.iter().copied().reduce(Vec3::min)?.as_dvec3();
        let max = vertices.iter().copied().reduce(Vec3::max)?.as_dvec3();
        Some(Self { vertices, min, max })
    }
}

/// Instances are visited by how far their boxes reach, until no box reaches past the best vertex.
fn reach(placed: &[(&Instance, &Hull)], direction: DVec3) -> f64 {
    let row = |instance: &Instance| {
        let transform = instance.transform.as_daffine3();
        (transform.matrix3.transpose() * direction, transform.translation.dot(direction))
    };
    let box_reach = |&(instance, hull): &(&Instance, &Hull)| {
        let (direction, offset) = row(instance);
        direction.dot(DVec3::select(direction.cmplt(DVec3::ZERO), hull.min, hull.max)) + offset
    };
    let mut order: Vec<(f64, _)> = placed.iter().map(|placed| (box_reach(placed), placed)).collect();
    order.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut best = f64::NEG_INFINITY;
    for (limit, (instance, hull)) in order {
        if limit <= best {
            break;
        }
        let (direction, offset) = row(instance);
        best = hull.vertices.iter().fold(best, |best, vertex| best.max(direction.dot(vertex.as_dvec3()) + offset));
    }
    best
}

/// The factor by which a map scales all areas, if it only rotates, mirrors and scales evenly.
fn squared_scale(map: DMat3) -> Option<f64> {
    /// A rotation stored as an f32 quaternion and then as an f32 matrix is off by up to 4 roundings in an entry, and an
    /// entry of its Gram matrix by twice that.
    const TOLERANCE: f64 = 8.0 * f32::EPSILON as f64;
    let gram = map.transpose() * map;
    let factor = (gram.x_axis.x + gram.y_axis.y + gram.z_axis.z) / 3.0;
    gram.abs_diff_eq(DMat3::IDENTITY * factor, TOLERANCE * factor).then_some(factor)
}
