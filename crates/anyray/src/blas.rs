//! Bottom-level structures: triangles or procedural boxes.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use smallvec::SmallVec;
use wgpu::{AccelerationStructureFlags as Flags, BlasGeometries, BlasGeometrySizeDescriptors};

use crate::{
    Context, Error, Geometry, Mode,
    build::Style,
    format::{ANYRAY_ID_MASK, ANYRAY_KIND_BOXES, ANYRAY_KIND_TRIANGLES},
    geometry,
    heap::Allocation,
    submission::{Fate, History},
};

/// A bottom-level acceleration structure. Clones are the same structure, whose memory is reused once all are dropped.
#[derive(Clone, Debug)]
pub struct Blas(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    allocation: Allocation,
    hardware: Option<wgpu::Blas>,
    kind: u32,
    flags: Flags,
    is_compacted: bool,
    /// The most primitives that each geometry may have.
    max_counts: SmallVec<[u32; 4]>,
    sizes: BlasGeometrySizeDescriptors,
    /// With the primitives that each geometry had, if it can be refitted.
    history: Mutex<History<Vec<u32>>>,
}

/// A bottom level and the geometry to build it from.
#[derive(Debug)]
pub struct BlasBuildEntry<'a> {
    /// The structure.
    pub blas: &'a Blas,
    /// As many geometries as it was created for, none larger than it was told.
    pub geometry: BlasGeometries<'a>,
}

/// The kind of the geometries, and the primitives in each.
pub(crate) fn declared_counts(sizes: &BlasGeometrySizeDescriptors) -> Result<(u32, Vec<u32>), Error> {
    let (kind, counts): (_, Vec<_>) = match sizes {
        BlasGeometrySizeDescriptors::Triangles { descriptors } => {
            (ANYRAY_KIND_TRIANGLES, descriptors.iter().map(geometry::triangle_count).collect::<Result<_, _>>()?)
        }
        BlasGeometrySizeDescriptors::AABBs { descriptors } => {
            (ANYRAY_KIND_BOXES, descriptors.iter().map(|size| size.primitive_count).collect())
        }
    };
    Error::check_limit("the number of geometries", counts.len() as u64, ANYRAY_ID_MASK)?;
    Ok((kind, counts))
}

impl Context {
    /// Reserves a bottom level for geometries of at most these sizes.
    ///
    /// The flag `PREFER_FAST_TRACE` gives it the quality build, which splits large triangles unless it also has
    /// `ALLOW_UPDATE` or `LOW_MEMORY`. As in wgpu, the update mode changes nothing: a refit is a call of its own.
    pub fn create_blas(
        &self,
        descriptor: &wgpu::CreateBlasDescriptor<'_>,
        sizes: BlasGeometrySizeDescriptors,
    ) -> Result<Blas, Error> {
        let (kind, max_counts) = declared_counts(&sizes)?;
        self.check_blas_descriptor(descriptor.flags, &sizes, &max_counts)?;
        let primitives = max_counts.iter().copied().map(u64::from).sum();
        Ok(Blas(Arc::new(Inner {
            allocation: self.allocate(kind, descriptor.flags, primitives)?,
            hardware: self.hardware_blas(descriptor, &sizes),
            kind,
            flags: descriptor.flags,
            is_compacted: false,
            max_counts: max_counts.into(),
            sizes,
            history: Mutex::new(History::new()),
        })))
    }
}

impl Blas {
    /// What names this structure in a [`RawInstance`](crate::RawInstance), and to `anyray_begin_bottom` in WGSL. It
    /// is `None` only on the hardware path, for a back end that has no handles.
    pub fn handle(&self) -> Option<u64> {
        self.hardware().map_or(Some(self.allocation().address().into()), wgpu::Blas::handle)
    }

    pub(crate) fn hardware(&self) -> Option<&wgpu::Blas> {
        self.0.hardware.as_ref()
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.0.allocation
    }

    pub(crate) fn kind(&self) -> u32 {
        self.0.kind
    }

    pub(crate) fn style(&self) -> Style {
        Style::new(self.0.kind, self.0.flags)
    }

    pub(crate) fn flags(&self) -> Flags {
        self.0.flags
    }

    pub(crate) fn sizes(&self) -> &BlasGeometrySizeDescriptors {
        &self.0.sizes
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History<Vec<u32>>> {
        self.0.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The context's clock at the last build or refit, or zero.
    pub(crate) fn built_at(&self) -> u64 {
        self.history().last().map_or(0, |(time, _)| *time)
    }

    pub(crate) fn mark_built(&self, now: u64, geometries: &[Geometry<'_>]) {
        let refittable = if self.style().is_updatable { geometries } else { &[] };
        self.history().record(now, refittable.iter().map(|geometry| geometry.count).collect());
    }

    pub(crate) fn check_submitted(&self) -> Result<(), Error> {
        self.history().check_submitted("Blas")
    }

    pub(crate) fn check_build(&self, context: &Context, mode: Mode, geometries: &[Geometry<'_>]) -> Result<(), Error> {
        let blas = &*self.0;
        blas.allocation.check_heap(&context.heap)?;
        if geometries.iter().any(|geometry| geometry.kind != blas.kind) {
            return Err(Error::Mismatch("a Blas is built from the kind of geometry that it was created for"));
        }
        if geometries.len() != blas.max_counts.len() {
            return Err(Error::Mismatch("a Blas is built from as many geometries as it was created for"));
        }
        for (geometry, &limit) in geometries.iter().zip(&blas.max_counts) {
            Error::check_limit("the number of primitives in a geometry", geometry.count, limit)?;
            geometry.check_usage(context.blas_input_usage())?;
        }
        match mode {
            Mode::Build if blas.is_compacted => Err(Error::Mismatch("a compacted Blas has no room to be built again")),
            Mode::Build => Ok(()),
            Mode::Refit => {
                Error::check_flag("refitted", blas.flags, Flags::ALLOW_UPDATE)?;
                let mut history = self.history();
                let (_, counts) = history.last().ok_or(Error::Unbuilt("Blas"))?;
                geometries
                    .iter()
                    .zip(&*counts)
                    .try_for_each(|(geometry, &built)| Error::check_refit(geometry.count, built))
            }
        }
    }

    pub(crate) fn check_compactable(&self) -> Result<(), Error> {
        Error::check_flag("compacted", self.0.flags, Flags::ALLOW_COMPACTION)?;
        if self.0.is_compacted { Err(Error::Mismatch("a Blas is compacted only once")) } else { self.check_submitted() }
    }

    /// The same structure in other memory, to which the caller copies it.
    pub(crate) fn compacted(&self, allocation: Allocation, hardware: Option<wgpu::Blas>, now: u64) -> Self {
        let mut history = History::new();
        history.record(now, self.history().last().map(|(_, counts)| counts.clone()).unwrap_or_default());
        history.settle(now, Fate::Submitted);
        Self(Arc::new(Inner {
            allocation,
            hardware,
            is_compacted: true,
            max_counts: self.0.max_counts.clone(),
            sizes: self.0.sizes.clone(),
            history: Mutex::new(history),
            ..*self.0
        }))
    }
}
