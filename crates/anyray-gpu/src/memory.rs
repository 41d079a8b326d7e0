//! Buffers: new ones, reused scratch, and constants that are shared by content.

use std::collections::HashMap;

use wgpu::BufferUsages;

use crate::{Error, Gpu, gpu::lock};

const STORAGE_USAGES: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST).union(BufferUsages::INDIRECT);
/// The smallest buffer: enough to bind as an array of any of anyray's structs, even when it has no items.
const MIN_BUFFER_BYTES: u64 = 256;
/// Constants that are unused while this many bytes of others are used are forgotten.
const CONSTANT_GENERATION_BYTES: usize = 8 << 20;
/// What a constant counts as at the least, which bounds the number of buffers too.
const CONSTANT_OVERHEAD_BYTES: usize = 2048;

/// Tables can be megabytes long, so they need a fast hash.
type Constants = HashMap<Vec<u8>, wgpu::Buffer, foldhash::fast::RandomState>;

#[derive(Debug, Default)]
pub(crate) struct Memory {
    scratch: HashMap<(&'static str, usize), wgpu::Buffer>,
    recent_constants: Constants,
    older_constants: Constants,
    recent_bytes: usize,
}

impl Gpu {
    /// The largest buffer that can be bound as storage, in bytes.
    pub fn max_binding_bytes(&self) -> u64 {
        let limits = self.device().limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !15
    }

    /// Refuses a buffer that could not be bound as storage. `what` names it in the error.
    pub fn check_size(&self, what: &'static str, bytes: u64) -> Result<(), Error> {
        let limit = self.max_binding_bytes();
        if bytes > limit { Err(Error::TooLarge { what, needed: bytes, limit }) } else { Ok(()) }
    }

    /// A new, zeroed storage buffer that can be copied to and from.
    pub fn buffer(&self, what: &'static str, bytes: u64) -> Result<wgpu::Buffer, Error> {
        self.check_size(what, bytes)?;
        let size = if bytes == 0 { MIN_BUFFER_BYTES } else { bytes.next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT) };
        Ok(self.create_buffer(what, size, STORAGE_USAGES))
    }

    /// A new storage buffer that holds `items`.
    pub fn upload<T: bytemuck::Pod>(&self, what: &'static str, items: &[T]) -> Result<wgpu::Buffer, Error> {
        let buffer = self.buffer(what, size_of_val(items) as u64)?;
        self.write(&buffer, bytemuck::cast_slice(items));
        Ok(buffer)
    }

    /// The scratch buffer named `what`, grown to at least `bytes`. It holds whatever its last user left.
    ///
    /// Every call that asks for a name gets the same memory. That is safe because the GPU runs commands in order, as
    /// long as each call records all of its work together and relies on nothing from before.
    pub fn scratch(&self, what: &'static str, bytes: u64) -> Result<wgpu::Buffer, Error> {
        self.scratch_in_lane(what, 0, bytes)
    }

    /// [`Self::scratch`] with a buffer for each `lane`. Dispatches that write to one buffer wait for each other, and
    /// those in different lanes need not.
    pub fn scratch_in_lane(&self, what: &'static str, lane: usize, bytes: u64) -> Result<wgpu::Buffer, Error> {
        self.check_size(what, bytes)?;
        let scratch = &mut lock(&self.shared.memory).scratch;
        let old = scratch.get(&(what, lane));
        if let Some(buffer) = old.filter(|buffer| buffer.size() >= bytes) {
            return Ok(buffer.clone());
        }
        // Growing by half keeps a slowly rising demand from allocating every frame.
        let grown = old.map_or(MIN_BUFFER_BYTES, |buffer| buffer.size() * 3 / 2);
        let size = bytes.max(grown).next_multiple_of(16).min(self.max_binding_bytes());
        let buffer = self.create_buffer(what, size, STORAGE_USAGES);
        scratch.insert((what, lane), buffer.clone());
        Ok(buffer)
    }

    /// The size of all scratch buffers.
    pub fn scratch_bytes(&self) -> u64 {
        lock(&self.shared.memory).scratch.values().map(wgpu::Buffer::size).sum()
    }

    /// Frees the scratch and staging buffers, once the work that uses them is done. They come back when next needed.
    pub fn release_scratch(&self) {
        lock(&self.shared.memory).scratch.clear();
        lock(&self.shared.idle_pairs).clear();
    }

    /// A read-only uniform or storage buffer that holds `value`.
    ///
    /// Equal contents share a buffer that is never written again. So a steady frame allocates nothing, and several
    /// calls in one submission cannot overwrite each other's parameters, as they would with `Queue::write_buffer`.
    pub fn constant<T: bytemuck::Pod>(&self, value: &T) -> wgpu::Buffer {
        self.constant_array(std::slice::from_ref(value))
    }

    /// [`Self::constant`] for a table.
    pub fn constant_array<T: bytemuck::Pod>(&self, items: &[T]) -> wgpu::Buffer {
        let bytes: &[u8] = bytemuck::cast_slice(items);
        let memory = &mut *lock(&self.shared.memory);
        if let Some(buffer) = memory.recent_constants.get(bytes) {
            return buffer.clone();
        }
        let buffer = memory.older_constants.remove(bytes).unwrap_or_else(|| {
            let size = (bytes.len() as u64).next_multiple_of(16).max(MIN_BUFFER_BYTES);
            let buffer = self.create_buffer("constants", size, STORAGE_USAGES | BufferUsages::UNIFORM);
            self.write(&buffer, bytes);
            buffer
        });
        if memory.recent_bytes > CONSTANT_GENERATION_BYTES {
            memory.older_constants = std::mem::take(&mut memory.recent_constants);
            memory.recent_bytes = 0;
        }
        memory.recent_bytes += bytes.len().max(CONSTANT_OVERHEAD_BYTES);
        memory.recent_constants.insert(bytes.to_vec(), buffer.clone());
        buffer
    }

    pub(crate) fn create_buffer(&self, label: &str, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Fills the start of a new buffer. wgpu copies whole words, so a last part of one is padded.
    fn write(&self, buffer: &wgpu::Buffer, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<4>();
        self.queue().write_buffer(buffer, 0, words.as_flattened());
        if !rest.is_empty() {
            let mut last = [0; 4];
            last[..rest.len()].copy_from_slice(rest);
            self.queue().write_buffer(buffer, size_of_val(words) as u64, &last);
        }
    }
}
