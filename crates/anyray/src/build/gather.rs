//! The builder's first stage, which alone reads the caller's buffers: one dispatch for each set of them.

use std::collections::HashMap;

use anyray_gpu::{Binding, Gpu, Plan, Shader};

use super::{
    batch::Batch,
    kernels::{self, Input, TILE},
};
use crate::{
    Error, Geometry,
    format::{ANYRAY_KIND_INSTANCES, ANYRAY_NONE},
    geometry::{FORMAT_F32, Region},
    heap::Heap,
    tuning,
};

/// A buffer, and where its binding starts: at zero, unless the buffer is too large to be bound whole.
type Window<'a> = (&'a wgpu::Buffer, u64);
/// The windows onto the [`Geometry::regions`] of one dispatch.
type Sources<'a> = [Option<Window<'a>>; 4];

/// What a device can bind.
#[derive(Clone, Copy)]
struct Reach {
    bytes: u64,
    alignment: u64,
}

impl Reach {
    fn of(gpu: &Gpu) -> Self {
        let alignment = gpu.device().limits().min_storage_buffer_offset_alignment.into();
        Self { bytes: gpu.max_binding_bytes().min(1 << 31), alignment }
    }

    /// A window that shows `region`, where the region starts in it, and the bytes from there on that may be read.
    fn window<'a>(self, region: &Region<'a>) -> Result<(Window<'a>, u32, u32), Error> {
        let end = region.offset + region.size;
        let start = if end <= self.bytes { 0 } else { region.offset / self.alignment * self.alignment };
        if end - start > self.bytes {
            return Err(
                anyray_gpu::Error::TooLarge { what: "a geometry", needed: end - start, limit: self.bytes }.into()
            );
        }
        let room = (region.end.min(start + self.bytes) & !3).saturating_sub(region.offset);
        Ok(((region.buffer, start), (region.offset - start) as u32, room as u32))
    }

    fn binding(self, (buffer, start): Window<'_>) -> Binding {
        Binding::Buffer(buffer.clone(), start, wgpu::BufferSize::new((buffer.size() - start).min(self.bytes) & !3))
    }

    fn locate<'a>(self, geometry: &Geometry<'a>) -> Result<(Sources<'a>, Input), Error> {
        let (mut sources, mut offsets, mut rooms) = ([None; 4], [ANYRAY_NONE; 4], [0; 4]);
        for (index, region) in geometry.regions().into_iter().enumerate() {
            if let Some(region) = region.filter(|region| region.size > 0) {
                let window;
                (window, offsets[index], rooms[index]) = self.window(region)?;
                sources[index] = Some(window);
            }
        }
        let input = Input {
            count: geometry.count,
            kind: geometry.kind,
            format: geometry.format,
            item_offset: offsets[0],
            item_room: rooms[0],
            item_stride: geometry.item_stride,
            item_bytes: geometry.item_bytes,
            item_count: geometry.item_count,
            index_offset: offsets[1],
            index_room: rooms[1],
            index_bytes: geometry.index_bytes,
            transform_offset: offsets[2],
            transform_room: rooms[2],
            range_offset: offsets[3],
            ..Input::default()
        };
        Ok((sources, input))
    }
}

pub fn append(plan: &mut Plan, heap: &Heap, batch: &Batch<'_>, primitives: &wgpu::Buffer) -> Result<(), Error> {
    let (gpu, reach) = (plan.gpu().clone(), Reach::of(plan.gpu()));
    let mut dispatches: Vec<(Sources<'_>, Vec<Input>)> = Vec::new();
    let (mut known, mut at) = (HashMap::new(), 0);
    for (job, span) in batch.jobs.iter().zip(&batch.spans) {
        let mut first_slot = span.first_tile * TILE;
        for geometry in batch.geometries[job.geometries.clone()].iter().filter(|geometry| geometry.count > 0) {
            let (sources, input) = reach.locate(geometry)?;
            // Neighbours mostly share their buffers, and comparing is quicker than hashing.
            if dispatches.get(at).is_none_or(|(last, _)| *last != sources) {
                at = *known.entry(sources).or_insert_with(|| {
                    dispatches.push((sources, Vec::new()));
                    dispatches.len() - 1
                });
            }
            let inputs = &mut dispatches[at].1;
            let first_invocation = inputs.last().map_or(0, |last| last.first_invocation + last.count);
            let (address, is_updatable) = (job.address, span.is_updatable);
            inputs.push(Input { first_invocation, first_slot, address, is_updatable, ..input });
            first_slot += geometry.count;
        }
    }
    for (sources, mut inputs) in dispatches {
        inputs[0].input_count = inputs.len() as u32;
        let workgroups = inputs.iter().map(|input| input.count).sum::<u32>().div_ceil(TILE);
        let table = Binding::from(gpu.constant_array(&inputs));
        // A buffer that no geometry has is never read, so any other can stand in for it.
        let [items, indices, transforms, ranges] =
            sources.map(|window| window.map_or(table.clone(), |window| reach.binding(window)));
        let mut bindings = vec![Binding::Unused, table, items, indices, ranges, primitives.into()];
        let shader = if inputs[0].kind == ANYRAY_KIND_INSTANCES {
            let declarations = heap.layout.declarations(0, bindings.len() as u32, true);
            bindings.extend(heap.bindings());
            Shader::new(&kernels::GATHER_INSTANCES)
                .declare(declarations)
                .constant("TUNE_DEEP", tuning::int("DEEP", 1) == 1)
        } else {
            bindings.push(transforms);
            Shader::new(&kernels::GATHER).constant("ALIGNED_F32", inputs.iter().all(is_aligned_f32))
        };
        plan.dispatch(shader, bindings, workgroups);
    }
    Ok(())
}

fn is_aligned_f32(input: &Input) -> bool {
    let may_move_by_bytes = input.range_offset != ANYRAY_NONE && input.index_bytes == 0;
    input.format == FORMAT_F32 && (input.item_offset | input.item_stride).is_multiple_of(4) && !may_move_by_bytes
}
