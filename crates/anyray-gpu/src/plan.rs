//! A multi-kernel algorithm as a list of named dispatches and their buffers.

use std::sync::OnceLock;

use crate::{Gpu, Module, Shader, gpu::lock};

/// Declares `fn workgroup_index(id: vec3u, counts: vec3u) -> u32`, the index of a workgroup in a
/// [`Workgroups::Linear`] dispatch, from the builtins `workgroup_id` and `num_workgroups`.
pub static WORKGROUP_INDEX: Module = Module::new(
    "workgroup_index",
    &[],
    "fn workgroup_index(id: vec3u, counts: vec3u) -> u32 { return id.y * counts.x + id.x; }",
);

/// The most workgroups in one dimension that every WebGPU device allows.
const MAX_WORKGROUPS_PER_DIMENSION: u32 = 65_535;

/// One resource of a dispatch. Buffers, buffer slices and texture views convert into it.
#[derive(Clone, Debug)]
pub enum Binding {
    /// A buffer from a byte offset, for a size or else to its end.
    Buffer(wgpu::Buffer, u64, Option<wgpu::BufferSize>),
    /// A sampled or storage texture.
    Texture(wgpu::TextureView),
    /// A sampler.
    Sampler(wgpu::Sampler),
    /// A binding number that this variant of the kernel does not use.
    Unused,
}

impl Binding {
    fn resource(&self) -> Option<wgpu::BindingResource<'_>> {
        Some(match self {
            &Self::Buffer(ref buffer, offset, size) => {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
            }
            Self::Texture(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            Self::Unused => return None,
        })
    }
}

impl From<wgpu::Buffer> for Binding {
    fn from(buffer: wgpu::Buffer) -> Self {
        Self::Buffer(buffer, 0, None)
    }
}

impl From<&wgpu::Buffer> for Binding {
    fn from(buffer: &wgpu::Buffer) -> Self {
        buffer.clone().into()
    }
}

impl From<wgpu::BufferSlice<'_>> for Binding {
    fn from(slice: wgpu::BufferSlice<'_>) -> Self {
        Self::Buffer(slice.buffer().clone(), slice.offset(), wgpu::BufferSize::new(slice.size()))
    }
}

impl From<wgpu::TextureView> for Binding {
    fn from(view: wgpu::TextureView) -> Self {
        Self::Texture(view)
    }
}

/// How many workgroups a dispatch has.
#[derive(Clone, Debug)]
pub enum Workgroups {
    /// At least this many. Past 65,535 they are folded into rows, which adds a few: the kernel finds its place with
    /// [`WORKGROUP_INDEX`] and lets spare workgroups exit.
    Linear(u32),
    /// Exactly this grid.
    Grid([u32; 3]),
    /// The grid that a buffer holds at a byte offset.
    Indirect(wgpu::Buffer, u64),
}

impl From<u32> for Workgroups {
    fn from(count: u32) -> Self {
        Self::Linear(count)
    }
}

#[derive(Debug)]
struct Dispatch {
    shader: Shader,
    bindings: Vec<Binding>,
    workgroups: Workgroups,
    /// Made when first recorded, so that recording the plan again costs little.
    bound: OnceLock<(wgpu::ComputePipeline, wgpu::BindGroup)>,
}

/// Dispatches that run in order, each seeing what the earlier ones wrote.
///
/// Workgroup memory starts with undefined contents, so a kernel must clear what it reads.
#[derive(Debug)]
#[must_use = "a plan does nothing until it is recorded"]
pub struct Plan {
    gpu: Gpu,
    dispatches: Vec<Dispatch>,
}

impl Plan {
    /// An empty plan.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), dispatches: Vec::new() }
    }

    /// The GPU that this plan is for.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Adds a dispatch of the shader's one entry point. `bindings` are those of group 0, from binding 0 up.
    pub fn dispatch(
        &mut self,
        shader: Shader,
        bindings: impl IntoIterator<Item = Binding>,
        workgroups: impl Into<Workgroups>,
    ) -> &mut Self {
        let workgroups = workgroups.into();
        if !matches!(workgroups, Workgroups::Linear(0)) {
            let bindings = bindings.into_iter().collect();
            self.dispatches.push(Dispatch { shader, bindings, workgroups, bound: OnceLock::new() });
        }
        self
    }

    /// Compiles any new kernels and records the dispatches. It never waits for the GPU.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        let new = self.dispatches.iter().filter(|dispatch| dispatch.bound.get().is_none());
        self.gpu.compile(new.map(|dispatch| &dispatch.shader));
        let profiling = lock(&self.gpu.shared.stages).is_some();
        // Timestamps mark the ends of passes, so a profile gives each dispatch a pass of its own.
        let per_pass = if profiling { 1 } else { usize::MAX };
        for dispatches in self.dispatches.chunks(per_pass) {
            let mut pass = self.gpu.begin_stage(encoder, dispatches[0].shader.name());
            for dispatch in dispatches {
                self.record_dispatch(&mut pass, dispatch);
            }
        }
    }

    fn bind(&self, dispatch: &Dispatch) -> (wgpu::ComputePipeline, wgpu::BindGroup) {
        let kernel = self.gpu.kernel(&dispatch.shader);
        let entries: Vec<_> = (0..)
            .zip(&dispatch.bindings)
            .filter_map(|(binding, bound)| Some(wgpu::BindGroupEntry { binding, resource: bound.resource()? }))
            .collect();
        let label = Some(dispatch.shader.name());
        let descriptor = wgpu::BindGroupDescriptor { label, layout: &kernel.layout, entries: &entries };
        (kernel.pipeline, self.gpu.device().create_bind_group(&descriptor))
    }

    fn record_dispatch(&self, pass: &mut wgpu::ComputePass<'_>, dispatch: &Dispatch) {
        let (pipeline, bind_group) = dispatch.bound.get_or_init(|| self.bind(dispatch));
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, bind_group, &[]);
        match &dispatch.workgroups {
            &Workgroups::Linear(count) => {
                let rows = count.div_ceil(MAX_WORKGROUPS_PER_DIMENSION);
                pass.dispatch_workgroups(count.div_ceil(rows), rows, 1);
            }
            &Workgroups::Grid([x, y, z]) => pass.dispatch_workgroups(x, y, z),
            Workgroups::Indirect(buffer, offset) => pass.dispatch_workgroups_indirect(buffer, *offset),
        }
    }
}
