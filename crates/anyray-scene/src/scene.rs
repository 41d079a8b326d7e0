//! The scene description.

use std::path::PathBuf;

use glam::{Affine3A, Vec2, Vec3, Vec4};

use crate::{Camera, Image, Light, Material};

/// Meshes placed in the world, and what is needed to shade them.
///
/// Every index in a loaded scene is in range, and skins, morph targets and animation are already applied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// The meshes that the instances place.
    pub meshes: Vec<Mesh>,
    /// The placed meshes. A hit's `instance` is an index into this.
    pub instances: Vec<Instance>,
    /// The file's cameras, in the order of their nodes.
    pub cameras: Vec<Camera>,
    /// Punctual lights.
    pub lights: Vec<Light>,
    /// The materials that the geometries use.
    pub materials: Vec<Material>,
    /// The images that the materials use.
    pub images: Vec<Image>,
    /// What the file gets wrong without preventing a load, for a front end to show.
    pub warnings: Vec<String>,
    /// The other files that loading from a path read or looked for, relative to its folder.
    pub side_files: Vec<PathBuf>,
}

/// Geometries that are placed together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The name in the file, or empty.
    pub name: String,
    /// A hit's `geometry` is an index into this. One may have no triangles: glTF's points and lines keep their slot.
    pub geometries: Vec<Geometry>,
}

/// Indexed triangles. Each vertex attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// Vertex positions. One that is not finite makes its triangles inactive.
    pub positions: Vec<Vec3>,
    /// Indices into `positions`, counter-clockwise from the front, in the file's order with polygons cut up.
    /// A hit's `primitive` is an index into this.
    pub triangles: Vec<[u32; 3]>,
    /// Unit shading normals. Where they are absent, or interpolate to zero, the face's normal applies.
    pub normals: Vec<Vec3>,
    /// Unit tangents, with the sign of the bitangent `normal × tangent` in `w`. Present wherever the material has a
    /// normal map or anisotropy and the geometry has texture coordinates to derive them from.
    pub tangents: Vec<Vec4>,
    /// Linear RGBA factors of the base colour.
    pub colors: Vec<Vec4>,
    /// Two sets of texture coordinates, with (0, 0) at an image's top left corner.
    pub uvs: [Vec<Vec2>; 2],
    /// An index into [`Scene::materials`], or `None` for [`Material::PLAIN`].
    pub material: Option<u32>,
    /// Empty, or an index into [`Scene::materials`] for each triangle, which overrides `material`.
    /// An OBJ file with several materials has these, so that its faces keep their numbers.
    pub triangle_materials: Vec<u32>,
}

/// A mesh placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// From the mesh's space to the world. It may mirror, and it may be singular.
    pub transform: Affine3A,
}

impl Scene {
    /// Adds a mesh without placing it, and returns its index.
    pub fn add_mesh(&mut self, mesh: impl Into<Mesh>) -> usize {
        self.meshes.push(mesh.into());
        self.meshes.len() - 1
    }

    /// Places a mesh, and returns the instance's index.
    pub fn add_instance(&mut self, mesh: usize, transform: Affine3A) -> usize {
        self.instances.push(Instance { mesh, transform });
        self.instances.len() - 1
    }
}

impl From<Geometry> for Scene {
    /// A scene of one geometry, placed once as it is.
    fn from(geometry: Geometry) -> Self {
        let mut scene = Self::default();
        let mesh = scene.add_mesh(geometry);
        scene.add_instance(mesh, Affine3A::IDENTITY);
        scene
    }
}

impl From<Geometry> for Mesh {
    fn from(geometry: Geometry) -> Self {
        Self { name: String::new(), geometries: vec![geometry] }
    }
}

impl Geometry {
    /// A geometry with no attributes and no material.
    pub fn new(positions: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { positions, triangles, ..Self::default() }
    }

    /// Each triangle's three positions.
    pub fn corners(&self) -> impl ExactSizeIterator<Item = [Vec3; 3]> + '_ {
        self.triangles.iter().map(|triangle| triangle.map(|vertex| self.positions[vertex as usize]))
    }

    /// A triangle's index into [`Scene::materials`], or `None` for [`Material::PLAIN`].
    pub fn material_of(&self, triangle: usize) -> Option<u32> {
        self.triangle_materials.get(triangle).copied().or(self.material)
    }
}
