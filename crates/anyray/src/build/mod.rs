//! The builder: primitives → keys → sort → pairs → binary tree → wide nodes, wholly on the GPU.

mod batch;
mod gather;
mod kernels;
mod scratch;
mod shape;
mod stages;

use std::{borrow::Cow, collections::BTreeMap, ops::Range};

use anyray_gpu::Plan;

pub(crate) use self::shape::Style;
use self::{batch::Batch, scratch::Scratch, stages::Stages};
use crate::{Error, Geometry, Mode, heap::Heap};

/// The most storage bindings that one of the builder's kernels needs beside the heap's.
pub(crate) const OTHER_BINDINGS: u32 = 5;

/// One structure to build.
#[derive(Clone, Debug)]
pub(crate) struct Job {
    pub address: u32,
    pub kind: u32,
    pub style: Style,
    /// Its primitives.
    pub count: u32,
    /// Its part of [`Jobs::geometries`].
    pub geometries: Range<usize>,
}

/// Structures of one level to build. There may be many thousands, so they share one list of geometries.
#[derive(Debug, Default)]
pub(crate) struct Jobs<'a> {
    pub jobs: Vec<Job>,
    pub geometries: Vec<Geometry<'a>>,
}

impl Jobs<'_> {
    /// Adds a job for the geometries that no job has yet.
    pub fn finish_job(&mut self, address: u32, kind: u32, style: Style) {
        let geometries = self.jobs.last().map_or(0, |last| last.geometries.end)..self.geometries.len();
        let count = self.geometries[geometries.clone()].iter().map(|geometry| geometry.count).sum();
        self.jobs.push(Job { address, kind, style, count, geometries });
    }

    /// The geometries that no job has yet.
    pub fn pending(&self) -> &[Geometry<'_>] {
        &self.geometries[self.jobs.last().map_or(0, |last| last.geometries.end)..]
    }

    /// Adds their builds or refits, which share dispatches as far as they fit together.
    pub fn append_to(&self, plan: &mut Plan, heap: &Heap, mode: Mode) -> Result<(), Error> {
        let mut grouped = Cow::from(&self.jobs);
        if !grouped.is_sorted_by(|a, b| a.address < b.address && a.class() <= b.class()) {
            // Of the jobs for a structure that is listed twice, only the last would leave anything.
            let last: BTreeMap<_, _> = self.jobs.iter().map(|job| (job.address, job)).collect();
            grouped = last.into_values().cloned().collect();
            grouped.to_mut().sort_by_key(Job::class);
        }
        for batch in batch::split(&plan.gpu().clone(), &grouped, &self.geometries) {
            let stages = Stages::new(plan.gpu(), heap, &batch)?;
            match mode {
                Mode::Build => stages.build(plan)?,
                Mode::Refit => stages.refit(plan),
            }
        }
        Ok(())
    }
}

/// An upper bound on the scratch memory for building one structure.
pub(crate) fn scratch_bytes(kind: u32, style: Style, count: u32) -> u64 {
    let job = Job { address: 0, kind, style, count, geometries: 0..0 };
    Scratch::bytes(Batch::new(std::slice::from_ref(&job), &[], batch::Totals::of(&job)).demand())
}
