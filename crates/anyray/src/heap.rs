//! The memory that a context's structures share: one run of addresses over one or more pages, each a storage binding.

mod growth;

use std::{
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyray_gpu::{Binding, Gpu};
use range_alloc::RangeAllocator;

use crate::{
    Error,
    format::{ANYRAY_FIRST_BLOCK, ANYRAY_HEADER, RECORD_BYTES, Record},
    submission::Watcher,
};

/// No more of a buffer is bound than this, so that offsets in it fit a u32.
const MAX_BINDING_BYTES: u64 = 1 << 31;
const MAX_PAGE_RECORDS: u32 = (MAX_BINDING_BYTES / RECORD_BYTES) as u32;
/// A hit keeps three bits beside its leaf's address, which leaves room for this many pages.
pub(crate) const MAX_PAGES: u32 = (1 << 29) / MAX_PAGE_RECORDS;
/// Structures start at multiples of this many records, so that blocks of children are aligned in memory too.
const ALIGNMENT: u32 = 8;

/// What a shader must know of a heap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub pages: u32,
    page_records: u32,
}

#[derive(Debug)]
pub(crate) struct Heap {
    gpu: Gpu,
    pub layout: Layout,
    state: Mutex<State>,
    unsubmitted: Mutex<growth::Unsubmitted>,
    pub watcher: Watcher,
}

#[derive(Debug)]
struct State {
    free: RangeAllocator<u32>,
    /// The end of the furthest range that has been handed out. The buffers catch up with it at the next build.
    extent: u32,
    buffers: Vec<wgpu::Buffer>,
}

/// A structure's records. They are free for others once it is dropped.
#[derive(Debug)]
pub(crate) struct Allocation {
    heap: Arc<Heap>,
    range: Range<u32>,
}

impl Layout {
    pub const ONE_PAGE: Self = Self { pages: 1, page_records: MAX_PAGE_RECORDS };

    /// The bytes that a page has of some records.
    fn bytes(self, page: usize, records: &Range<u32>) -> Range<u64> {
        let first = page as u32 * self.page_records;
        let byte = |address: u32| u64::from(address.saturating_sub(first).min(self.page_records)) * RECORD_BYTES;
        byte(records.start)..byte(records.end)
    }

    /// WGSL that binds the pages from `first_binding` on, and declares `anyray_heap_row` and `anyray_heap_record` over
    /// them, and `anyray_heap_store` too if they are `writable`.
    pub fn declarations(self, group: u32, first_binding: u32, writable: bool) -> String {
        let access = if writable { "read_write" } else { "read" };
        let variable = |page| {
            let binding = format!("@group({group}) @binding({})", first_binding + page);
            format!("{binding} var<storage, {access}> anyray_heap_{page}: array<array<vec4u, 4>>;\n")
        };
        let function = |signature: &str, before: &str, after: &str| {
            let on_page = |page| {
                let code = format!("{before}anyray_heap_{page}[address - {}u]{after}", page * self.page_records);
                let end = (page + 1) * self.page_records;
                if page + 1 == self.pages { code } else { format!("if address < {end}u {{ {code} }}\n    ") }
            };
            format!("fn anyray_heap_{signature} {{\n    {}\n}}\n", (0..self.pages).map(on_page).collect::<String>())
        };
        let mut text: String = (0..self.pages).map(variable).collect();
        text += &function("row(address: u32, row: u32) -> vec4u", "return ", "[row];");
        text += &function("record(address: u32) -> array<vec4u, 4>", "return ", ";");
        if writable {
            text += &function("store(address: u32, row: u32, value: vec4u)", "", "[row] = value; return;");
        }
        text
    }
}

/// The most of a buffer that anyray binds on `gpu`.
pub(crate) fn binding_bytes(gpu: &Gpu) -> u64 {
    gpu.max_binding_bytes().min(MAX_BINDING_BYTES)
}

/// The records that are set aside for a structure of `records`.
pub(crate) fn aligned(records: u32) -> u32 {
    records.next_multiple_of(ALIGNMENT)
}

impl Heap {
    pub fn new(gpu: &Gpu, pages: u32) -> Result<Arc<Self>, Error> {
        let page_records = (binding_bytes(gpu) / RECORD_BYTES) as u32;
        let layout = Layout { pages, page_records: page_records / ALIGNMENT * ALIGNMENT };
        // Address 0 is the null structure, whose root and header stay zero.
        let buffers = (0..pages).map(|_| gpu.buffer("the heap", u64::from(ANYRAY_FIRST_BLOCK) * RECORD_BYTES));
        let free = RangeAllocator::new(ANYRAY_FIRST_BLOCK..pages * layout.page_records);
        let state = State { free, extent: ANYRAY_FIRST_BLOCK, buffers: buffers.collect::<Result<_, _>>()? };
        Ok(Arc::new(Self {
            gpu: gpu.clone(),
            layout,
            state: Mutex::new(state),
            unsubmitted: Mutex::default(),
            watcher: Watcher::new(gpu.device()),
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(self: &Arc<Self>, records: u32) -> Result<Allocation, Error> {
        let (records, mut state) = (aligned(records), self.state());
        let Ok(range) = state.free.allocate_range(records) else {
            let last_end = state.free.allocated_ranges().last().map_or(ANYRAY_FIRST_BLOCK, |range| range.end);
            return Err(Error::HeapFull {
                needed: (u64::from(last_end) + u64::from(records)) * RECORD_BYTES,
                limit: u64::from(self.layout.pages * self.layout.page_records) * RECORD_BYTES,
                bindings: self.layout.pages,
                most_bindings: crate::Context::max_heap_bindings(&self.gpu),
            });
        };
        if range.start < state.extent {
            // Until it is built, it must look empty, and not like the structure that was here before.
            for (page, buffer) in state.buffers.iter().enumerate() {
                let start = self.layout.bytes(page, &(range.start..range.start + ANYRAY_HEADER + 1));
                if !start.is_empty() && start.end <= buffer.size() {
                    self.gpu.queue().write_buffer(buffer, start.start, &[0; size_of::<[Record; 2]>()]);
                }
            }
        }
        state.extent = state.extent.max(range.end);
        Ok(Allocation { heap: self.clone(), range })
    }

    /// No records, for a structure that the driver holds. It still shows which context the structure belongs to.
    pub fn allocate_nothing(self: &Arc<Self>) -> Allocation {
        Allocation { heap: self.clone(), range: 0..0 }
    }

    /// The buffer of each page. One is replaced when it grows.
    pub fn buffers(&self) -> Vec<wgpu::Buffer> {
        self.state().buffers.clone()
    }

    pub fn bindings(&self) -> impl Iterator<Item = Binding> {
        self.buffers().into_iter().map(Binding::from)
    }

    /// The buffers that hold some records, each with its bytes of them.
    pub fn pieces(&self, records: Range<u32>) -> impl Iterator<Item = (wgpu::Buffer, Range<u64>)> {
        let layout = self.layout;
        let pieces = (0..).zip(self.buffers()).map(move |(page, buffer)| (buffer, layout.bytes(page, &records)));
        pieces.filter(|(_, bytes)| !bytes.is_empty())
    }

    /// Waits for all submitted work, then returns some records.
    pub async fn read(&self, records: Range<u32>) -> Result<Vec<Record>, Error> {
        let mut read = Vec::new();
        for (buffer, bytes) in self.pieces(records) {
            read.append(&mut self.gpu.read(&buffer, bytes).await?);
        }
        Ok(read)
    }
}

impl Allocation {
    pub fn address(&self) -> u32 {
        self.range.start
    }

    pub fn records(&self) -> Range<u32> {
        self.range.clone()
    }

    pub fn check_heap(&self, heap: &Arc<Heap>) -> Result<(), Error> {
        if Arc::ptr_eq(&self.heap, heap) { Ok(()) } else { Err(Error::WrongContext) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if !self.range.is_empty() {
            self.heap.state().free.free_range(self.range.clone());
        }
    }
}
