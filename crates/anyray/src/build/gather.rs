//! Reading the caller's buffers: one dispatch for each set of them.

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
    heap::{self, Heap},
};

const PRIMITIVES_BINDING: usize = 5;
const RANGE_REGION: usize = 3;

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
        Self { bytes: heap::binding_bytes(gpu), alignment }
    }

    /// A window that shows `region`, where the region starts in it, and the bytes from there on that may be read.
    fn window<'a>(self, region: &Region<'a>, may_move: bool) -> Result<(Window<'a>, u32, u32), Error> {
        let end = if may_move { region.end } else { region.offset + region.size };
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
                (window, offsets[index], rooms[index]) =
                    self.window(region, geometry.range.is_some() && index != RANGE_REGION)?;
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

/// The geometries of a batch that are in one set of buffers.
pub struct Group<'a> {
    sources: Sources<'a>,
    reach: Reach,
    inputs: Vec<Input>,
}

pub fn groups<'a>(gpu: &Gpu, batch: &Batch<'a>) -> Result<Vec<Group<'a>>, Error> {
    let reach = Reach::of(gpu);
    let mut groups: Vec<Group<'_>> = Vec::new();
    let (mut known, mut at) = (HashMap::new(), 0);
    for (job, span) in batch.jobs.iter().zip(&batch.spans) {
        let mut first_slot = span.first_leaf;
        for geometry in batch.geometries[job.geometries.clone()].iter().filter(|geometry| geometry.count > 0) {
            let (sources, input) = reach.locate(geometry)?;
            // Neighbours mostly share their buffers, and comparing is quicker than hashing.
            if groups.get(at).is_none_or(|last| last.sources != sources) {
                at = *known.entry(sources).or_insert_with(|| {
                    let inputs = Vec::with_capacity(if groups.is_empty() { batch.geometry_slots.len() } else { 1 });
                    groups.push(Group { sources, reach, inputs });
                    groups.len() - 1
                });
            }
            let inputs = &mut groups[at].inputs;
            let first_invocation = inputs.last().map_or(0, |last| last.first_invocation + last.count);
            let (address, is_updatable) = (job.address, span.is_updatable);
            inputs.push(Input { first_invocation, first_slot, address, is_updatable, ..input });
            inputs[0].input_count += 1;
            first_slot += geometry.count;
        }
    }
    Ok(groups)
}

impl Group<'_> {
    pub fn has_instances(&self) -> bool {
        self.inputs[0].kind == ANYRAY_KIND_INSTANCES
    }

    /// Adds the dispatch that copies them to `primitives`.
    pub fn gather(&self, plan: &mut Plan, heap: &Heap, primitives: &wgpu::Buffer) {
        let mut bindings = self.bindings(plan.gpu(), &self.inputs);
        bindings[PRIMITIVES_BINDING] = primitives.into();
        let shader = if self.has_instances() {
            bindings.splice(PRIMITIVES_BINDING + 1.., heap.bindings());
            let declarations = heap.layout.declarations(0, PRIMITIVES_BINDING as u32 + 1, true);
            Shader::new(&kernels::GATHER).with(&kernels::INSTANCES).declare(declarations)
        } else {
            self.specialise(Shader::new(&kernels::GATHER).with(&kernels::SHAPES))
        };
        plan.dispatch(shader, bindings, self.inputs.iter().map(|input| input.count).sum::<u32>().div_ceil(TILE));
    }

    /// Lets a stage read the triangles or boxes itself, by their slots. Returns it with its first bindings.
    pub fn read_directly(&self, gpu: &Gpu, stage: Shader) -> (Shader, Vec<Binding>) {
        let by_slot: Vec<_> =
            self.inputs.iter().map(|&input| Input { first_invocation: input.first_slot, ..input }).collect();
        (self.specialise(stage.with(&kernels::UNGATHERED)), self.bindings(gpu, &by_slot))
    }

    fn specialise(&self, shader: Shader) -> Shader {
        shader.constant("ALIGNED_F32", self.inputs.iter().all(is_aligned_f32))
    }

    fn bindings(&self, gpu: &Gpu, inputs: &[Input]) -> Vec<Binding> {
        let table = Binding::from(gpu.constant_array(inputs));
        // A buffer that no geometry has is never read, so any other can stand in for it.
        let [items, indices, transforms, ranges] =
            self.sources.map(|window| window.map_or(table.clone(), |window| self.reach.binding(window)));
        vec![Binding::Unused, table, items, indices, ranges, Binding::Unused, transforms]
    }
}

fn is_aligned_f32(input: &Input) -> bool {
    let may_move_by_bytes = input.range_offset != ANYRAY_NONE && input.index_bytes == 0;
    input.format == FORMAT_F32 && (input.item_offset | input.item_stride).is_multiple_of(4) && !may_move_by_bytes
}
