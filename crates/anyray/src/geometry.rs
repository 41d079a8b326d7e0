//! What a structure is built from, in the caller's buffers, checked so that the builder can trust it.

use anyray_gpu::wgsl_consts;
use wgpu::{AccelerationStructureGeometryFlags, Buffer, BufferSlice, VertexFormat};

use crate::{
    Error, RawInstance,
    format::{ANYRAY_KIND_BOXES, ANYRAY_KIND_INSTANCES, ANYRAY_KIND_TRIANGLES},
};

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
const INSTANCE_BYTES: u64 = size_of::<RawInstance>() as u64;

/// The part of a [`Geometry`] to build, as a GPU buffer holds it. This is Vulkan's layout for indirect builds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct BuildRange {
    /// The triangles, boxes or instances. It is clamped to the geometry's own count.
    pub primitive_count: u32,
    /// The bytes to skip in the indices, or if there are none, in the vertices, boxes or instances. It is rounded down
    /// to a whole index, or for instances to a multiple of 4.
    pub primitive_offset: u32,
    /// The vertices, boxes or instances to skip after that, which with indices is added to each.
    pub first_vertex: u32,
    /// The bytes to skip in the transform's buffer, rounded down to a multiple of 4.
    pub transform_offset: u32,
}

/// Some bytes of a buffer, and where the room for a [`BuildRange`] to move them ends.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub buffer: &'a Buffer,
    pub offset: u64,
    pub size: u64,
    pub end: u64,
}

/// Triangles, boxes or instances in GPU buffers, for [`Context::build_from_buffers`](crate::Context::build_from_buffers).
#[derive(Clone, Copy, Debug)]
pub struct Geometry<'a> {
    pub(crate) kind: u32,
    pub(crate) count: u32,
    /// The index that hits give its first primitive.
    pub(crate) first_primitive: u32,
    pub(crate) is_opaque: bool,
    /// The vertices, boxes or instances.
    pub(crate) items: Region<'a>,
    pub(crate) item_count: u32,
    pub(crate) item_stride: u32,
    pub(crate) item_bytes: u32,
    pub(crate) format: u32,
    pub(crate) indices: Option<Region<'a>>,
    /// The bytes of each index, or 0.
    pub(crate) index_bytes: u32,
    pub(crate) transform: Option<Region<'a>>,
    pub(crate) range: Option<Region<'a>>,
}

impl<'a> Region<'a> {
    #[inline]
    fn new(role: &'static str, buffer: &'a Buffer, offset: u64, size: u64) -> Result<Self, Error> {
        // Shaders read whole words.
        let needed = offset.saturating_add(size).checked_next_multiple_of(4).unwrap_or(u64::MAX);
        let end = buffer.size();
        Error::check_size(role, end, needed)?;
        Ok(Self { buffer, offset, size, end })
    }

    /// `count` items of `item_bytes` each, `stride` apart.
    #[inline]
    fn strided(
        role: &'static str,
        (buffer, offset): (&'a Buffer, u64),
        count: u32,
        stride: u64,
        item_bytes: u64,
    ) -> Result<Self, Error> {
        Error::check_limit("a stride", stride, u32::MAX)?;
        Self::new(role, buffer, offset, count.checked_sub(1).map_or(0, |last| u64::from(last) * stride + item_bytes))
    }

    /// The first `size` bytes of a slice of words.
    fn of_slice(role: &'static str, slice: BufferSlice<'a>, size: u64) -> Result<Self, Error> {
        Error::check_alignment("the offset of a buffer slice", slice.offset(), 4)?;
        Error::check_size(role, slice.size(), size)?;
        Ok(Self { buffer: slice.buffer(), offset: slice.offset(), size, end: slice.offset() + slice.size() })
    }
}

/// The builder's code for a format, and the bytes of it that are read.
#[inline]
fn position_format(format: VertexFormat) -> Result<(u32, u32), Error> {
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

#[inline]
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

impl<'a> Geometry<'a> {
    fn plain(kind: u32, items: Region<'a>, count: u32, item_stride: u64, item_bytes: u64) -> Self {
        Self {
            kind,
            count,
            first_primitive: 0,
            is_opaque: false,
            items,
            item_count: count,
            item_stride: item_stride as u32,
            item_bytes: item_bytes as u32,
            format: FORMAT_F32,
            indices: None,
            index_bytes: 0,
            transform: None,
            range: None,
        }
    }

    /// Triangles as wgpu describes them, in any float, snorm or unorm format and at any stride.
    #[inline]
    pub fn triangles(triangles: &wgpu::BlasTriangleGeometry<'a>) -> Result<Self, Error> {
        let vertices = (triangles.vertex_buffer, triangles.first_vertex, triangles.vertex_stride);
        let indices = triangles.index_buffer.map(|buffer| (buffer, triangles.first_index.unwrap_or(0)));
        let transform =
            triangles.transform_buffer.map(|buffer| (buffer, triangles.transform_buffer_offset.unwrap_or(0)));
        Self::of_triangle_buffers(triangles.size, vertices, indices, transform)
    }

    /// The index buffer comes with its first index, and the transform's with its offset.
    #[inline]
    pub(crate) fn of_triangle_buffers(
        size: &wgpu::BlasTriangleGeometrySizeDescriptor,
        (vertex_buffer, first_vertex, vertex_stride): (&'a Buffer, u32, u64),
        indices: Option<(&'a Buffer, u32)>,
        transform: Option<(&'a Buffer, u64)>,
    ) -> Result<Self, Error> {
        let count = triangle_count(size)?;
        let (format, vertex_bytes) = position_format(size.vertex_format)?;
        if vertex_stride < vertex_bytes.into() {
            return Err(Error::Mismatch("the stride of vertices is at least the size of a position"));
        }
        let start = (vertex_buffer, u64::from(first_vertex).saturating_mul(vertex_stride));
        let vertices = Region::strided("vertex", start, size.vertex_count, vertex_stride, vertex_bytes.into())?;
        if indices.is_some() != size.index_format.is_some() {
            return Err(Error::Mismatch("a geometry has both an index format and an index buffer, or neither"));
        }
        let index_bytes = size.index_format.map_or(0, |format| u64::from(format.byte_size()));
        let index_region = |(buffer, first): (_, u32)| {
            Region::new("index", buffer, u64::from(first) * index_bytes, 3 * u64::from(count) * index_bytes)
        };
        let transform_region = |(buffer, offset)| {
            Error::check_alignment("the offset of a transform", offset, 4)?;
            Region::new("transform", buffer, offset, TRANSFORM_BYTES)
        };
        Ok(Self {
            count,
            is_opaque: size.flags.contains(AccelerationStructureGeometryFlags::OPAQUE),
            format,
            indices: indices.map(index_region).transpose()?,
            index_bytes: index_bytes as u32,
            transform: transform.map(transform_region).transpose()?,
            ..Self::plain(ANYRAY_KIND_TRIANGLES, vertices, size.vertex_count, vertex_stride, vertex_bytes.into())
        })
    }

    /// Procedural boxes as wgpu describes them.
    pub fn boxes(boxes: &wgpu::BlasAabbGeometry<'a>) -> Result<Self, Error> {
        let &wgpu::BlasAabbGeometry { size, stride, aabb_buffer, primitive_offset } = boxes;
        let (count, box_bytes) = (size.primitive_count, wgpu::AABB_GEOMETRY_MIN_STRIDE);
        if stride < box_bytes {
            return Err(Error::Mismatch("the stride of boxes is at least 24 bytes"));
        }
        let items = Region::strided("box", (aabb_buffer, primitive_offset.into()), count, stride, box_bytes)?;
        let is_opaque = size.flags.contains(AccelerationStructureGeometryFlags::OPAQUE);
        Ok(Self { is_opaque, ..Self::plain(ANYRAY_KIND_BOXES, items, count, stride, box_bytes) })
    }

    /// The first `count` [`RawInstance`]s of a slice. An instance's index is its place among them.
    ///
    /// Each names its bottom level by [`Blas::handle`](crate::Blas::handle). The caller keeps those alive, and builds or
    /// refits the top level after changing any of them.
    pub fn instances(instances: BufferSlice<'a>, count: u32) -> Result<Self, Error> {
        let items = Region::of_slice("instance", instances, u64::from(count) * INSTANCE_BYTES)?;
        Ok(Self::plain(ANYRAY_KIND_INSTANCES, items, count, INSTANCE_BYTES, INSTANCE_BYTES))
    }

    /// The [`Self::instances`] that the first `count` u32s of `indices` name. An instance's index is its place among
    /// those, and one that is past the end of `instances` is inactive.
    pub fn indexed_instances(instances: BufferSlice<'a>, indices: BufferSlice<'a>, count: u32) -> Result<Self, Error> {
        let all = Self::instances(instances, (instances.size() / INSTANCE_BYTES).min(u32::MAX.into()) as u32)?;
        let indices = Region::of_slice("index", indices, 4 * u64::from(count))?;
        Ok(Self { count, indices: Some(indices), index_bytes: 4, ..all })
    }

    /// Moves the vertices or boxes on by any number of bytes, as for a position that is not a vertex's first attribute.
    pub fn offset_by(self, bytes: u64) -> Result<Self, Error> {
        if self.kind == ANYRAY_KIND_INSTANCES {
            return Err(Error::Mismatch("instances start where their slice does"));
        }
        let Region { buffer, offset, size, .. } = self.items;
        Ok(Self { items: Region::new("vertex or box", buffer, offset.saturating_add(bytes), size)?, ..self })
    }

    /// Reads `Unorm10_10_10_2` positions as snorm, for which wgpu has no format.
    pub fn signed(self) -> Result<Self, Error> {
        if self.format != FORMAT_UNORM10 {
            return Err(Error::Mismatch(
                "only Unorm10_10_10_2 positions are made signed; the others have snorm formats",
            ));
        }
        Ok(Self { format: FORMAT_SNORM10, ..self })
    }

    /// Builds only the part that the [`BuildRange`] at the start of `range` gives when the build runs. Whatever that
    /// puts past the end of a buffer is inactive. From the geometry's start on, each buffer must fit one binding.
    pub fn indirect(self, range: BufferSlice<'a>) -> Result<Self, Error> {
        Ok(Self { range: Some(Region::of_slice("range", range, size_of::<BuildRange>() as u64)?), ..self })
    }

    pub(crate) fn regions(&self) -> [Option<&Region<'a>>; 4] {
        [Some(&self.items), self.indices.as_ref(), self.transform.as_ref(), self.range.as_ref()]
    }

    #[inline]
    pub(crate) fn check_usage(&self, usage: wgpu::BufferUsages) -> Result<(), Error> {
        let items = if self.kind == ANYRAY_KIND_INSTANCES { "instance" } else { "vertex or box" };
        for (role, region) in [items, "index", "transform", "range"].into_iter().zip(self.regions()) {
            region.map_or(Ok(()), |region| Error::check_usage(role, region.buffer, usage))?;
        }
        Ok(())
    }
}
