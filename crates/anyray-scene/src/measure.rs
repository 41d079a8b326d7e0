//! Counts, bounds and areas, with instances expanded.

use glam::{Affine3A, Vec3};

use crate::{Mesh, Scene};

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

    fn active_triangles(&self) -> impl Iterator<Item = [Vec3; 3]> + '_ {
        self.geometries.iter().flat_map(|geometry| geometry.corners()).filter(|c| c.iter().all(|p| p.is_finite()))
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
        let (mut min, mut max) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for (transform, corners) in self.placed_triangles() {
            for corner in corners.map(|corner| transform.transform_point3(corner)) {
                (min, max) = (min.min(corner), max.max(corner));
            }
        }
        min.cmple(max).all().then_some(Bounds { min, max })
    }

    /// The world area of the active triangles.
    pub fn area(&self) -> f64 {
        let area = |(transform, corners): (&Affine3A, [Vec3; 3])| {
            let [a, b, c] = corners.map(|corner| transform.matrix3.as_dmat3() * corner.as_dvec3());
            (b - a).cross(c - a).length() / 2.0
        };
        self.placed_triangles().map(area).sum()
    }

    fn placed_triangles(&self) -> impl Iterator<Item = (&Affine3A, [Vec3; 3])> {
        self.instances.iter().flat_map(|i| self.meshes[i.mesh].active_triangles().map(|c| (&i.transform, c)))
    }
}
