//! Learning whether recorded work is submitted. A caller may submit encoders in any order, or drop them.

use smallvec::SmallVec;
use wgpu::{CommandEncoder, WasmNotSend};

use crate::Error;

/// What became of an encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Submitted,
    Dropped,
}

/// A buffer that is always mapped. wgpu has no hook on submission but a request to map a buffer, which for this one
/// fails at once and quietly, so that its callback runs before `Queue::submit` returns.
#[derive(Debug)]
pub struct Watcher(wgpu::Buffer);

/// Reports a drop unless it has reported a submission.
struct Report<F: FnOnce(Fate)>(Option<F>);

impl<F: FnOnce(Fate)> Report<F> {
    fn send(&mut self, fate: Fate) {
        if let Some(callback) = self.0.take() {
            callback(fate);
        }
    }
}

impl<F: FnOnce(Fate)> Drop for Report<F> {
    fn drop(&mut self) {
        self.send(Fate::Dropped);
    }
}

impl Watcher {
    pub fn new(device: &wgpu::Device) -> Self {
        let (label, usage) = (Some("anyray's watcher"), wgpu::BufferUsages::MAP_READ);
        Self(device.create_buffer(&wgpu::BufferDescriptor { label, size: 4, usage, mapped_at_creation: true }))
    }

    /// Calls `callback` once, as soon as `encoder` has been submitted or dropped.
    pub fn watch(&self, encoder: &CommandEncoder, callback: impl FnOnce(Fate) + WasmNotSend + 'static) {
        let mut report = Report(Some(callback));
        encoder.map_buffer_on_submit(&self.0, wgpu::MapMode::Read, .., move |_| report.send(Fate::Submitted));
    }
}

/// What is known of a structure's last submitted build, and of those recorded since, by the context's clock.
#[derive(Debug)]
pub struct History<T> {
    builds: SmallVec<[(u64, T); 2]>,
    submitted_at: u64,
}

impl<T> History<T> {
    pub fn new() -> Self {
        Self { builds: SmallVec::new(), submitted_at: 0 }
    }

    pub fn record(&mut self, now: u64, build: T) {
        self.builds.push((now, build));
    }

    /// The build that later work will see, and when it was recorded.
    pub fn last(&mut self) -> Option<&mut (u64, T)> {
        self.builds.last_mut()
    }

    /// Refuses to read back a `structure` whose last build the GPU has not been given.
    pub fn check_submitted(&self, structure: &'static str) -> Result<(), Error> {
        let &(time, _) = self.builds.last().ok_or(Error::Unbuilt(structure))?;
        if time > self.submitted_at { Err(Error::Unsubmitted(structure)) } else { Ok(()) }
    }

    /// Forgets the build of this time if it was dropped, and those before it if it was submitted.
    pub fn settle(&mut self, time: u64, fate: Fate) {
        if fate == Fate::Submitted {
            self.submitted_at = self.submitted_at.max(time);
        }
        self.builds.retain(|&mut (other, _)| if fate == Fate::Dropped { other != time } else { other >= time });
    }
}
