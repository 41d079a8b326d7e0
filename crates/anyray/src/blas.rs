//! Bottom-level structures: triangles or procedural boxes.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use wgpu::{BlasGeometries, BlasGeometrySizeDescriptors};

use crate::{
    Context, Error,
    build::{self, Input, Job},
    format::{ANYRAY_ID_MASK, ANYRAY_KIND_BOXES, ANYRAY_KIND_TRIANGLES, Header, RECORD_BYTES},
    geometry::{self, Geometry},
    heap::Allocation,
};

/// A bottom-level acceleration structure. Clones are the same structure, whose memory is reused once all are dropped.
#[derive(Clone, Debug)]
pub struct Blas(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    allocation: Allocation,
    hardware: Option<wgpu::Blas>,
    kind: u32,
    /// The most primitives that each geometry may have.
    max_counts: Vec<u32>,
    /// The context's clock at the last build, or zero.
    built_at: AtomicU64,
}

/// A bottom level and the geometry to build it from.
#[derive(Debug)]
pub struct BlasBuildEntry<'a> {
    /// The structure.
    pub blas: &'a Blas,
    /// As many geometries as it was created for, none larger than it was told.
    pub geometry: BlasGeometries<'a>,
}

impl Context {
    /// Reserves a bottom level for geometries of at most these sizes.
    pub fn create_blas(
        &self,
        descriptor: &wgpu::CreateBlasDescriptor<'_>,
        sizes: BlasGeometrySizeDescriptors,
    ) -> Result<Blas, Error> {
        let (kind, max_counts): (_, Vec<_>) = match &sizes {
            BlasGeometrySizeDescriptors::Triangles { descriptors } => {
                (ANYRAY_KIND_TRIANGLES, descriptors.iter().map(geometry::triangle_count).collect::<Result<_, _>>()?)
            }
            BlasGeometrySizeDescriptors::AABBs { descriptors } => {
                (ANYRAY_KIND_BOXES, descriptors.iter().map(|size| size.primitive_count).collect())
            }
        };
        Error::check_limit("the number of geometries", max_counts.len() as u64, ANYRAY_ID_MASK)?;
        let primitives = max_counts.iter().copied().map(u64::from).sum();
        let allocation = self.allocate(build::max_records(kind, primitives))?;
        let hardware = self.hardware_blas(descriptor, sizes);
        Ok(Blas(Arc::new(Inner { allocation, hardware, kind, max_counts, built_at: AtomicU64::new(0) })))
    }

    /// Waits for all submitted work, then returns the bytes that a built bottom level uses of those it reserves.
    pub async fn used_bytes(&self, blas: &Blas) -> Result<u64, Error> {
        self.require_software("sizes of structures")?;
        let start = blas.allocation().bytes().start + RECORD_BYTES;
        let header = self.gpu.read::<Header>(&blas.allocation().buffer(), start..start + RECORD_BYTES).await?;
        Ok(u64::from(header[0].records) * RECORD_BYTES)
    }
}

impl Blas {
    /// What names this structure in a [`RawInstance`](crate::RawInstance), and to `anyray_begin_bottom` in WGSL.
    pub fn handle(&self) -> Option<u64> {
        self.hardware().map_or(Some(self.allocation().address().into()), wgpu::Blas::handle)
    }

    pub(crate) fn hardware(&self) -> Option<&wgpu::Blas> {
        self.0.hardware.as_ref()
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.0.allocation
    }

    pub(crate) fn built_at(&self) -> u64 {
        self.0.built_at.load(Ordering::Relaxed)
    }

    pub(crate) fn mark_built(&self, now: u64) {
        self.0.built_at.store(now, Ordering::Relaxed);
    }
}

impl BlasBuildEntry<'_> {
    pub(crate) fn job(&self, context: &Context) -> Result<Job<'_>, Error> {
        let blas = &*self.blas.0;
        blas.allocation.check_heap(&context.heap)?;
        let (kind, geometries): (_, Result<Vec<_>, _>) = match &self.geometry {
            BlasGeometries::TriangleGeometries(list) => {
                (ANYRAY_KIND_TRIANGLES, list.iter().map(Geometry::of_triangles).collect())
            }
            BlasGeometries::AabbGeometries(list) => (ANYRAY_KIND_BOXES, list.iter().map(Geometry::of_boxes).collect()),
        };
        let geometries = geometries?;
        if kind != blas.kind {
            return Err(Error::Mismatch("a Blas is built from the kind of geometry that it was created for"));
        }
        if geometries.len() != blas.max_counts.len() {
            return Err(Error::Mismatch("a Blas is built from as many geometries as it was created for"));
        }
        for (geometry, &limit) in geometries.iter().zip(&blas.max_counts) {
            Error::check_limit("the number of primitives in a geometry", geometry.count, limit)?;
            geometry.check_usage(context.blas_input_usage())?;
        }
        Ok(Job { target: &blas.allocation, kind, input: Input::Geometries(geometries) })
    }
}
