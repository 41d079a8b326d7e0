//! Building a whole scene from meshes in host memory.

use anyray_gpu::Gpu;
use wgpu::{AccelerationStructureFlags, AccelerationStructureGeometryFlags, AccelerationStructureUpdateMode};

use crate::{
    Blas, BlasBuildEntry, Context, ContextOptions, Error, MAX_COORDINATE, Path, Tlas, TlasInstance, tlas::IDENTITY,
};

/// Triangles that are placed together. A hit's `geometry` is the index of its part.
#[derive(Clone, Debug, Default)]
pub struct Mesh<'a> {
    /// The parts.
    pub parts: Vec<MeshPart<'a>>,
}

/// Indexed triangles. One with a vertex that is not finite, or an index that is repeated or out of range, is never hit.
#[derive(Clone, Copy, Debug)]
pub struct MeshPart<'a> {
    /// The vertices.
    pub positions: &'a [[f32; 3]],
    /// Three indices into them for each triangle.
    pub triangles: &'a [[u32; 3]],
    /// Whether shaders that walk the scene hit its triangles without being asked. Casts treat all parts as opaque.
    pub is_opaque: bool,
}

/// A placed mesh. One whose transform is singular or not finite is never hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    /// The mesh's index.
    pub mesh: usize,
    /// From the mesh's space to world space, as a row-major 3x4 matrix.
    pub transform: [f32; 12],
    /// A ray sees the instance if this shares a bit with its cull mask.
    pub mask: u8,
}

/// Meshes and their instances, built on the GPU and ready for rays.
#[derive(Clone, Debug)]
pub struct Scene {
    context: Context,
    meshes: Vec<Blas>,
    tlas: Tlas,
}

impl<'a> Mesh<'a> {
    /// A mesh of one opaque part.
    pub fn new(positions: &'a [[f32; 3]], triangles: &'a [[u32; 3]]) -> Self {
        Self { parts: vec![MeshPart { positions, triangles, is_opaque: true }] }
    }
}

impl Instance {
    /// The mesh where it lies, seen by every ray.
    pub fn of(mesh: usize) -> Self {
        Self { mesh, transform: IDENTITY, mask: 0xff }
    }
}

impl MeshPart<'_> {
    fn size(&self) -> Result<wgpu::BlasTriangleGeometrySizeDescriptor, Error> {
        Error::check_limit("the number of vertices in a mesh", self.positions.len() as u64, u32::MAX)?;
        Error::check_limit("the number of triangles in a mesh", self.triangles.len() as u64, u32::MAX / 3)?;
        let mut flags = AccelerationStructureGeometryFlags::empty();
        flags.set(AccelerationStructureGeometryFlags::OPAQUE, self.is_opaque);
        Ok(wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: self.positions.len() as u32,
            index_format: Some(wgpu::IndexFormat::Uint32),
            index_count: Some(3 * self.triangles.len() as u32),
            flags,
        })
    }
}

/// The builder would drop a finite coordinate that is too large, which must not pass unnoticed.
fn check_range(coordinates: &[f32], what: impl FnOnce() -> String) -> Result<(), Error> {
    match coordinates.iter().find(|value| (MAX_COORDINATE..f32::INFINITY).contains(&value.abs())) {
        Some(&value) => Err(Error::OutOfRange { what: what(), value }),
        None => Ok(()),
    }
}

/// Uploads the arrays into few buffers, so that they are read by few dispatches. Returns each one's buffer and first item.
fn upload<T: bytemuck::Pod>(gpu: &Gpu, what: &'static str, arrays: &[&[T]]) -> Result<Vec<(wgpu::Buffer, u32)>, Error> {
    let mut places = Vec::with_capacity(arrays.len());
    while places.len() < arrays.len() {
        let rest = &arrays[places.len()..];
        let mut bytes = 0;
        let fits = |array: &&&[T]| {
            bytes += size_of_val(**array) as u64;
            bytes <= gpu.max_binding_bytes()
        };
        let group = &rest[..rest.iter().take_while(fits).count().max(1)];
        let buffer = match group {
            [array] => gpu.upload(what, array)?,
            _ => gpu.upload(what, &group.concat())?,
        };
        let mut first = 0;
        for array in group {
            places.push((buffer.clone(), first));
            first += array.len() as u32;
        }
    }
    Ok(places)
}

impl Scene {
    /// Uploads the meshes and submits their builds. It does not wait for them.
    pub fn build(gpu: &Gpu, meshes: &[Mesh<'_>], instances: &[Instance]) -> Result<Self, Error> {
        let context = Context::with_options(gpu, &ContextOptions { path: Some(Path::Software), ..Default::default() })?;
        let (flags, update_mode) =
            (AccelerationStructureFlags::PREFER_FAST_BUILD, AccelerationStructureUpdateMode::Build);
        let mut sizes = Vec::new();
        let mut blases = Vec::new();
        for (index, mesh) in meshes.iter().enumerate() {
            for part in &mesh.parts {
                check_range(part.positions.as_flattened(), || format!("mesh {index}"))?;
            }
            let descriptors: Vec<_> = mesh.parts.iter().map(MeshPart::size).collect::<Result<_, _>>()?;
            sizes.extend(descriptors.clone());
            let descriptor = wgpu::CreateBlasDescriptor { label: None, flags, update_mode };
            blases
                .push(context.create_blas(&descriptor, wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors })?);
        }
        Error::check_limit("the number of instances", instances.len() as u64, u32::MAX)?;
        let max_instances = instances.len() as u32;
        let mut tlas =
            context.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode })?;
        for (index, instance) in instances.iter().enumerate() {
            check_range(&instance.transform, || format!("instance {index}"))?;
            let blas =
                blases.get(instance.mesh).ok_or(Error::Mismatch("an instance names a mesh that does not exist"))?;
            let mut placed = TlasInstance::from_blas_transformed(blas, instance.transform);
            placed.mask = instance.mask;
            tlas[index] = Some(placed);
        }

        let parts = || meshes.iter().flat_map(|mesh| &mesh.parts);
        let vertices = upload(gpu, "a mesh's vertices", &parts().map(|part| part.positions).collect::<Vec<_>>())?;
        let indices = upload(gpu, "a mesh's triangles", &parts().map(|part| part.triangles).collect::<Vec<_>>())?;
        let mut geometries =
            sizes.iter().zip(&vertices).zip(&indices).map(|((size, vertices), indices)| wgpu::BlasTriangleGeometry {
                size,
                vertex_buffer: &vertices.0,
                first_vertex: vertices.1,
                vertex_stride: size_of::<[f32; 3]>() as u64,
                index_buffer: Some(&indices.0),
                first_index: Some(3 * indices.1),
                transform_buffer: None,
                transform_buffer_offset: None,
            });
        let entry = |(blas, mesh): (_, &Mesh<'_>)| BlasBuildEntry {
            blas,
            geometry: wgpu::BlasGeometries::TriangleGeometries(geometries.by_ref().take(mesh.parts.len()).collect()),
        };
        let entries: Vec<_> = blases.iter().zip(meshes).map(entry).collect();
        gpu.submit(|encoder| context.build_acceleration_structures(encoder, &entries, [&tlas]))?;
        Ok(Self { context, meshes: blases, tlas })
    }

    /// The context that holds the scene, for casts over GPU buffers and for shaders that walk it.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The top level.
    pub fn tlas(&self) -> &Tlas {
        &self.tlas
    }

    /// The bottom level of each mesh.
    pub fn meshes(&self) -> &[Blas] {
        &self.meshes
    }
}
