//! Moving data to and from mapped memory on all cores. One core cannot keep up with a GPU's bus.

use anyray_gpu::Gpu;
use bytemuck::Pod;
use rayon::prelude::*;
use wgpu::WriteOnly;

/// What one core converts or copies at a time.
pub const ITEMS_PER_PIECE: usize = 1 << 13;
pub const BYTES_PER_PIECE: usize = 1 << 18;
/// Waking the other cores takes about as long as this many pieces.
pub const PIECES_ALONE: usize = 4;
/// Items are gathered this many at a time in the cache, since mapped memory is fast only for long runs of writes.
pub const ITEMS_PER_RUN: usize = 128;

/// Runs `work` on each piece, on all cores if they are `worth_it`.
pub fn for_each<T: Send>(pieces: Vec<T>, worth_it: bool, work: impl Fn(T) + Send + Sync) {
    if worth_it { pieces.into_par_iter().for_each(work) } else { pieces.into_iter().for_each(work) }
}

/// Cuts `memory` into pieces of `bytes`, of which the last may be shorter.
pub fn pieces(mut memory: WriteOnly<'_, [u8]>, bytes: usize) -> impl Iterator<Item = WriteOnly<'_, [u8]>> {
    std::iter::from_fn(move || memory.split_off(..bytes.min(memory.len())).filter(|piece| !piece.is_empty()))
}

/// Queues a write of the converted `items` to `buffer`, from the byte `offset` on.
pub fn write<T: Sync, U: Pod>(
    gpu: &Gpu,
    (buffer, offset): (&wgpu::Buffer, u64),
    items: &[T],
    convert: impl Fn(&T) -> U + Sync,
) {
    let size = wgpu::BufferSize::new((items.len() * size_of::<U>()) as u64);
    // A refusal is an error of the device, which the next wait reports.
    let Some(mut view) = size.and_then(|size| gpu.queue().write_buffer_with(buffer, offset, size)) else { return };
    let jobs = pieces(view.slice(..), ITEMS_PER_PIECE * size_of::<U>()).zip(items.chunks(ITEMS_PER_PIECE)).collect();
    for_each(jobs, items.len() > PIECES_ALONE * ITEMS_PER_PIECE, |(memory, items): (_, &[T])| {
        let mut run = [U::zeroed(); ITEMS_PER_RUN];
        for (mut memory, items) in pieces(memory, size_of_val(&run)).zip(items.chunks(ITEMS_PER_RUN)) {
            run.iter_mut().zip(items).for_each(|(converted, item)| *converted = convert(item));
            memory.copy_from_slice(bytemuck::cast_slice(&run[..items.len()]));
        }
    });
}
