//! Growing the heap while the caller holds encoders that it may submit in any order, or never.
//!
//! A page that grows gets a new buffer, and all that has been submitted is copied to it at once. A build that is still
//! unsubmitted writes to the old buffer. Its result is copied by the encoder that made the page grow, for work in the
//! same submission, and again once it is submitted, in case that encoder came first or never comes. While an
//! unsubmitted encoder uses part of an old buffer, later builds of that part are copied back, so no late copy is stale.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, MutexGuard, PoisonError},
};

use wgpu::{Buffer, CommandEncoder};

use super::{Allocation, Heap};
use crate::{Error, format::RECORD_BYTES, submission::Fate};

/// Some bytes of one of a page's buffers.
#[derive(Clone, Debug)]
struct Part {
    page: usize,
    buffer: Buffer,
    bytes: Range<u64>,
}

/// The parts that each unsubmitted call uses, in the order of recording.
#[derive(Debug, Default)]
pub struct Unsubmitted {
    calls: BTreeMap<u64, (Access, Vec<Part>)>,
    next_call: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    Read,
    Write,
}

impl Part {
    fn copy_to(&self, encoder: &mut CommandEncoder, target: &Buffer) {
        let Range { start, end } = self.bytes;
        encoder.copy_buffer_to_buffer(&self.buffer, start, target, start, end.min(target.size()) - start);
    }
}

impl Unsubmitted {
    /// The copies that bring each newly written part to every other buffer in which it is in use.
    fn copies<'a>(&self, written: &'a [Part], current: &[Buffer]) -> Vec<(&'a Part, Buffer)> {
        let in_use = self.calls.values().flat_map(|(_, parts)| parts);
        let outdated: Vec<_> = in_use.filter(|part| part.buffer != current[part.page]).collect();
        let mut copies = Vec::new();
        for part in written {
            let overlaps = |other: &&&Part| {
                other.page == part.page && other.bytes.start < part.bytes.end && part.bytes.start < other.bytes.end
            };
            let mut targets: Vec<_> = outdated.iter().filter(overlaps).map(|other| &other.buffer).collect();
            targets.push(&current[part.page]);
            targets.sort();
            targets.dedup();
            copies.extend(
                targets.into_iter().filter(|&target| *target != part.buffer).map(|target| (part, target.clone())),
            );
        }
        copies
    }
}

impl Heap {
    /// It is held while copies are submitted, which keeps them in order. Dropping a structure does not need it.
    fn unsubmitted(&self) -> MutexGuard<'_, Unsubmitted> {
        self.unsubmitted.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Grows the buffers to cover every allocation, before a build is recorded in `encoder`.
    pub fn grow(self: &Arc<Self>, encoder: &mut CommandEncoder) -> Result<(), Error> {
        let mut unsubmitted = self.unsubmitted();
        for (page, old) in self.buffers().into_iter().enumerate() {
            let needed = self.layout.bytes(page, &(0..self.state().extent)).end;
            if needed <= old.size() {
                continue;
            }
            // A little spare room takes the top level that usually follows; a quarter keeps growth rare.
            let grown = (needed + needed / 32).max(old.size() + old.size() / 4).next_multiple_of(RECORD_BYTES);
            let grown = grown.min(u64::from(self.layout.page_records) * RECORD_BYTES);
            let buffer = self.gpu.buffer("the heap", grown)?;
            self.gpu.submit(|own| own.copy_buffer_to_buffer(&old, 0, &buffer, 0, old.size()));
            let builds = unsubmitted.calls.values().filter(|(access, _)| *access == Access::Write);
            let late: Vec<_> = builds.flat_map(|(_, parts)| parts).filter(|part| part.page == page).cloned().collect();
            late.iter().for_each(|part| part.copy_to(encoder, &buffer));
            self.state().buffers[page] = buffer;
            self.follow(&mut unsubmitted, encoder, Access::Read, late);
        }
        Ok(())
    }

    /// Notes that what was just recorded in `encoder` writes these allocations.
    pub fn written<'a>(self: &Arc<Self>, encoder: &mut CommandEncoder, targets: impl Iterator<Item = &'a Allocation>) {
        let mut unsubmitted = self.unsubmitted();
        let current = self.buffers();
        // Thousands of structures are mostly side by side.
        let mut runs: Vec<Range<u32>> = Vec::new();
        for Allocation { range, .. } in targets {
            match runs.last_mut() {
                Some(run) if run.end == range.start => run.end = range.end,
                _ => runs.push(range.clone()),
            }
        }
        let pieces = runs.iter().flat_map(|run| (0..current.len()).map(|page| (page, self.layout.bytes(page, run))));
        let part = |(page, bytes): (usize, _)| Part { page, buffer: current[page].clone(), bytes };
        let parts: Vec<_> = pieces.filter(|(_, bytes)| !bytes.is_empty()).map(part).collect();
        unsubmitted.copies(&parts, &current).iter().for_each(|(part, target)| part.copy_to(encoder, target));
        self.follow(&mut unsubmitted, encoder, Access::Write, parts);
    }

    fn follow(
        self: &Arc<Self>,
        unsubmitted: &mut Unsubmitted,
        encoder: &CommandEncoder,
        access: Access,
        parts: Vec<Part>,
    ) {
        let (heap, call) = (self.clone(), unsubmitted.next_call);
        unsubmitted.next_call += 1;
        unsubmitted.calls.insert(call, (access, parts));
        self.watcher.watch(encoder, move |fate| {
            let mut unsubmitted = heap.unsubmitted();
            if let (Some((Access::Write, parts)), Fate::Submitted) = (unsubmitted.calls.remove(&call), fate) {
                let copies = unsubmitted.copies(&parts, &heap.buffers());
                if !copies.is_empty() {
                    heap.gpu.submit(|own| copies.iter().for_each(|(part, target)| part.copy_to(own, target)));
                }
            }
        });
    }
}
