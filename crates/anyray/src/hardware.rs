//! The hardware path, whose structures are wgpu's own. They pass anyray's checks first, and take no room in the heap.

use crate::{BlasBuildEntry, Context, Error, Path, Tlas, TlasInstance, heap::Allocation};

impl Context {
    /// A new structure's room in the heap.
    pub(crate) fn allocate(
        &self,
        kind: u32,
        flags: wgpu::AccelerationStructureFlags,
        primitives: u64,
    ) -> Result<Allocation, Error> {
        match self.path {
            Path::Hardware => Ok(self.heap.allocate_nothing()),
            Path::Software => self.heap.allocate(self.reserved_records(kind, flags, primitives)?),
        }
    }

    pub(crate) fn hardware_blas(
        &self,
        descriptor: &wgpu::CreateBlasDescriptor<'_>,
        sizes: &wgpu::BlasGeometrySizeDescriptors,
    ) -> Option<wgpu::Blas> {
        (self.path == Path::Hardware).then(|| self.gpu.device().create_blas(descriptor, sizes.clone()))
    }

    pub(crate) fn hardware_tlas(&self, descriptor: &wgpu::CreateTlasDescriptor<'_>) -> Option<wgpu::Tlas> {
        (self.path == Path::Hardware).then(|| self.gpu.device().create_tlas(descriptor))
    }
}

/// Records wgpu's builds of structures that belong to a context on the hardware path.
pub(crate) fn build<'a>(
    encoder: &mut wgpu::CommandEncoder,
    bottom: &[&BlasBuildEntry<'_>],
    top: impl Iterator<Item = &'a Tlas>,
) {
    let entries = bottom.iter().filter_map(|entry| {
        Some(wgpu::BlasBuildEntry { blas: entry.blas.hardware()?, geometry: copy_of(&entry.geometry) })
    });
    let filled = top.filter_map(|tlas| {
        // The clone is the same structure, with empty slots of its own.
        let mut hardware = tlas.hardware()?.clone();
        for (slot, instance) in hardware[0..tlas.get().len()].iter_mut().zip(tlas.get()) {
            *slot = instance.as_ref().and_then(instance_of);
        }
        Some(hardware)
    });
    encoder.build_acceleration_structures(&entries.collect::<Vec<_>>(), &filled.collect::<Vec<_>>());
}

fn instance_of(instance: &TlasInstance) -> Option<wgpu::TlasInstance> {
    let &TlasInstance { transform, custom_data, mask, intersection_index, flags, .. } = instance;
    Some(wgpu::TlasInstance::new(instance.blas().hardware()?, transform, custom_data, mask, intersection_index, flags))
}

/// wgpu's geometries are not `Clone`.
fn copy_of<'a>(geometries: &wgpu::BlasGeometries<'a>) -> wgpu::BlasGeometries<'a> {
    use wgpu::BlasGeometries::{AabbGeometries, TriangleGeometries};
    match geometries {
        TriangleGeometries(list) => {
            // wgpu wants an offset with each buffer, where anyray takes none to mean zero.
            let copy = |one: &wgpu::BlasTriangleGeometry<'a>| wgpu::BlasTriangleGeometry {
                first_index: one.index_buffer.map(|_| one.first_index.unwrap_or(0)),
                transform_buffer_offset: one.transform_buffer.map(|_| one.transform_buffer_offset.unwrap_or(0)),
                ..*one
            };
            TriangleGeometries(list.iter().map(copy).collect())
        }
        AabbGeometries(list) => AabbGeometries(list.iter().map(|one| wgpu::BlasAabbGeometry { ..*one }).collect()),
    }
}
