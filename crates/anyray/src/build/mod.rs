//! The builder: primitives → keys → sort → pairs → binary tree → wide nodes, wholly on the GPU.

mod batch;
mod gather;
mod kernels;

use anyray_gpu::{Binding, Plan, Shader};
use anyray_sort::{KeyType, Sort};

use self::{
    batch::Batch,
    kernels::{COUNTERS_PER_JOB, TILE},
};
pub(crate) use batch::max_records;

use crate::{
    Error,
    format::RECORD_BYTES,
    geometry,
    heap::{self, Allocation, Heap},
    tuning,
};

/// One structure to build.
#[derive(Debug)]
pub(crate) struct Job<'a> {
    pub target: &'a Allocation,
    pub kind: u32,
    pub input: Input,
}

#[derive(Debug)]
pub(crate) enum Input {
    Geometries(Vec<geometry::Geometry>),
    Instances { buffer: wgpu::Buffer, offset: u64, count: u32 },
}

impl Job<'_> {
    fn count(&self) -> u32 {
        match &self.input {
            Input::Geometries(geometries) => geometries.iter().map(|geometry| geometry.count).sum(),
            Input::Instances { count, .. } => *count,
        }
    }
}

/// Adds the builds of `jobs`, which share dispatches as far as they fit together.
pub(crate) fn append(plan: &mut Plan, heap: &Heap, jobs: &[Job<'_>]) -> Result<(), Error> {
    batch::split(plan.gpu(), jobs).iter().try_for_each(|batch| append_batch(plan, heap, batch))
}

fn append_batch(plan: &mut Plan, heap: &Heap, batch: &Batch<'_>) -> Result<(), Error> {
    let gpu = plan.gpu().clone();
    let scratch = |what, items: u32, item_bytes: u64| gpu.scratch(what, u64::from(items) * item_bytes);
    let (jobs, leaf_tiles, tiles) = (batch.jobs.len() as u32, batch.levels[0].end, batch.tile_total());
    let (leaf_slots, slots) = (leaf_tiles * TILE, tiles * TILE);
    let spans = &gpu.constant_array(&batch.spans);
    let geometries = &gpu.constant_array(&batch.geometries);
    let primitives = &scratch("the builder's primitives", leaf_slots, 48)?;
    let pivots = &scratch("the builder's pivots", jobs, 16)?;
    let splitters = &scratch("the builder's splitters", batch.bucket_total, 8)?;
    let counters = &scratch("the builder's counters", jobs * COUNTERS_PER_JOB, 4)?;
    let keys = &scratch("the builder's keys", leaf_slots, 4)?;
    let order = &scratch("the builder's order", leaf_slots, 4)?;
    let boxes = &scratch("the builder's boxes", leaf_slots + slots, 32)?;
    let inners = &scratch("the builder's binary nodes", slots, 16)?;
    let parents = &scratch("the builder's parents", slots, 4)?;
    let survivors = &scratch("the builder's clusters", slots - leaf_slots, 64)?;
    let places = &scratch("the builder's addresses", leaf_slots + slots, 12)?;
    let staged = &scratch("the builder's wide nodes", batch.staged_total, RECORD_BYTES)?;
    let page = &batch.jobs[0].target.buffer();

    gather::append(plan, heap, batch, primitives)?;
    plan.dispatch(Shader::new(&kernels::SAMPLE), bind([spans, primitives, pivots, splitters, counters]), jobs);
    plan.dispatch(Shader::new(&kernels::KEYS), bind([spans, primitives, pivots, splitters, keys]), leaf_tiles);
    Sort::new(KeyType::U32, keys.slice(..), leaf_slots)
        .argsort(order.slice(..))
        .bits(tuning::int("LOWBIT", 0)..32)
        .discard_keys()
        .append_to(plan)?;
    let pair = Shader::new(&kernels::PAIR)
        .constant("TUNE_MATCHING_ROUNDS", tuning::int("ROUNDS", 3))
        .constant("TUNE_MAX_AREA_RATIO", tuning::get("RATIO", 1.25));
    plan.dispatch(pair, bind([spans, primitives, order, geometries, boxes, counters]), leaf_tiles);
    for (index, level) in batch.levels.iter().enumerate() {
        let radius = if index == 0 { tuning::int("R0", 8) } else { tuning::int("R1", 16) };
        let range = &gpu.constant(&[level.start, level.end]);
        let cluster = Shader::new(&kernels::CLUSTER)
            .constant("RADIUS", radius)
            .constant("COUNTS_LEAVES", false)
            .constant("TUNE_FREE_ROUNDS", tuning::int("FREE", 48));
        plan.dispatch(cluster, bind([spans, range, boxes, inners, parents, survivors]), level.end - level.start);
    }
    // A large level goes after those above it, which spares each of its nodes the climb to the root.
    let mut end = tiles;
    for (index, level) in batch.levels.iter().enumerate().rev() {
        if index == 0 || batch.levels[index - 1].len() > tuning::int("LARGE", 600) as usize {
            let range = &gpu.constant(&[level.start, end]);
            let bindings = bind([spans, boxes, inners, counters, places, staged, parents, range]);
            plan.dispatch(Shader::new(&kernels::COLLAPSE), bindings, end - level.start);
            end = level.start;
        }
    }
    let emit = Shader::new(&kernels::EMIT).declare(heap::declarations(1, 0, 7, true));
    plan.dispatch(emit, bind([spans, primitives, geometries, boxes, places, staged, counters, page]), tiles);
    Ok(())
}

fn bind<const N: usize>(buffers: [&wgpu::Buffer; N]) -> [Binding; N] {
    buffers.map(Binding::from)
}
