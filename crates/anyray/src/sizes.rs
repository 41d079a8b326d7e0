//! The memory that a structure will take, and what a built one holds.

use crate::{
    Blas, Context, Error, Tlas,
    blas::declared_counts,
    build::{self, Style},
    format::{ANYRAY_HEADER, ANYRAY_KIND_INSTANCES, Header, RECORD_BYTES},
    heap::{self, Allocation},
};

/// The GPU memory that a structure needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// What it reserves in the heap, which is enough for the worst input. [`Context::compact`] gives back the rest.
    pub reserved_bytes: u64,
    /// The most scratch memory that building it needs. All builds on a device share that memory.
    pub scratch_bytes: u64,
}

/// What a structure's last build or refit found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The triangles, boxes or instances that it was given, after any [`BuildRange`](crate::BuildRange).
    pub primitives: u32,
    /// Those of them that are inactive, and so never hit.
    pub dropped: u32,
    /// The bytes that it uses of those it reserves, which is its size once compacted.
    pub bytes: u64,
}

impl Context {
    /// What [`Self::create_blas`] and a build would need.
    pub fn blas_sizes(
        &self,
        descriptor: &wgpu::CreateBlasDescriptor<'_>,
        sizes: &wgpu::BlasGeometrySizeDescriptors,
    ) -> Result<Sizes, Error> {
        let (kind, counts) = declared_counts(sizes)?;
        self.sizes(kind, descriptor.flags, counts.into_iter().map(u64::from).sum())
    }

    /// What [`Self::create_tlas`] and a build would need.
    pub fn tlas_sizes(&self, descriptor: &wgpu::CreateTlasDescriptor<'_>) -> Result<Sizes, Error> {
        self.sizes(ANYRAY_KIND_INSTANCES, descriptor.flags, descriptor.max_instances.into())
    }

    /// What a structure reserves, unless it is too large to build.
    pub(crate) fn reserved_records(
        &self,
        kind: u32,
        flags: wgpu::AccelerationStructureFlags,
        primitives: u64,
    ) -> Result<u32, Error> {
        let style = Style::new(kind, flags);
        Error::check_limit(
            "the number of primitives in one structure on this device",
            primitives,
            style.most_primitives(&self.gpu),
        )?;
        Ok(heap::aligned(style.max_records(kind, primitives) as u32))
    }

    fn sizes(&self, kind: u32, flags: wgpu::AccelerationStructureFlags, primitives: u64) -> Result<Sizes, Error> {
        self.require_software("size queries")?;
        let style = Style::new(kind, flags);
        let reserved_bytes = u64::from(self.reserved_records(kind, flags, primitives)?) * RECORD_BYTES;
        Ok(Sizes { reserved_bytes, scratch_bytes: build::scratch_bytes(kind, style, primitives as u32) })
    }

    /// Waits for all submitted work, then reads what a bottom level holds.
    pub async fn blas_summary(&self, blas: &Blas) -> Result<Summary, Error> {
        blas.check_submitted()?;
        self.summary(blas.allocation()).await
    }

    /// Waits for all submitted work, then reads what a top level holds.
    pub async fn tlas_summary(&self, tlas: &Tlas) -> Result<Summary, Error> {
        self.check_ready(tlas)?;
        tlas.history().check_submitted("Tlas")?;
        self.summary(tlas.allocation()).await
    }

    async fn summary(&self, allocation: &Allocation) -> Result<Summary, Error> {
        let Header { primitives, dropped, records, .. } = self.read_headers(&[allocation]).await?[0];
        Ok(Summary { primitives, dropped, bytes: u64::from(records) * RECORD_BYTES })
    }

    /// Reads the headers of built structures, with one wait for all.
    pub(crate) async fn read_headers(&self, allocations: &[&Allocation]) -> Result<Vec<Header>, Error> {
        self.require_software("counts or sizes to read back")?;
        allocations.iter().try_for_each(|allocation| allocation.check_heap(&self.heap))?;
        let bytes = allocations.len() as u64 * RECORD_BYTES;
        let headers = self.gpu.buffer("the headers", bytes)?;
        self.gpu.submit(|encoder| {
            for (index, allocation) in (0..).zip(allocations) {
                let header = allocation.address() + ANYRAY_HEADER;
                for (page, bytes) in self.heap.pieces(header..header + 1) {
                    encoder.copy_buffer_to_buffer(&page, bytes.start, &headers, index * RECORD_BYTES, RECORD_BYTES);
                }
            }
        });
        Ok(self.gpu.read(&headers, ..bytes).await?)
    }
}
