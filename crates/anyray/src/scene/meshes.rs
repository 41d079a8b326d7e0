//! A scene's meshes: adding them, moving their vertices, and building their bottom levels.

use std::sync::Arc;

use anyray_gpu::Gpu;
use glam::DVec3;
use wgpu::{AccelerationStructureFlags, AccelerationStructureGeometryFlags, BlasTriangleGeometrySizeDescriptor};

use super::{
    Coordinate, Scene,
    arena::{Arena, Array},
    bounds::{Bounds, widen},
    sections::Section,
};
use crate::{Blas, BuildEntry, Context, Error, Geometry, Mode};

/// Triangles that are placed together. A hit's `geometry` is the index of its part.
#[derive(Clone, Debug, Default)]
pub struct Mesh<'a, T = f32> {
    /// The parts.
    pub parts: Vec<MeshPart<'a, T>>,
}

/// Indexed triangles. One with a vertex that is not finite, or an index that is repeated or out of range, is never hit.
#[derive(Clone, Copy, Debug)]
pub struct MeshPart<'a, T = f32> {
    /// The vertices.
    pub positions: &'a [[T; 3]],
    /// Three indices into them for each triangle.
    pub triangles: &'a [[u32; 3]],
    /// Whether shaders that walk the scene hit its triangles without being asked. Casts treat all parts as opaque.
    pub is_opaque: bool,
}

#[derive(Debug)]
pub(super) struct StoredMesh {
    pub sections: Vec<Section>,
    pub flags: AccelerationStructureFlags,
    pub bounds: Bounds,
    /// What was subtracted from its vertices.
    pub centre: DVec3,
    /// Its vertices, while they wait for the commit that chooses their centre.
    pub unsettled: Option<Arc<Vec<[f64; 3]>>>,
    /// Which vertices its triangles use, unless they use all. A stray one must not decide the centre.
    used: Option<Arc<[bool]>>,
    pub pending: Option<Mode>,
    sizes: Vec<BlasTriangleGeometrySizeDescriptor>,
    /// The vertices and triangles of each part, unless they have been released.
    arrays: Vec<[Array; 2]>,
}

impl<'a, T> Mesh<'a, T> {
    /// A mesh of one opaque part.
    pub fn new(positions: &'a [[T; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self { parts: vec![MeshPart { positions, triangles, is_opaque: true }] }
    }

    fn used_vertices(&self) -> Arc<[bool]> {
        let of_part = |part: &MeshPart<'_, T>| {
            let mut used = vec![false; part.positions.len()];
            for &corner in part.triangles.as_flattened() {
                if let Some(is_used) = used.get_mut(corner as usize) {
                    *is_used = true;
                }
            }
            used
        };
        self.parts.iter().flat_map(of_part).collect()
    }
}

impl<T> MeshPart<'_, T> {
    fn size(&self) -> Result<BlasTriangleGeometrySizeDescriptor, Error> {
        Error::check_limit("the number of vertices in a mesh", self.positions.len() as u64, u32::MAX)?;
        Error::check_limit("the number of triangles in a mesh", self.triangles.len() as u64, u32::MAX / 3)?;
        let mut flags = AccelerationStructureGeometryFlags::empty();
        flags.set(AccelerationStructureGeometryFlags::OPAQUE, self.is_opaque);
        Ok(BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: self.positions.len() as u32,
            index_format: Some(wgpu::IndexFormat::Uint32),
            index_count: Some(3 * self.triangles.len() as u32),
            flags,
        })
    }
}

impl Scene {
    /// Uploads a mesh without placing it, and returns its index.
    pub fn add_mesh<T: Coordinate>(&mut self, mesh: &Mesh<'_, T>) -> Result<usize, Error> {
        let index = self.meshes.len();
        let parts = || mesh.parts.iter().map(|part| part.positions);
        let unsettled = self.options.recentre.then(|| widened(parts()));
        let used = self.options.recentre.then(|| mesh.used_vertices()).filter(|used| used.contains(&false));
        let bounds = match &unsettled {
            Some(positions) => checked_bounds(index, [&positions[..]], used.as_deref()),
            None => checked_bounds(index, parts(), None),
        }?;
        let sizes: Vec<_> = mesh.parts.iter().map(MeshPart::size).collect::<Result<_, _>>()?;
        let flags = self.options.flags;
        let sections = self.with_room(|scene| Section::for_parts(&scene.context, flags, &sizes))?;
        let gpu = self.context.gpu();
        let allocate = |part: &MeshPart<'_, T>| {
            let vertices = self.arena.allocate(gpu, "a mesh's vertices", part.positions.len())?;
            Ok([vertices, self.arena.allocate(gpu, "a mesh's triangles", part.triangles.len())?])
        };
        let arrays: Vec<_> = mesh.parts.iter().map(allocate).collect::<Result<_, Error>>()?;
        let (centre, pending) = (DVec3::ZERO, Some(Mode::Build));
        for (part, [vertices, triangles]) in mesh.parts.iter().zip(&arrays) {
            if unsettled.is_none() {
                vertices.write(gpu, part.positions, narrow_from(centre));
            }
            triangles.write(gpu, part.triangles, |&triangle| triangle);
        }
        self.meshes.push(StoredMesh { sections, flags, bounds, centre, unsettled, used, pending, sizes, arrays });
        self.is_committed = false;
        Ok(index)
    }

    /// Moves a mesh's vertices: those of its first part, then of the next. The commit refits its tree, which is quick
    /// and exact, but traces more slowly the further the shape is from the one that was built; see [`Self::rebuild`].
    pub fn set_vertices<T: Coordinate>(&mut self, mesh: usize, positions: &[[T; 3]]) -> Result<(), Error> {
        let stored = self.movable_mesh(mesh)?;
        let count = stored.sizes.iter().map(|size| size.vertex_count as usize).sum();
        Error::check_length("vertices", positions.len(), count)?;
        let bounds = checked_bounds(mesh, [positions], stored.used.as_deref())?;
        // Meshes that never move are spared the memory that a refit needs.
        let flags = stored.flags | AccelerationStructureFlags::ALLOW_UPDATE;
        if flags != stored.flags {
            self.meshes[mesh] = self.with_room(|scene| scene.meshes[mesh].with_new_blas(&scene.context, flags))?;
        }
        let stored = &mut self.meshes[mesh];
        if stored.unsettled.is_some() {
            stored.unsettled = Some(widened([positions]));
        } else {
            if self.options.recentre {
                stored.centre = bounds.centre_after(stored.bounds, stored.centre);
            }
            stored.write_vertices(self.context.gpu(), positions);
        }
        stored.bounds = bounds;
        stored.pending.get_or_insert(Mode::Refit);
        self.is_committed = false;
        Ok(())
    }

    /// Has the next commit build a mesh's tree afresh.
    pub fn rebuild(&mut self, mesh: usize) -> Result<(), Error> {
        self.movable_mesh(mesh)?;
        (self.meshes[mesh].pending, self.is_committed) = (Some(Mode::Build), false);
        Ok(())
    }

    /// The point of a mesh's own space that its bottom level has at zero, as of the last commit.
    pub fn mesh_centre(&self, mesh: usize) -> Result<[f64; 3], Error> {
        Ok(Error::index("mesh", &self.meshes, mesh)?.centre.into())
    }

    fn movable_mesh(&self, mesh: usize) -> Result<&StoredMesh, Error> {
        let stored = Error::index("mesh", &self.meshes, mesh)?;
        let fixed = Error::Mismatch("the meshes of `Scene::build` are fixed; make the scene with `Scene::new`");
        if stored.has_geometry() { Ok(stored) } else { Err(fixed) }
    }

    pub(super) fn has_geometry(&self) -> bool {
        self.meshes.iter().all(StoredMesh::has_geometry)
    }

    /// Frees the vertices and triangles, which only a later build or refit would read.
    pub(super) fn release_geometry(&mut self) {
        self.arena = Arena::default();
        self.meshes.iter_mut().for_each(|mesh| mesh.arrays.clear());
    }

    pub(super) fn build_meshes(&mut self) -> Result<(), Error> {
        for mode in [Mode::Build, Mode::Refit] {
            let waiting = self.meshes.iter().filter(|mesh| mesh.pending == Some(mode));
            let inputs = waiting.flat_map(StoredMesh::inputs).collect::<Result<Vec<_>, _>>()?;
            if !inputs.is_empty() {
                let entries = inputs.iter().map(|(blas, geometries)| BuildEntry::Blas(blas, geometries));
                self.gpu().submit(|encoder| self.context.build_from_buffers(encoder, mode, entries))?;
            }
        }
        self.meshes.iter_mut().for_each(|mesh| mesh.pending = None);
        Ok(())
    }
}

impl StoredMesh {
    /// The same mesh, waiting to be built in other bottom levels.
    pub fn with_new_blas(&self, context: &Context, flags: AccelerationStructureFlags) -> Result<Self, Error> {
        let (sizes, arrays) = (self.sizes.clone(), self.arrays.clone());
        Ok(Self {
            sections: Section::for_parts(context, flags, &sizes)?,
            flags,
            pending: Some(Mode::Build),
            sizes,
            arrays,
            unsettled: self.unsettled.clone(),
            used: self.used.clone(),
            ..*self
        })
    }

    /// Queues a write of the vertices of every part, measured from the centre.
    pub fn write_vertices<T: Coordinate>(&self, gpu: &Gpu, mut positions: &[[T; 3]]) {
        for (size, [vertices, _]) in self.sizes.iter().zip(&self.arrays) {
            let part;
            (part, positions) = positions.split_at(size.vertex_count as usize);
            vertices.write(gpu, part, narrow_from(self.centre));
        }
    }

    fn has_geometry(&self) -> bool {
        self.arrays.len() == self.sizes.len()
    }

    /// Each bottom level, with what it is built from.
    fn inputs(&self) -> impl Iterator<Item = Result<(&Blas, Vec<Geometry<'_>>), Error>> {
        self.sections.iter().map(|section| Ok((&section.blas, section.geometries(&self.sizes, &self.arrays)?)))
    }
}

fn checked_bounds<'a, T: Coordinate + 'a>(
    mesh: usize,
    parts: impl IntoIterator<Item = &'a [[T; 3]]>,
    used: Option<&[bool]>,
) -> Result<Bounds, Error> {
    let bounds = match used {
        Some(used) => {
            let kept = parts.into_iter().flatten().zip(used).filter_map(|(&position, &is)| is.then_some(position));
            Bounds::of(&kept.collect::<Vec<_>>())
        }
        None => parts.into_iter().map(Bounds::of).fold(Bounds::EMPTY, Bounds::join),
    };
    Error::check_range([bounds.low.to_array(), bounds.high.to_array()].as_flattened(), || {
        format!("one of the vertices of mesh {mesh}")
    })?;
    Ok(bounds)
}

fn widened<'a, T: Coordinate + 'a>(parts: impl IntoIterator<Item = &'a [[T; 3]]>) -> Arc<Vec<[f64; 3]>> {
    Arc::new(parts.into_iter().flatten().map(|position| widen(position).into()).collect())
}

fn narrow_from<T: Coordinate>(centre: DVec3) -> impl Fn(&[T; 3]) -> [f32; 3] {
    move |position| (widen(position) - centre).as_vec3().into()
}
