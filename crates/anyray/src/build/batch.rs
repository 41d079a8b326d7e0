//! Laying jobs out side by side, so that they share the builder's dispatches.

use std::ops::Range;

use anyray_gpu::Gpu;

use super::{
    Input, Job,
    kernels::{Geometry, LEAST_BUCKETS, MAX_HEIGHT, Span, TILE},
};
use crate::{
    format::{ANYRAY_FIRST_BLOCK, ANYRAY_KIND_INSTANCES, ANYRAY_LEAF_OPAQUE},
    tuning,
};

/// A key's bucket takes at most half of its bits.
const MAX_BATCH_BUCKETS: u32 = 1 << 16;
/// Jobs stop being added at this many slots, which already fill any GPU, to bound the scratch memory.
const MAX_BATCH_SLOTS: u64 = 1 << 22;
/// More than the largest scratch buffer takes for each slot.
const SCRATCH_BYTES_PER_SLOT: u64 = 128;

/// Jobs whose structures are in one page, and the tables that describe them.
pub struct Batch<'a> {
    pub jobs: Vec<&'a Job<'a>>,
    pub spans: Vec<Span>,
    /// The tiles of each level.
    pub levels: Vec<Range<u32>>,
    pub geometries: Vec<Geometry>,
    pub bucket_total: u32,
    pub staged_total: u32,
}

/// The clusters that a tile passes on to the next level.
fn survivors() -> u32 {
    tuning::int("S", 32)
}

fn tiles_for(slots: u32) -> u32 {
    slots.div_ceil(TILE).max(1)
}

/// The slots in use at each level of a job.
fn level_counts(primitives: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(primitives), |&count| (count > TILE).then(|| tiles_for(count) * survivors()))
}

fn buckets_for(primitives: u32) -> u32 {
    (tiles_for(primitives) * LEAST_BUCKETS).next_power_of_two().min(TILE)
}

/// At worst every leaf is one of two in its node, and the nodes above those have eight children.
fn max_nodes(leaves: u64) -> u64 {
    leaves * 4 / 7 + 1
}

fn first_block(kind: u32, primitives: u64) -> u64 {
    let placements = if kind == ANYRAY_KIND_INSTANCES { primitives.next_multiple_of(8) } else { 0 };
    u64::from(ANYRAY_FIRST_BLOCK) + placements
}

/// The most records that a structure of this many primitives can take. Each tile may waste seven on alignment.
pub fn max_records(kind: u32, primitives: u64) -> u64 {
    let tiles: u32 = level_counts(primitives.min(1 << 31) as u32).map(tiles_for).sum();
    first_block(kind, primitives) + primitives + max_nodes(primitives) + 7 * u64::from(tiles)
}

/// Cuts `jobs` into batches, keeping their order.
pub fn split<'a>(gpu: &Gpu, jobs: &'a [Job<'a>]) -> Vec<Batch<'a>> {
    let max_slots = MAX_BATCH_SLOTS.min(gpu.max_binding_bytes() / SCRATCH_BYTES_PER_SLOT);
    let mut groups: Vec<Vec<&Job<'_>>> = Vec::new();
    let mut targets = std::collections::HashSet::new();
    let (mut slots, mut buckets) = (0, 0);
    for job in jobs {
        let count = job.count();
        let (job_slots, job_buckets) = (u64::from(tiles_for(count) * TILE), buckets_for(count));
        let fits = slots + job_slots <= max_slots && buckets + job_buckets <= MAX_BATCH_BUCKETS;
        // A structure that is listed twice is built twice, one build after the other.
        let is_repeat = !targets.insert(job.target.address());
        match groups.last_mut() {
            Some(group) if fits && !is_repeat && group[0].target.page() == job.target.page() => group.push(job),
            _ => {
                groups.push(vec![job]);
                (slots, buckets) = (0, 0);
            }
        }
        slots += job_slots;
        buckets += job_buckets;
    }
    groups.into_iter().map(Batch::new).collect()
}

impl<'a> Batch<'a> {
    fn new(jobs: Vec<&'a Job<'a>>) -> Self {
        let mut batch = Self {
            jobs,
            spans: Vec::new(),
            levels: Vec::new(),
            geometries: Vec::new(),
            bucket_total: 0,
            staged_total: 0,
        };
        for index in 0..batch.jobs.len() {
            batch.add_job(index);
        }
        batch.levels.push(0..batch.tile_total());
        let leaf_slots = batch.tile_total() * TILE;
        let mut level = 0..batch.spans.len();
        while batch.spans[level.clone()].iter().any(|span| span.survivors > 1) {
            let first_tile = batch.tile_total();
            for index in level.clone() {
                batch.add_span_above(index, leaf_slots);
            }
            level = level.end..batch.spans.len();
            batch.levels.push(first_tile..batch.tile_total());
        }
        let bucket_shift = (batch.bucket_total - 1).leading_zeros();
        let (tile_total, span_count) = (batch.tile_total(), batch.spans.len() as u32);
        for span in &mut batch.spans {
            *span = Span { bucket_shift, leaf_slots, tile_total, span_count, ..*span };
        }
        batch
    }

    pub fn tile_total(&self) -> u32 {
        self.spans.last().map_or(0, |span| span.first_tile + span.tile_count)
    }

    fn add_job(&mut self, index: usize) {
        let job = self.jobs[index];
        let (count, first_geometry) = (job.count(), self.geometries.len() as u32);
        let mut first_slot = self.tile_total() * TILE;
        match &job.input {
            Input::Instances { .. } => self.geometries.push(Geometry { first_slot, leaf_flags: 0 }),
            Input::Geometries(geometries) => {
                for geometry in geometries {
                    let leaf_flags = if geometry.is_opaque { ANYRAY_LEAF_OPAQUE } else { 0 };
                    self.geometries.push(Geometry { first_slot, leaf_flags });
                    first_slot += geometry.count;
                }
            }
        }
        self.add_span(Span {
            count,
            job: index as u32,
            kind: job.kind,
            address: job.target.offset(),
            first_block: first_block(job.kind, count.into()) as u32,
            first_staged: self.staged_total,
            first_geometry,
            geometry_count: self.geometries.len() as u32 - first_geometry,
            first_bucket: self.bucket_total,
            bucket_count: buckets_for(count),
            ..Span::default()
        });
        self.staged_total += max_nodes(count.into()) as u32;
        self.bucket_total += buckets_for(count);
    }

    fn add_span_above(&mut self, index: usize, leaf_slots: u32) {
        let below = self.spans[index];
        if below.survivors > 1 {
            self.spans[index].first_survivor = self.tile_total() * TILE - leaf_slots;
            self.add_span(Span { count: below.tile_count * below.survivors, ..below });
        }
    }

    /// Gives `span` its tiles, and leaves the levels above it enough height to finish by halving.
    fn add_span(&mut self, span: Span) {
        let halvings = |count| if count > TILE { (TILE / survivors()).ilog2() } else { TILE.ilog2() };
        self.spans.push(Span {
            first_tile: self.tile_total(),
            tile_count: tiles_for(span.count),
            survivors: if span.count > TILE { survivors() } else { 1 },
            max_height: MAX_HEIGHT - level_counts(span.count).skip(1).map(halvings).sum::<u32>(),
            ..span
        });
    }
}
