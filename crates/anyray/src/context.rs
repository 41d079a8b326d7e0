//! The entry point for callers who bring their own buffers and encoders.

use std::sync::{Arc, Mutex, atomic::AtomicU64};

use anyray_gpu::Gpu;
use wgpu::util::StagingBelt;

use crate::{
    Error, Path, build,
    heap::{Heap, MAX_PAGES},
};

/// The size of each piece of memory in which instances travel to the GPU; larger lists get a piece of their own.
const STAGING_CHUNK_BYTES: u64 = 1 << 16;

/// What is fixed when a [`Context`] is made.
#[derive(Clone, Debug)]
pub struct ContextOptions {
    /// How many storage bindings the heap may span. Each holds up to the device's largest binding, or 2 GiB.
    pub heap_bindings: u32,
    /// Forces a path. The default is the hardware where a real GPU's device has ray queries. Batch casts and whatever
    /// else wgpu lacks need [`Path::Software`].
    pub path: Option<Path>,
    /// The features of wgpu's ray tracing that you use beyond plain ray queries, such as vertex return. A device that
    /// lacks one gets the software path, which has them all.
    pub features: wgpu::Features,
}

impl Default for ContextOptions {
    fn default() -> Self {
        Self { heap_bindings: 1, path: None, features: wgpu::Features::empty() }
    }
}

/// Makes, builds and traces acceleration structures on one device. Clones share the same heap.
///
/// Calls record into the caller's encoder and never wait. Encoders may be submitted in any order, or dropped, as long
/// as the builds and traces of one structure are submitted in the order that they were recorded. Keep a
/// structure until the encoders that trace it have been submitted, since its memory is used again at once.
#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) gpu: Gpu,
    pub(crate) path: Path,
    pub(crate) heap: Arc<Heap>,
    pub(crate) staging: Arc<Mutex<StagingBelt>>,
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
            path: Path::choose(gpu, options)?,
            heap: Heap::new(gpu, options.heap_bindings.max(1))?,
            staging: Arc::new(Mutex::new(StagingBelt::new(gpu.device().clone(), STAGING_CHUNK_BYTES))),
            clock: Arc::default(),
        })
    }

    /// The most bindings that a heap can span on this device.
    pub fn max_heap_bindings(gpu: &Gpu) -> u32 {
        let bindings = gpu.device().limits().max_storage_buffers_per_shader_stage;
        bindings.saturating_sub(build::OTHER_BINDINGS).clamp(1, MAX_PAGES)
    }

    /// The GPU that this context is on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The heap's buffers, one a binding. A build that grows the heap replaces them, so bind them again after one.
    pub fn heap_buffers(&self) -> Vec<wgpu::Buffer> {
        self.heap.buffers()
    }
}
