//! The builder's first stage, which alone reads the caller's buffers: one dispatch for each set of them.

use std::collections::HashMap;

use anyray_gpu::{Binding, Gpu, Plan, Shader};

use super::{
    Input,
    batch::Batch,
    kernels::{self, TILE},
};
use crate::{
    Error, RawInstance,
    format::ANYRAY_NONE,
    geometry::{FORMAT_F32, Geometry, Region},
    heap::{self, Heap},
};

/// The part of a buffer that is bound: all of it, unless it is too large.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Window {
    buffer: wgpu::Buffer,
    start: u64,
    size: u64,
}

impl Window {
    /// A window that shows `region`, and the region's offset in it.
    fn onto(gpu: &Gpu, region: &Region) -> Result<(Self, u32), Error> {
        let limit = gpu.max_binding_bytes().min(u32::MAX as u64 & !3);
        let alignment = u64::from(gpu.device().limits().min_storage_buffer_offset_alignment);
        let end = region.offset + region.size;
        let start = if end <= limit { 0 } else { region.offset / alignment * alignment };
        if end - start > limit {
            return Err(anyray_gpu::Error::TooLarge { what: "a geometry", needed: end - start, limit }.into());
        }
        let size = (region.buffer.size() - start).min(limit) & !3;
        Ok((Self { buffer: region.buffer.clone(), start, size }, (region.offset - start) as u32))
    }

    fn binding(&self) -> Binding {
        Binding::Buffer(self.buffer.clone(), self.start, wgpu::BufferSize::new(self.size))
    }
}

/// The vertex, index and transform buffers of one dispatch.
type Sources = [Option<Window>; 3];

pub fn append(plan: &mut Plan, heap: &Heap, batch: &Batch<'_>, primitives: &wgpu::Buffer) -> Result<(), Error> {
    let gpu = plan.gpu().clone();
    let mut dispatches: HashMap<Sources, Vec<kernels::Input>> = HashMap::new();
    let mut instance_dispatches: HashMap<Window, Vec<kernels::Input>> = HashMap::new();
    for (job, span) in batch.jobs.iter().zip(&batch.spans) {
        let mut first_slot = span.first_tile * TILE;
        match &job.input {
            Input::Geometries(geometries) => {
                for geometry in geometries.iter().filter(|geometry| geometry.count > 0) {
                    let (sources, input) = locate(&gpu, geometry)?;
                    let input = kernels::Input { first_slot, kind: job.kind, ..input };
                    enlist(dispatches.entry(sources).or_default(), input);
                    first_slot += geometry.count;
                }
            }
            &Input::Instances { ref buffer, offset, count } => {
                let size = u64::from(count) * size_of::<RawInstance>() as u64;
                let (window, offset) = Window::onto(&gpu, &Region { buffer: buffer.clone(), offset, size })?;
                let (vertex_offset, address) = (offset, job.target.address());
                let input = kernels::Input { first_slot, count, vertex_offset, address, ..Default::default() };
                enlist(instance_dispatches.entry(window).or_default(), input);
            }
        }
    }
    for (window, inputs) in instance_dispatches {
        let pages = heap.buffers();
        let shader =
            Shader::new(&kernels::GATHER_INSTANCES).declare(heap::declarations(pages.len() as u32, 0, 4, true));
        let bindings = [Binding::Unused, gpu.constant_array(&inputs).into(), window.binding(), primitives.into()];
        plan.dispatch(shader, bindings.into_iter().chain(pages.into_iter().map(Binding::from)), workgroups(&inputs));
    }
    for (sources, inputs) in dispatches {
        let is_aligned_f32 = |input: &kernels::Input| {
            input.format == FORMAT_F32 && (input.vertex_offset | input.vertex_stride).is_multiple_of(4)
        };
        let shader = Shader::new(&kernels::GATHER).constant("ALIGNED_F32", inputs.iter().all(is_aligned_f32));
        let table = Binding::from(gpu.constant_array(&inputs));
        // A buffer that no geometry has is never read, so any other can stand in for it.
        let [vertices, indices, transforms] =
            sources.map(|window| window.map_or(table.clone(), |window| window.binding()));
        let bindings = [Binding::Unused, table, vertices, indices, transforms, primitives.into()];
        plan.dispatch(shader, bindings, workgroups(&inputs));
    }
    Ok(())
}

/// Adds `input` to a dispatch's table, with the invocations after those of the others.
fn enlist(inputs: &mut Vec<kernels::Input>, input: kernels::Input) {
    let first_invocation = inputs.last().map_or(0, |last| last.first_invocation + last.count);
    inputs.push(kernels::Input { first_invocation, ..input });
    inputs[0].input_count = inputs.len() as u32;
}

fn workgroups(inputs: &[kernels::Input]) -> u32 {
    inputs.iter().map(|input| input.count).sum::<u32>().div_ceil(TILE)
}

fn locate(gpu: &Gpu, geometry: &Geometry) -> Result<(Sources, kernels::Input), Error> {
    let window = |region: Option<&Region>| match region.filter(|region| region.size > 0) {
        Some(region) => Window::onto(gpu, region).map(|(window, offset)| (Some(window), offset)),
        None => Ok((None, ANYRAY_NONE)),
    };
    let (vertices, vertex_offset) = window(Some(&geometry.vertices))?;
    let (indices, index_offset) = window(geometry.indices.as_ref().map(|(region, _)| region))?;
    let (transforms, transform_offset) = window(geometry.transform.as_ref())?;
    let input = kernels::Input {
        count: geometry.count,
        format: geometry.format,
        vertex_offset,
        vertex_stride: geometry.vertex_stride,
        vertex_count: geometry.vertex_count,
        index_offset,
        index_bytes: geometry.indices.as_ref().map_or(0, |&(_, bytes)| bytes),
        transform_offset,
        ..Default::default()
    };
    Ok(([vertices, indices, transforms], input))
}
