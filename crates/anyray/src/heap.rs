//! The memory that a context's structures share: one or more pages, each a storage binding.

use std::{
    fmt::Write,
    ops::Range,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyray_gpu::Gpu;
use range_alloc::RangeAllocator;

use crate::{
    Error,
    format::{ANYRAY_FIRST_BLOCK, RECORD_BYTES},
};

/// An address is a page above these bits, which count records: a page holds at most 2 GiB.
const PAGE_SHIFT: u32 = 25;
/// A hit keeps three bits beside its leaf's address, which leaves room for this many pages.
pub(crate) const MAX_PAGES: u32 = 1 << (29 - PAGE_SHIFT);
/// Structures start at multiples of this many records, so that blocks of children are aligned in memory too.
const ALIGNMENT: u32 = 8;

#[derive(Debug)]
pub(crate) struct Heap {
    gpu: Gpu,
    page_records: u32,
    pages: Mutex<Vec<Page>>,
}

#[derive(Debug)]
struct Page {
    free: RangeAllocator<u32>,
    /// The end of the furthest range that has been handed out. The buffer catches up with it at the next build.
    extent: u32,
    buffer: wgpu::Buffer,
}

/// A structure's records. They are free for others once it is dropped.
#[derive(Debug)]
pub(crate) struct Allocation {
    heap: Arc<Heap>,
    page: u32,
    range: Range<u32>,
}

impl Heap {
    pub fn new(gpu: &Gpu, pages: u32) -> Result<Arc<Self>, Error> {
        let page_records = Self::page_records(gpu);
        let new_page = |_| {
            // Address 0 is the null structure, whose root and header stay zero.
            let buffer = gpu.buffer("the heap", u64::from(ANYRAY_FIRST_BLOCK) * RECORD_BYTES)?;
            Ok(Page { free: RangeAllocator::new(ANYRAY_FIRST_BLOCK..page_records), extent: ANYRAY_FIRST_BLOCK, buffer })
        };
        let pages = (0..pages).map(new_page).collect::<Result<_, Error>>()?;
        Ok(Arc::new(Self { gpu: gpu.clone(), page_records, pages: Mutex::new(pages) }))
    }

    /// The size of a full page on this device.
    pub fn page_records(gpu: &Gpu) -> u32 {
        (gpu.max_binding_bytes() / RECORD_BYTES).min(1 << PAGE_SHIFT) as u32 / ALIGNMENT * ALIGNMENT
    }

    fn pages(&self) -> MutexGuard<'_, Vec<Page>> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn allocate(self: &Arc<Self>, records: u64) -> Result<Allocation, Error> {
        let records = records.next_multiple_of(ALIGNMENT.into());
        let page_bytes = u64::from(self.page_records) * RECORD_BYTES;
        let needed = (records + u64::from(ANYRAY_FIRST_BLOCK)) * RECORD_BYTES;
        if needed > page_bytes {
            return Err(
                anyray_gpu::Error::TooLarge { what: "the acceleration structure", needed, limit: page_bytes }.into()
            );
        }
        let mut pages = self.pages();
        for (index, page) in (0..).zip(pages.iter_mut()) {
            if let Ok(range) = page.free.allocate_range(records as u32) {
                page.extent = page.extent.max(range.end);
                return Ok(Allocation { heap: self.clone(), page: index, range });
            }
        }
        let used: u64 = pages.iter().map(|page| u64::from(self.page_records - page.free.total_available())).sum();
        let bindings = pages.len() as u32;
        Err(Error::HeapFull {
            needed: (used + records) * RECORD_BYTES,
            limit: u64::from(bindings) * page_bytes,
            bindings,
        })
    }

    /// No records, for a structure that the driver holds. It still shows which context the structure belongs to.
    pub fn allocate_nothing(self: &Arc<Self>) -> Allocation {
        Allocation { heap: self.clone(), page: 0, range: 0..0 }
    }

    /// Grows the buffers to cover every allocation. The copy goes in `encoder`, after whatever was recorded so far.
    pub fn grow(&self, encoder: &mut wgpu::CommandEncoder) -> Result<(), Error> {
        for page in self.pages().iter_mut() {
            let (size, needed) = (page.buffer.size(), u64::from(page.extent) * RECORD_BYTES);
            if needed > size {
                let grown = needed.max(2 * size).min(u64::from(self.page_records) * RECORD_BYTES);
                let buffer = self.gpu.buffer("the heap", grown)?;
                encoder.copy_buffer_to_buffer(&page.buffer, 0, &buffer, 0, size);
                page.buffer = buffer;
            }
        }
        Ok(())
    }

    /// The buffer of each page. One is replaced when it grows.
    pub fn buffers(&self) -> Vec<wgpu::Buffer> {
        self.pages().iter().map(|page| page.buffer.clone()).collect()
    }

    pub fn page_count(&self) -> u32 {
        self.pages().len() as u32
    }
}

/// WGSL that binds `pages` pages from `first_binding` on, and declares `anyray_heap_row` over them, and
/// `anyray_heap_store` too if they are `writable`.
pub(crate) fn declarations(pages: u32, group: u32, first_binding: u32, writable: bool) -> String {
    let access = if writable { "read_write" } else { "read" };
    let (mut text, mut loads, mut stores, mut records) = (String::new(), String::new(), String::new(), String::new());
    for page in 0..pages {
        let binding = first_binding + page;
        _ = writeln!(
            text,
            "@group({group}) @binding({binding}) var<storage, {access}> anyray_heap_{page}: array<array<vec4u, 4>>;"
        );
        let (first, end) = (page << PAGE_SHIFT, (page + 1) << PAGE_SHIFT);
        let row = format!("anyray_heap_{page}[address - {first}u][row]");
        let (load, store) = (format!("return {row};"), format!("{row} = value; return;"));
        let guard = |code| if page + 1 == pages { code } else { format!("if address < {end}u {{ {code} }}") };
        _ = writeln!(loads, "    {}", guard(load));
        _ = writeln!(records, "    {}", guard(format!("return anyray_heap_{page}[address - {first}u];")));
        _ = writeln!(stores, "    {}", guard(store));
    }
    _ = writeln!(text, "fn anyray_heap_row(address: u32, row: u32) -> vec4u {{\n{loads}}}");
    _ = writeln!(text, "fn anyray_heap_record(address: u32) -> array<vec4u, 4> {{\n{records}}}");
    if writable {
        _ = writeln!(text, "fn anyray_heap_store(address: u32, row: u32, value: vec4u) {{\n{stores}}}");
    }
    text
}

impl Allocation {
    /// Its address among all pages.
    pub fn address(&self) -> u32 {
        (self.page << PAGE_SHIFT) | self.range.start
    }

    pub fn page(&self) -> u32 {
        self.page
    }

    /// Its address within its page.
    pub fn offset(&self) -> u32 {
        self.range.start
    }

    /// Its bytes within its page's buffer.
    pub fn bytes(&self) -> Range<u64> {
        u64::from(self.range.start) * RECORD_BYTES..u64::from(self.range.end) * RECORD_BYTES
    }

    pub fn buffer(&self) -> wgpu::Buffer {
        self.heap.pages()[self.page as usize].buffer.clone()
    }

    pub fn check_heap(&self, heap: &Arc<Heap>) -> Result<(), Error> {
        if Arc::ptr_eq(&self.heap, heap) { Ok(()) } else { Err(Error::WrongContext) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if !self.range.is_empty() {
            self.heap.pages()[self.page as usize].free.free_range(self.range.clone());
        }
    }
}
