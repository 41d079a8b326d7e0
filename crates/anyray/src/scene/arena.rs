//! GPU memory for vertices and triangles. Meshes that share a buffer share the builder's dispatches too.

use anyray_gpu::Gpu;

use super::parallel;
use crate::Error;

/// A vertex or a triangle.
pub const ITEM_BYTES: u64 = 12;
/// Each block is twice the one before, within these sizes, unless one array needs more.
const BLOCK_BYTES: [u64; 2] = [1 << 16, 1 << 25];

/// The block that is being filled. Earlier ones live as long as their arrays.
#[derive(Debug, Default)]
pub struct Arena {
    free: Option<Array>,
}

/// Items in a block.
#[derive(Clone, Debug)]
pub struct Array {
    pub buffer: wgpu::Buffer,
    pub first: u32,
}

impl Arena {
    /// Room for `count` items. `what` names them in an error.
    pub fn allocate(&mut self, gpu: &Gpu, what: &'static str, count: usize) -> Result<Array, Error> {
        let bytes = count as u64 * ITEM_BYTES;
        let array = match &self.free {
            Some(free) if free.offset() + bytes <= free.buffer.size() => free.clone(),
            full => {
                let doubled = full.as_ref().map_or(0, |full| 2 * full.buffer.size());
                let size = doubled.clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]);
                let array = Array { buffer: gpu.buffer(what, size.max(bytes))?, first: 0 };
                if bytes > size {
                    return Ok(array);
                }
                array
            }
        };
        self.free = Some(Array { first: array.first + count as u32, ..array.clone() });
        Ok(array)
    }
}

impl Array {
    /// Queues a write of the converted items.
    pub fn write<T: Sync, U: bytemuck::Pod>(&self, gpu: &Gpu, items: &[T], convert: impl Fn(&T) -> [U; 3] + Sync) {
        parallel::write(gpu, (&self.buffer, self.offset()), items, convert);
    }

    fn offset(&self) -> u64 {
        u64::from(self.first) * ITEM_BYTES
    }
}
