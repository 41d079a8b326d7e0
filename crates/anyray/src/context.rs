//! The entry point for callers who bring their own buffers and encoders.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicU64, Ordering},
};

use anyray_gpu::{Gpu, Plan};
use wgpu::util::StagingBelt;

use crate::{
    BlasBuildEntry, Error, Path, RawInstance, Tlas,
    build::{self, Input, Job},
    hardware,
    heap::{Heap, MAX_PAGES},
    tlas::TlasBuild,
};

/// The size of each piece of memory in which instances travel to the GPU; larger lists get a piece of their own.
const STAGING_CHUNK_BYTES: u64 = 1 << 16;
/// The storage bindings that anyray's kernels need beside the heap's.
const OTHER_STORAGE_BINDINGS: u32 = 3;

/// What is fixed when a [`Context`] is made.
#[derive(Clone, Debug)]
pub struct ContextOptions {
    /// How many storage bindings the heap may span. Each holds up to the device's largest binding, or 2 GiB.
    pub heap_bindings: u32,
    /// Forces a path. The default is the hardware where a real GPU's device has ray queries. Batch casts and whatever
    /// else wgpu lacks need [`Path::Software`].
    pub path: Option<Path>,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self { heap_bindings: 1, path: None }
    }
}

/// Makes, builds and traces acceleration structures on one device. Clones share the same heap.
///
/// Calls record into the caller's encoder and never wait. Submit every encoder that a build was recorded in, in the
/// order of recording: the heap grows, and reuses the memory of dropped structures, in that order.
#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) gpu: Gpu,
    pub(crate) path: Path,
    pub(crate) heap: Arc<Heap>,
    staging: Arc<Mutex<StagingBelt>>,
    /// Counts build calls, so that a top level can tell whether its bottom levels are newer than it.
    pub(crate) clock: Arc<AtomicU64>,
}

impl Context {
    /// A context with the default options.
    pub fn new(gpu: &Gpu) -> Result<Self, Error> {
        Self::with_options(gpu, &ContextOptions::default())
    }

    /// A context with the given options.
    pub fn with_options(gpu: &Gpu, options: &ContextOptions) -> Result<Self, Error> {
        Error::check_limit("the number of heap bindings", options.heap_bindings, Self::max_heap_bindings(gpu))?;
        Ok(Self {
            gpu: gpu.clone(),
            path: Path::choose(gpu, options.path)?,
            heap: Heap::new(gpu, options.heap_bindings.max(1))?,
            staging: Arc::new(Mutex::new(StagingBelt::new(gpu.device().clone(), STAGING_CHUNK_BYTES))),
            clock: Arc::default(),
        })
    }

    /// The most bindings that a heap can span on this device.
    pub fn max_heap_bindings(gpu: &Gpu) -> u32 {
        let bindings = gpu.device().limits().max_storage_buffers_per_shader_stage;
        bindings.saturating_sub(OTHER_STORAGE_BINDINGS).clamp(1, MAX_PAGES)
    }

    /// The GPU that this context is on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The heap's buffers, one a binding. A build that grows the heap replaces them, so bind them again after one.
    pub fn heap_buffers(&self) -> Vec<wgpu::Buffer> {
        self.heap.buffers()
    }

    /// Records the builds of the bottom levels, then of the top levels, as wgpu's call of this name does.
    ///
    /// Geometry buffers need [`Self::blas_input_usage`]. If it returns an error, no structure has changed.
    pub fn build_acceleration_structures<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        blas: impl IntoIterator<Item = &'a BlasBuildEntry<'a>>,
        tlas: impl IntoIterator<Item = &'a Tlas>,
    ) -> Result<(), Error> {
        let entries: Vec<_> = blas.into_iter().collect();
        let bottom_jobs = entries.iter().map(|entry| entry.job(self)).collect::<Result<Vec<_>, _>>()?;
        let bottom: Vec<_> = entries.iter().map(|entry| entry.blas).collect();
        let top = tlas.into_iter().map(|tlas| tlas.prepare(self, &bottom)).collect::<Result<Vec<_>, _>>()?;
        match self.path {
            Path::Hardware => hardware::build(encoder, &entries, top.iter().map(|build| build.tlas)),
            Path::Software => self.build_in_heap(encoder, &bottom_jobs, &top)?,
        }
        let now = self.tick();
        bottom.iter().for_each(|blas| blas.mark_built(now));
        top.into_iter().for_each(|build| build.tlas.mark_built(now, build.held, build.instances.len() as u32));
        Ok(())
    }

    fn build_in_heap<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        bottom_jobs: &[Job<'_>],
        top: &[TlasBuild<'a>],
    ) -> Result<(), Error> {
        let instances: Vec<RawInstance> = top.iter().flat_map(|build| &build.instances).copied().collect();
        let buffer = self.gpu.scratch("the instances", size_of_val(&instances[..]) as u64)?;
        let mut offset = 0;
        let top_job = |build: &TlasBuild<'a>| {
            let count = build.instances.len() as u32;
            let input = Input::Instances { buffer: buffer.clone(), offset, count };
            offset += u64::from(count) * size_of::<RawInstance>() as u64;
            build.tlas.job(input)
        };
        let top_jobs: Vec<_> = top.iter().map(top_job).collect();

        let plan = self.plan_builds(encoder, bottom_jobs, &top_jobs)?;
        self.stage(encoder, &buffer, bytemuck::cast_slice(&instances));
        plan.record(encoder);
        Ok(())
    }

    /// Records the build of a top level over `count` instances that are already on the GPU.
    ///
    /// An instance names its bottom level by [`Blas::handle`](crate::Blas::handle). The caller keeps those alive, and
    /// builds the top level again after building any of them. An instance's index is its place in the buffer.
    pub fn build_tlas_from_buffer(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        tlas: &Tlas,
        instances: wgpu::BufferSlice<'_>,
        count: u32,
    ) -> Result<(), Error> {
        self.build_tlases_from_buffer(encoder, &[(tlas, count)], instances)
    }

    /// [`Self::build_tlas_from_buffer`] for many top levels, which share dispatches. Each takes its count of the
    /// instances, after those of the one before it.
    pub fn build_tlases_from_buffer(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        tlases: &[(&Tlas, u32)],
        instances: wgpu::BufferSlice<'_>,
    ) -> Result<(), Error> {
        self.require_software("instances in GPU buffers")?;
        Error::check_alignment("the offset of the instances", instances.offset(), 4)?;
        let mut jobs = Vec::with_capacity(tlases.len());
        let mut needed = 0;
        for &(tlas, count) in tlases {
            tlas.allocation().check_heap(&self.heap)?;
            Error::check_limit("the number of instances", count, tlas.max_instances())?;
            let (buffer, offset) = (instances.buffer().clone(), instances.offset() + needed);
            jobs.push(tlas.job(Input::Instances { buffer, offset, count }));
            needed += u64::from(count) * size_of::<RawInstance>() as u64;
        }
        Error::check_storage("instance", instances.buffer(), instances.size(), needed)?;
        self.plan_builds(encoder, &[], &jobs)?.record(encoder);
        let now = self.tick();
        tlases.iter().for_each(|&(tlas, count)| tlas.mark_built(now, Vec::new(), count));
        Ok(())
    }

    fn plan_builds(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        bottom: &[Job<'_>],
        top: &[Job<'_>],
    ) -> Result<Plan, Error> {
        self.heap.grow(encoder)?;
        let mut plan = Plan::new(&self.gpu);
        build::append(&mut plan, &self.heap, bottom)?;
        build::append(&mut plan, &self.heap, top)?;
        Ok(plan)
    }

    fn tick(&self) -> u64 {
        self.clock.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Records a write to the start of `buffer`. Unlike the queue's, it lands in order with the encoder's other work.
    fn stage(&self, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer, bytes: &[u8]) {
        if let Some(size) = wgpu::BufferSize::new(bytes.len() as u64) {
            let mut staging = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
            staging.write_buffer(encoder, buffer, 0, size).copy_from_slice(bytes);
            staging.finish_and_recall_on_submit(encoder);
        }
    }
}
