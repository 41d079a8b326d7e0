//! A geometry in the caller's buffers, checked so that the builder can trust it.

use anyray_gpu::wgsl_consts;
use wgpu::{AccelerationStructureGeometryFlags, Buffer, VertexFormat};

use crate::Error;

wgsl_consts! {
    pub(crate) static POSITION_FORMATS;
    pub(crate) const FORMAT_F32: u32 = 0;
    const FORMAT_F16: u32 = 1;
    const FORMAT_SNORM16: u32 = 2;
    const FORMAT_UNORM16: u32 = 3;
    const FORMAT_SNORM8: u32 = 4;
    const FORMAT_UNORM8: u32 = 5;
    const FORMAT_SNORM10: u32 = 6;
    const FORMAT_UNORM10: u32 = 7;
    /// Added to a format whose z is not stored and is zero.
    const FORMAT_2D: u32 = 8;
}

const TRANSFORM_BYTES: u64 = 48;

/// Some bytes of a buffer.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub buffer: Buffer,
    pub offset: u64,
    pub size: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Geometry {
    pub count: u32,
    pub is_opaque: bool,
    pub vertices: Region,
    pub vertex_count: u32,
    pub vertex_stride: u32,
    pub format: u32,
    /// The indices, and the bytes of each.
    pub indices: Option<(Region, u32)>,
    pub transform: Option<Region>,
}

impl Region {
    pub fn new(role: &'static str, buffer: &Buffer, offset: u64, size: u64) -> Result<Self, Error> {
        // Shaders read whole words.
        let end = offset.saturating_add(size).checked_next_multiple_of(4).unwrap_or(u64::MAX);
        Error::check_size(role, buffer.size(), end)?;
        Ok(Self { buffer: buffer.clone(), offset, size })
    }

    /// `count` items of `item_bytes` each, `stride` apart.
    fn strided(
        role: &'static str,
        buffer: &Buffer,
        offset: u64,
        count: u32,
        stride: u64,
        item_bytes: u64,
    ) -> Result<Self, Error> {
        Error::check_limit("a stride", stride, u32::MAX)?;
        Self::new(role, buffer, offset, count.checked_sub(1).map_or(0, |last| u64::from(last) * stride + item_bytes))
    }
}

/// The builder's code for a format, and the bytes of it that are read.
fn position_format(format: VertexFormat) -> Result<(u32, u64), Error> {
    Ok(match format {
        VertexFormat::Float32x2 => (FORMAT_F32 | FORMAT_2D, 8),
        VertexFormat::Float32x3 | VertexFormat::Float32x4 => (FORMAT_F32, 12),
        VertexFormat::Float16x2 => (FORMAT_F16 | FORMAT_2D, 4),
        VertexFormat::Float16x4 => (FORMAT_F16, 6),
        VertexFormat::Snorm16x2 => (FORMAT_SNORM16 | FORMAT_2D, 4),
        VertexFormat::Snorm16x4 => (FORMAT_SNORM16, 6),
        VertexFormat::Unorm16x2 => (FORMAT_UNORM16 | FORMAT_2D, 4),
        VertexFormat::Unorm16x4 => (FORMAT_UNORM16, 6),
        VertexFormat::Snorm8x2 => (FORMAT_SNORM8 | FORMAT_2D, 2),
        VertexFormat::Snorm8x4 => (FORMAT_SNORM8, 3),
        VertexFormat::Unorm8x2 => (FORMAT_UNORM8 | FORMAT_2D, 2),
        VertexFormat::Unorm8x4 => (FORMAT_UNORM8, 3),
        VertexFormat::Unorm10_10_10_2 => (FORMAT_UNORM10, 4),
        _ => return Err(Error::VertexFormat(format)),
    })
}

pub(crate) fn triangle_count(size: &wgpu::BlasTriangleGeometrySizeDescriptor) -> Result<u32, Error> {
    position_format(size.vertex_format)?;
    if size.index_format.is_some() != size.index_count.is_some() {
        return Err(Error::Mismatch("a geometry has both an index format and an index count, or neither"));
    }
    let (what, corners) =
        size.index_count.map_or(("the vertex count", size.vertex_count), |count| ("the index count", count));
    Error::check_alignment(what, corners.into(), 3)?;
    Ok(corners / 3)
}

impl Geometry {
    pub fn check_usage(&self, usage: wgpu::BufferUsages) -> Result<(), Error> {
        let indices = self.indices.as_ref().map(|(region, _)| region);
        let regions =
            [("vertex or box", Some(&self.vertices)), ("index", indices), ("transform", self.transform.as_ref())];
        let mut present = regions.into_iter().filter_map(|(role, region)| Some((role, &region?.buffer)));
        present.try_for_each(|(role, buffer)| Error::check_usage(role, buffer, usage))
    }

    pub fn of_triangles(triangles: &wgpu::BlasTriangleGeometry<'_>) -> Result<Self, Error> {
        let &wgpu::BlasTriangleGeometry { size, vertex_buffer, vertex_stride, .. } = triangles;
        let count = triangle_count(size)?;
        let (format, vertex_bytes) = position_format(size.vertex_format)?;
        let first_byte = u64::from(triangles.first_vertex).saturating_mul(vertex_stride);
        let indices = match (triangles.index_buffer, size.index_format) {
            (Some(buffer), Some(format)) => {
                let bytes = u64::from(format.byte_size());
                let first = u64::from(triangles.first_index.unwrap_or(0));
                Some((Region::new("index", buffer, first * bytes, 3 * u64::from(count) * bytes)?, bytes as u32))
            }
            (None, None) => None,
            _ => return Err(Error::Mismatch("a geometry has both an index format and an index buffer, or neither")),
        };
        let transform_offset = triangles.transform_buffer_offset.unwrap_or(0);
        Error::check_alignment("the offset of a transform", transform_offset, 4)?;
        let transform = |buffer| Region::new("transform", buffer, transform_offset, TRANSFORM_BYTES);
        Ok(Self {
            count,
            is_opaque: size.flags.contains(AccelerationStructureGeometryFlags::OPAQUE),
            vertices: Region::strided(
                "vertex",
                vertex_buffer,
                first_byte,
                size.vertex_count,
                vertex_stride,
                vertex_bytes,
            )?,
            vertex_count: size.vertex_count,
            vertex_stride: vertex_stride as u32,
            format,
            indices,
            transform: triangles.transform_buffer.map(transform).transpose()?,
        })
    }

    pub fn of_boxes(boxes: &wgpu::BlasAabbGeometry<'_>) -> Result<Self, Error> {
        let &wgpu::BlasAabbGeometry { size, stride, aabb_buffer, primitive_offset } = boxes;
        let (count, box_bytes) = (size.primitive_count, wgpu::AABB_GEOMETRY_MIN_STRIDE);
        if stride < box_bytes {
            return Err(Error::Mismatch("the stride of boxes is at least 24 bytes"));
        }
        Ok(Self {
            count,
            is_opaque: size.flags.contains(AccelerationStructureGeometryFlags::OPAQUE),
            vertices: Region::strided("box", aabb_buffer, primitive_offset.into(), count, stride, box_bytes)?,
            vertex_count: count,
            vertex_stride: stride as u32,
            format: FORMAT_F32,
            indices: None,
            transform: None,
        })
    }
}
