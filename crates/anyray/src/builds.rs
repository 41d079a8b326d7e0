//! Recording builds and refits: checking what the caller asks for, and noting what each structure then holds.

use std::sync::{PoisonError, atomic::Ordering};

use anyray_gpu::Plan;
use wgpu::{BlasGeometries, CommandEncoder};

use crate::{
    Blas, BlasBuildEntry, Context, Error, Geometry, Path, RawInstance, Tlas,
    build::{Job, Jobs},
    hardware,
    submission::Fate,
};

/// What is done to a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Makes its tree afresh.
    Build,
    /// Keeps its tree and moves the boxes, as [`Context::refit_acceleration_structures`] describes.
    Refit,
}

/// A structure and what it is to hold, for [`Context::build_from_buffers`].
#[derive(Clone, Copy, Debug)]
pub enum BuildEntry<'a> {
    /// As many geometries as it was created for, none larger than it was told.
    Blas(&'a Blas, &'a [Geometry<'a>]),
    /// No more instances than it was created for. Its own slots are ignored.
    Tlas(&'a Tlas, Geometry<'a>),
}

/// The checked work of one call.
struct Builds<'a> {
    context: &'a Context,
    mode: Mode,
    blases: Vec<&'a Blas>,
    bottom: Jobs<'a>,
    /// Each with the bottom levels that it keeps alive, and its number of instances.
    tlases: Vec<(&'a Tlas, Vec<Blas>, u32)>,
    top: Jobs<'a>,
}

impl<'a> Builds<'a> {
    fn new(context: &'a Context, mode: Mode) -> Self {
        Self { context, mode, blases: Vec::new(), bottom: Jobs::default(), tlases: Vec::new(), top: Jobs::default() }
    }

    fn add_blas(
        &mut self,
        blas: &'a Blas,
        geometries: impl Iterator<Item = Result<Geometry<'a>, Error>>,
    ) -> Result<(), Error> {
        for geometry in geometries {
            self.bottom.geometries.push(geometry?);
        }
        blas.check_build(self.context, self.mode, self.bottom.pending())?;
        self.bottom.finish_job(blas.allocation().address(), blas.kind(), blas.style());
        self.blases.push(blas);
        Ok(())
    }

    fn add_entry(&mut self, entry: &'a BlasBuildEntry<'a>) -> Result<(), Error> {
        match &entry.geometry {
            BlasGeometries::TriangleGeometries(list) => self.add_blas(entry.blas, list.iter().map(Geometry::triangles)),
            BlasGeometries::AabbGeometries(list) => self.add_blas(entry.blas, list.iter().map(Geometry::boxes)),
        }?;
        self.context.check_blas_build(entry.blas.flags(), entry.blas.sizes(), &entry.geometry)
    }

    fn add_tlas(&mut self, tlas: &'a Tlas, instances: Geometry<'a>, held: Vec<Blas>) -> Result<(), Error> {
        tlas.check_build(self.context, self.mode, &instances)?;
        self.top.geometries.push(instances);
        self.top.finish_job(tlas.allocation().address(), instances.kind, tlas.style());
        self.tlases.push((tlas, held, instances.count));
        Ok(())
    }

    fn plan(&self, encoder: &mut CommandEncoder) -> Result<Plan, Error> {
        let Context { gpu, heap, .. } = self.context;
        heap.grow(encoder)?;
        let mut plan = Plan::new(gpu);
        self.bottom.append_to(&mut plan, heap, self.mode)?;
        self.top.append_to(&mut plan, heap, self.mode)?;
        Ok(plan)
    }

    /// The structures count as built from now on, unless `encoder` is dropped.
    fn mark_built(self, encoder: &mut CommandEncoder) {
        let Context { heap, clock, path, .. } = self.context;
        let (now, clock) = (self.context.tick(), clock.clone());
        let mark = |(blas, job): (&Blas, &Job)| {
            blas.mark_built(now, &self.bottom.geometries[job.geometries.clone()]);
            blas.clone()
        };
        let blases: Vec<_> = self.blases.into_iter().zip(&self.bottom.jobs).map(mark).collect();
        let tlases: Vec<_> = self.tlases.iter().map(|(tlas, ..)| tlas.without_slots()).collect();
        self.tlases.into_iter().for_each(|(tlas, held, count)| tlas.mark_built(now, held, count));
        if *path == Path::Software {
            heap.written(encoder, blases.iter().map(Blas::allocation).chain(tlases.iter().map(Tlas::allocation)));
        }
        heap.watcher.watch(encoder, move |fate| {
            blases.into_iter().for_each(|blas| blas.history().settle(now, fate));
            tlases.iter().for_each(|tlas| tlas.history().settle(now, fate));
            // After a drop, a top level that was found ready may no longer be.
            clock.fetch_add((fate == Fate::Dropped).into(), Ordering::Relaxed);
        });
    }
}

impl Context {
    /// Records the builds of the bottom levels, then of the top levels, as wgpu's call of this name does.
    ///
    /// Geometry buffers need [`Self::blas_input_usage`]. If it returns an error, no structure has changed.
    pub fn build_acceleration_structures<'a>(
        &self,
        encoder: &mut CommandEncoder,
        blas: impl IntoIterator<Item = &'a BlasBuildEntry<'a>>,
        tlas: impl IntoIterator<Item = &'a Tlas>,
    ) -> Result<(), Error> {
        self.build_from_slots(encoder, Mode::Build, &Vec::from_iter(blas), &Vec::from_iter(tlas))
    }

    /// [`Self::build_acceleration_structures`] that keeps each tree and only moves its boxes. That takes a fraction of
    /// the time, but the tree gets slower to trace as things drift from where they were when it was built.
    ///
    /// Each structure needs the flag `ALLOW_UPDATE`, and the counts and indices of its last build. Vertices, boxes,
    /// transforms and instances may change freely, and may become inactive or active again. Emptying a slot changes
    /// the count, so hide an instance with a mask of zero.
    pub fn refit_acceleration_structures<'a>(
        &self,
        encoder: &mut CommandEncoder,
        blas: impl IntoIterator<Item = &'a BlasBuildEntry<'a>>,
        tlas: impl IntoIterator<Item = &'a Tlas>,
    ) -> Result<(), Error> {
        self.require_software("refits")?;
        self.build_from_slots(encoder, Mode::Refit, &Vec::from_iter(blas), &Vec::from_iter(tlas))
    }

    /// Records the builds or refits of the bottom levels, then of the top levels, from inputs that wgpu cannot describe:
    /// instances and counts in GPU buffers, and any offset. Buffers need the `STORAGE` usage. Formats, geometry flags and
    /// transforms need not be those that a structure was created with.
    pub fn build_from_buffers<'a>(
        &self,
        encoder: &mut CommandEncoder,
        mode: Mode,
        entries: impl IntoIterator<Item = BuildEntry<'a>>,
    ) -> Result<(), Error> {
        self.require_software("instances or counts in GPU buffers")?;
        let mut builds = Builds::new(self, mode);
        for entry in entries {
            match entry {
                BuildEntry::Blas(blas, geometries) => builds.add_blas(blas, geometries.iter().copied().map(Ok))?,
                BuildEntry::Tlas(tlas, instances) => builds.add_tlas(tlas, instances, Vec::new())?,
            }
        }
        builds.plan(encoder)?.record(encoder);
        builds.mark_built(encoder);
        Ok(())
    }

    /// [`Self::build_from_buffers`] for one top level over [`Geometry::instances`].
    pub fn build_tlas_from_buffer(
        &self,
        encoder: &mut CommandEncoder,
        tlas: &Tlas,
        instances: wgpu::BufferSlice<'_>,
        count: u32,
    ) -> Result<(), Error> {
        self.build_from_buffers(encoder, Mode::Build, [BuildEntry::Tlas(tlas, Geometry::instances(instances, count)?)])
    }

    /// Top levels take their instances from their own slots.
    fn build_from_slots(
        &self,
        encoder: &mut CommandEncoder,
        mode: Mode,
        entries: &[&BlasBuildEntry<'_>],
        tlases: &[&Tlas],
    ) -> Result<(), Error> {
        let slots = tlases.iter().map(|tlas| tlas.get().len()).sum::<usize>();
        let staged_slots = if self.path == Path::Software { slots } else { 0 };
        let buffer = self.gpu.scratch("the instances", (staged_slots * size_of::<RawInstance>()) as u64)?;
        let mut builds = Builds::new(self, mode);
        builds.blases.reserve(entries.len());
        builds.bottom.jobs.reserve(entries.len());
        builds.bottom.geometries.reserve(entries.len());
        entries.iter().try_for_each(|entry| builds.add_entry(entry))?;
        let mut instances = Vec::with_capacity(slots);
        for &tlas in tlases {
            let (offset, before) = (size_of_val(&instances[..]) as u64, instances.len());
            let held = tlas.collect_instances(self, &builds.blases, &mut instances)?;
            let count = (instances.len() - before) as u32;
            match self.path {
                Path::Hardware => builds.tlases.push((tlas, held, count)),
                Path::Software => builds.add_tlas(tlas, Geometry::instances(buffer.slice(offset..), count)?, held)?,
            }
        }
        if self.path == Path::Hardware {
            hardware::build(encoder, entries, tlases.iter().copied());
        } else {
            let plan = builds.plan(encoder)?;
            self.stage(encoder, &buffer, bytemuck::cast_slice(&instances));
            plan.record(encoder);
        }
        builds.mark_built(encoder);
        Ok(())
    }

    pub(crate) fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Records a write to the start of `buffer`. Unlike the queue's, it lands in order with the encoder's other work.
    fn stage(&self, encoder: &mut CommandEncoder, buffer: &wgpu::Buffer, bytes: &[u8]) {
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            let mut staging = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
            staging.write_buffer(encoder, buffer, 0, size).copy_from_slice(bytes);
            staging.finish_and_recall_on_submit(encoder);
        }
    }
}
