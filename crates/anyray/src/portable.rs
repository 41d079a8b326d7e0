//! wgpu's rules for structures, as typed errors.
//!
//! A build that contradicts its structure's descriptor is refused on both paths, so that a program written on one runs
//! on the other. The hardware path adds the device's own limits, features and alignments.

use wgpu::{
    AccelerationStructureFlags as Flags, BlasAabbGeometry, BlasGeometries, BlasGeometrySizeDescriptors as Sizes,
    BlasTriangleGeometry, BlasTriangleGeometrySizeDescriptor, Features,
};

use crate::{Context, Error, Path};

fn require(holds: bool, rule: &'static str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Mismatch(rule)) }
}

impl Context {
    /// Refuses `what` on a hardware path that lacks its feature.
    pub(crate) fn require_feature(&self, feature: Features, what: &'static str) -> Result<(), Error> {
        if self.gpu.device().features().contains(feature) { Ok(()) } else { self.require_software(what) }
    }

    fn check_flags(&self, flags: Flags) -> Result<(), Error> {
        if !flags.contains(Flags::ALLOW_RAY_HIT_VERTEX_RETURN) {
            return Ok(());
        }
        self.require_feature(Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN, "vertex return on this device")
    }

    pub(crate) fn check_tlas_descriptor(&self, descriptor: &wgpu::CreateTlasDescriptor<'_>) -> Result<(), Error> {
        require(!descriptor.flags.contains(Flags::USE_TRANSFORM), "only a Blas can have USE_TRANSFORM")?;
        if self.path == Path::Hardware {
            let limit = self.gpu.device().limits().max_tlas_instance_count;
            Error::check_limit("the number of instances", descriptor.max_instances, limit)?;
        }
        self.check_flags(descriptor.flags)
    }

    /// `counts` are the most primitives in each geometry.
    pub(crate) fn check_blas_descriptor(&self, flags: Flags, sizes: &Sizes, counts: &[u32]) -> Result<(), Error> {
        if self.path == Path::Software {
            return Ok(());
        }
        let (limits, formats) =
            (self.gpu.device().limits(), self.gpu.device().features().allowed_vertex_formats_for_blas());
        Error::check_limit("the number of geometries", counts.len() as u64, limits.max_blas_geometry_count)?;
        let primitives: u64 = counts.iter().copied().map(u64::from).sum();
        Error::check_limit("the number of primitives", primitives, limits.max_blas_primitive_count)?;
        if let Sizes::Triangles { descriptors } = sizes
            && descriptors.iter().any(|size| !formats.contains(&size.vertex_format))
        {
            self.require_software("such position format on this device")?;
        }
        self.check_flags(flags)
    }

    /// Checks a build of a bottom level that was created with `flags` and `sizes`.
    pub(crate) fn check_blas_build(
        &self,
        flags: Flags,
        sizes: &Sizes,
        build: &BlasGeometries<'_>,
    ) -> Result<(), Error> {
        let is_hardware = self.path == Path::Hardware;
        match (sizes, build) {
            (Sizes::Triangles { descriptors }, BlasGeometries::TriangleGeometries(list)) => {
                descriptors.iter().zip(list).try_for_each(|(created, triangles)| {
                    check_triangles(flags, created, triangles)?;
                    if is_hardware { check_triangle_layout(triangles) } else { Ok(()) }
                })
            }
            (Sizes::AABBs { descriptors }, BlasGeometries::AabbGeometries(list)) => {
                descriptors.iter().zip(list).try_for_each(|(created, boxes)| {
                    require(created.flags == boxes.size.flags, SAME_FLAGS)?;
                    if is_hardware { check_box_layout(boxes) } else { Ok(()) }
                })
            }
            _ => Err(Error::Mismatch("a Blas is built from the kind of geometry that it was created for")),
        }
    }
}

const SAME_FLAGS: &str = "a geometry is built with the flags that it was created with";

fn check_triangles(
    flags: Flags,
    created: &BlasTriangleGeometrySizeDescriptor,
    triangles: &BlasTriangleGeometry<'_>,
) -> Result<(), Error> {
    let size = triangles.size;
    require(created.flags == size.flags, SAME_FLAGS)?;
    let same_formats = (created.vertex_format, created.index_format) == (size.vertex_format, size.index_format);
    require(same_formats, "a geometry is built with the vertex and index formats that it was created with")?;
    let agree = flags.contains(Flags::USE_TRANSFORM) == triangles.transform_buffer.is_some();
    require(agree, "every geometry has a transform buffer if its Blas has USE_TRANSFORM, and otherwise none does")?;
    Error::check_limit("the number of vertices in a geometry", size.vertex_count, created.vertex_count)
}

/// Drivers read whole strides, at offsets of 32 bits.
fn check_triangle_layout(triangles: &BlasTriangleGeometry<'_>) -> Result<(), Error> {
    let &BlasTriangleGeometry { size, vertex_stride, first_vertex, .. } = triangles;
    let alignment = size.vertex_format.acceleration_structure_stride_alignment();
    Error::check_alignment("the stride of vertices", vertex_stride, alignment)?;
    let end = (u64::from(first_vertex) + u64::from(size.vertex_count)).saturating_mul(vertex_stride);
    Error::check_size("vertex", triangles.vertex_buffer.size(), end)?;
    let indices = u64::from(triangles.first_index.unwrap_or(0)) + u64::from(size.index_count.unwrap_or(0));
    let index_bytes = size.index_format.map_or(0, |format| format.byte_size());
    Error::check_limit("the end of the indices", indices * u64::from(index_bytes), u32::MAX)?;
    let offset = triangles.transform_buffer_offset.unwrap_or(0);
    Error::check_alignment("the offset of a transform", offset, 16)?;
    Error::check_limit("the offset of a transform", offset, u32::MAX)
}

fn check_box_layout(boxes: &BlasAabbGeometry<'_>) -> Result<(), Error> {
    Error::check_alignment("the stride of boxes", boxes.stride, 8)?;
    Error::check_alignment("the offset of boxes", boxes.primitive_offset.into(), 8)?;
    let bytes = boxes.stride.saturating_mul(boxes.size.primitive_count.into());
    Error::check_limit("the size of the boxes", bytes, u32::MAX)?;
    Error::check_size("box", boxes.aabb_buffer.size(), u64::from(boxes.primitive_offset) + bytes)
}
