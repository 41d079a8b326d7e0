//! Structures of simple shapes. Apart from `context.` in place of `device.` and `encoder.`, this is wgpu's own API.

use anyhow::Result;
use anyray::{Blas, BlasBuildEntry, Context, Tlas, TlasInstance};
use glam::{Mat4, Quat, Vec3};
use wgpu::{
    AccelerationStructureFlags as Flags, AccelerationStructureGeometryFlags as GeometryFlags,
    AccelerationStructureUpdateMode as UpdateMode, util::DeviceExt,
};

pub const STATIC_BLAS: wgpu::CreateBlasDescriptor<'_> =
    wgpu::CreateBlasDescriptor { label: None, flags: Flags::PREFER_FAST_TRACE, update_mode: UpdateMode::Build };

/// Two triangles, of which the second is the first turned half a turn.
pub fn quad(centre: Vec3, across: Vec3, up: Vec3) -> [Vec3; 6] {
    [-across - up, across - up, up - across, across + up, up - across, across - up].map(|corner| centre + corner)
}

/// The triangles of the cube from -1 to 1.
pub fn cube() -> Vec<Vec3> {
    let faces = |axis: usize| {
        let [normal, across, up] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        [quad(normal, across, up), quad(-normal, up, across)]
    };
    (0..3).flat_map(faces).flatten().collect()
}

/// Makes the cube a slab whose top is at a height of zero.
pub fn ground() -> Mat4 {
    place(Vec3::new(9.0, 0.1, 7.0), Quat::IDENTITY, Vec3::new(0.0, -0.1, 0.0))
}

pub fn place(scale: Vec3, rotation: Quat, position: Vec3) -> Mat4 {
    Mat4::from_scale_rotation_translation(scale, rotation, position)
}

pub fn instance(blas: &Blas, transform: Mat4) -> TlasInstance {
    let columns_of_transpose = transform.transpose().to_cols_array();
    TlasInstance::from_blas_transformed(blas, std::array::from_fn(|index| columns_of_transpose[index]))
}

pub fn upload<T: bytemuck::Pod>(context: &Context, items: &[T], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(items);
    context.gpu().device().create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// Builds a bottom level from three corners for each triangle.
pub fn build_triangles(context: &Context, corners: &[Vec3], flags: GeometryFlags) -> Result<Blas> {
    let size = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: corners.len().try_into()?,
        index_format: None,
        index_count: None,
        flags,
    };
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
    let blas = context.create_blas(&STATIC_BLAS, sizes)?;
    let vertex_buffer = &upload(context, corners, context.blas_input_usage());
    let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
        size: &size,
        vertex_buffer,
        first_vertex: 0,
        vertex_stride: size_of::<Vec3>() as u64,
        index_buffer: None,
        first_index: None,
        transform_buffer: None,
        transform_buffer_offset: None,
    }]);
    let entry = BlasBuildEntry { blas: &blas, geometry };
    context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [&entry], []))?;
    Ok(blas)
}

pub fn build_top(context: &Context, instances: impl IntoIterator<Item = TlasInstance>) -> Result<Tlas> {
    let slots: Vec<_> = instances.into_iter().map(Some).collect();
    let mut tlas = context.create_tlas(&wgpu::CreateTlasDescriptor {
        label: None,
        max_instances: slots.len().try_into()?,
        flags: Flags::PREFER_FAST_TRACE,
        update_mode: UpdateMode::Build,
    })?;
    tlas[0..slots.len()].clone_from_slice(&slots);
    context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [], [&tlas]))?;
    Ok(tlas)
}
