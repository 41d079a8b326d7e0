//! Getting a chunk's results to the caller: packed into columns on the GPU, and copied out on the host.

use std::{mem::take, ops::Range};

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};

use super::{
    hits::Column,
    parallel::{self, BYTES_PER_PIECE, PIECES_ALONE},
};
use crate::{Error, Hit, HitIds, NONE, Outputs, format::BASICS};

wgsl_consts! {
    pub(super) static SIZES;
    pub(super) const ROWS_WORKGROUP: u32 = 256;
}

wgsl_struct! {
    /// The first word of each of [`Columns`](super::Columns), in its order.
    struct PackParams {
        t: u32,
        primitive: u32,
        geometry: u32,
        instance: u32,
        uv: u32,
        normal: u32,
        is_hit: u32,
        rows: u32,
    }
}

static PACK: Module = Module::new(
    "pack",
    &[&SIZES, &BASICS, &WORKGROUP_INDEX, PackParams::WGSL],
    include_str!("../shaders/scene/pack.wgsl"),
);

/// Where the cast puts a chunk's rows, and which parts of them become columns.
pub struct RowBuffers {
    buffers: [wgpu::Buffer; 3],
    is_wanted: [bool; 3],
    params: PackParams,
}

impl RowBuffers {
    pub fn new(gpu: &Gpu, rows: usize, sections: &[Range<usize>]) -> Result<Self, Error> {
        let first_word =
            |index: usize| if sections[index].is_empty() { NONE } else { sections[index].start as u32 / 4 };
        let [t, primitive, geometry, instance, uv, normal, is_hit] = std::array::from_fn(first_word);
        let is_wanted = [t & primitive & uv & is_hit, geometry & instance, normal].map(|words| words != NONE);
        let buffer = |index: usize, what, row_bytes: usize| {
            gpu.scratch(what, if is_wanted[index] { rows as u64 * row_bytes as u64 } else { 0 })
        };
        let buffers = [
            buffer(0, "a chunk's hits", size_of::<Hit>())?,
            buffer(1, "a chunk's ids", size_of::<HitIds>())?,
            buffer(2, "a chunk's normals", size_of::<[f32; 3]>())?,
        ];
        let params = PackParams { t, primitive, geometry, instance, uv, normal, is_hit, rows: rows as u32 };
        Ok(Self { buffers, is_wanted, params })
    }

    pub fn outputs(&self) -> Outputs<'_> {
        let [hits, ids, normals] = [0, 1, 2].map(|index| self.is_wanted[index].then(|| self.buffers[index].slice(..)));
        Outputs { hits, ids, normals }
    }

    pub fn append_packing(self, plan: &mut Plan, output: &wgpu::Buffer) {
        let [hits, ids, normals] = self.buffers;
        let bindings = [plan.gpu().constant(&self.params), hits, ids, normals, output.clone()].map(Binding::from);
        plan.dispatch(Shader::new(&PACK), bindings, self.params.rows.div_ceil(ROWS_WORKGROUP));
    }
}

/// Copies each section to the start of what is left of its column.
pub fn unpack(bytes: &[u8], sections: &[Range<usize>], columns: &mut [Column<'_>]) {
    let mut copies = Vec::new();
    for (section, column) in sections.iter().zip(columns) {
        let rows;
        (rows, column.bytes) = take(&mut column.bytes).split_at_mut(section.len());
        copies.extend(rows.chunks_mut(BYTES_PER_PIECE).zip(bytes[section.clone()].chunks(BYTES_PER_PIECE)));
    }
    parallel::for_each(copies, bytes.len() > PIECES_ALONE * BYTES_PER_PIECE, |(to, from)| to.copy_from_slice(from));
}

/// Has the system back the next `rows` rows of each column with memory. That costs more than copying into them, and a
/// chunk's rows are too few huge pages to share among the cores.
pub fn touch_pages(columns: &mut [Column<'_>], rows: usize) {
    const PAGE_BYTES: usize = 1 << 12;
    const HUGE_PAGE_BYTES: usize = 1 << 21;
    let mut pieces = Vec::new();
    for Column { bytes, row_bytes } in columns {
        let end = bytes.len().min(rows * *row_bytes);
        pieces.extend(bytes[..end].chunks_mut(HUGE_PAGE_BYTES));
    }
    parallel::for_each(pieces, true, |piece| piece.iter_mut().step_by(PAGE_BYTES).for_each(|byte| *byte = 0));
}
