//! Laying jobs out side by side, so that they share the builder's dispatches.

use std::ops::Range;

use anyray_gpu::Gpu;

use super::{
    Job,
    kernels::{GeometrySlots, MAX_HEIGHT, Span, TILE},
    scratch::{Demand, MOST_BYTES_PER_SLOT},
    shape::{SURVIVORS, Style, buckets_for, first_block, level_counts, max_nodes, tiles_for},
};
use crate::{Geometry, format::ANYRAY_LEAF_OPAQUE};

/// A key's bucket takes at most half of its bits.
const MAX_BATCH_BUCKETS: u32 = 1 << 16;
/// Jobs stop being added at this many slots, which already fill any GPU, to bound the scratch memory.
const MAX_BATCH_SLOTS: u64 = 1 << 22;

/// Jobs of one style, and the tables that describe them.
pub struct Batch<'a> {
    pub jobs: &'a [Job],
    /// What the jobs' ranges of geometries refer to.
    pub geometries: &'a [Geometry<'a>],
    pub style: Style,
    pub spans: Vec<Span>,
    /// The tiles of each level.
    pub levels: Vec<Range<u32>>,
    pub geometry_slots: Vec<GeometrySlots>,
    bucket_total: u32,
    staged_total: u32,
}

impl Job {
    fn slots(&self) -> u32 {
        self.style.slots(self.count.into()) as u32
    }

    /// Jobs share a batch only if this is equal. Those of one tile need no sort across tiles.
    pub(super) fn class(&self) -> (Style, bool) {
        (self.style, self.slots() <= TILE)
    }
}

/// Cuts `jobs` into batches, keeping their order.
pub fn split<'a>(
    gpu: &Gpu,
    jobs: &'a [Job],
    geometries: &'a [Geometry<'a>],
) -> impl Iterator<Item = Batch<'a>> + use<'a> {
    let max_slots = MAX_BATCH_SLOTS.min(gpu.max_binding_bytes() / MOST_BYTES_PER_SLOT);
    let mut rest = jobs;
    std::iter::from_fn(move || {
        let first = rest.first()?;
        let (class, mut totals, mut length) = (first.class(), Totals::of(first), 1);
        for job in rest[1..].iter().take_while(|job| job.class() == class) {
            let own = Totals::of(job);
            let more = Totals { tiles: totals.tiles + own.tiles, buckets: totals.buckets + own.buckets };
            if u64::from(more.tiles) * u64::from(TILE) > max_slots || more.buckets > MAX_BATCH_BUCKETS {
                break;
            }
            (totals, length) = (more, length + 1);
        }
        Some(Batch::new(rest.split_off(..length)?, geometries, totals))
    })
}

/// What some jobs take at the first level.
#[derive(Clone, Copy)]
pub struct Totals {
    tiles: u32,
    buckets: u32,
}

impl Totals {
    pub fn of(job: &Job) -> Self {
        Self { tiles: tiles_for(job.slots()), buckets: buckets_for(job.slots()) }
    }
}

impl<'a> Batch<'a> {
    pub fn new(jobs: &'a [Job], geometries: &'a [Geometry<'a>], totals: Totals) -> Self {
        let mut batch = Self {
            jobs,
            geometries,
            style: jobs[0].style,
            spans: Vec::with_capacity(jobs.len()),
            levels: Vec::new(),
            geometry_slots: Vec::with_capacity(jobs.len()),
            bucket_total: 0,
            staged_total: 0,
        };
        let leaf_slots = totals.tiles * TILE;
        let shared = Span { leaf_slots, bucket_shift: (totals.buckets - 1).leading_zeros(), ..Span::default() };
        jobs.iter().for_each(|job| batch.add_job(job, &shared));
        batch.levels.push(0..totals.tiles);
        let mut level = 0..batch.spans.len();
        // A span of one tile is its job's last.
        while batch.levels[batch.levels.len() - 1].len() > level.len() {
            let first_tile = batch.tile_total();
            for index in level.clone() {
                batch.add_span_above(index, leaf_slots);
            }
            level = level.end..batch.spans.len();
            batch.levels.push(first_tile..batch.tile_total());
        }
        batch.spans[0].span_count = batch.spans.len() as u32;
        batch
    }

    pub fn leaf_tiles(&self) -> u32 {
        self.levels[0].end
    }

    pub fn tile_total(&self) -> u32 {
        self.spans.last().map_or(0, |span| span.first_tile + span.tile_count)
    }

    pub fn demand(&self) -> Demand {
        Demand {
            jobs: self.jobs.len() as u32,
            leaf_slots: self.leaf_tiles() * TILE,
            slots: self.tile_total() * TILE,
            buckets: self.bucket_total,
            staged: self.staged_total,
            is_split: self.style.is_split,
        }
    }

    /// The spans once triangles are split, when the first level's slots hold pieces and no longer primitives.
    pub fn split_spans(&self) -> Vec<Span> {
        let mut spans = self.spans.clone();
        for (span, job) in spans.iter_mut().zip(self.jobs) {
            (span.count, span.holds_pieces) = (job.slots(), 1);
        }
        spans
    }

    fn add_job(&mut self, job: &Job, shared: &Span) {
        let first_geometry = self.geometry_slots.len() as u32;
        let mut first_slot = self.tile_total() * TILE;
        for geometry in &self.geometries[job.geometries.clone()] {
            let leaf_flags = if geometry.is_opaque { ANYRAY_LEAF_OPAQUE } else { 0 };
            self.geometry_slots.push(GeometrySlots {
                first_slot,
                first_primitive: geometry.first_primitive,
                leaf_flags,
            });
            first_slot += geometry.count;
        }
        let span = Span {
            count: job.count,
            job: self.spans.len() as u32,
            kind: job.kind,
            primitives: job.count,
            first_leaf: self.tile_total() * TILE,
            is_updatable: job.style.is_updatable.into(),
            address: job.address,
            first_block: first_block(job.kind, job.count.into()) as u32,
            first_staged: self.staged_total,
            first_geometry,
            geometry_count: job.geometries.len() as u32,
            first_bucket: self.bucket_total,
            bucket_count: buckets_for(job.slots()),
            ..*shared
        };
        self.staged_total += max_nodes(job.slots().into()) as u32;
        self.bucket_total += span.bucket_count;
        self.add_span(span, job.slots());
    }

    fn add_span_above(&mut self, index: usize, leaf_slots: u32) {
        let below = self.spans[index];
        if below.survivors > 1 {
            self.spans[index].first_survivor = self.tile_total() * TILE - leaf_slots;
            let count = below.tile_count * below.survivors;
            self.add_span(Span { count, ..below }, count);
        }
    }

    /// Gives `span` its tiles, and leaves the levels above it enough height to finish by halving.
    #[inline]
    fn add_span(&mut self, span: Span, slots: u32) {
        let halvings = |count| if count > TILE { (TILE / SURVIVORS).ilog2() } else { TILE.ilog2() };
        self.spans.push(Span {
            first_tile: self.tile_total(),
            tile_count: tiles_for(slots),
            survivors: if slots > TILE { SURVIVORS } else { 1 },
            max_height: MAX_HEIGHT - level_counts(slots).skip(1).map(halvings).sum::<u32>(),
            ..span
        });
    }
}
