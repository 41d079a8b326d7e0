//! The dispatches that build or refit one batch.

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader};
use anyray_sort::{KeyType, Sort};
use wgpu::Buffer;

use super::{
    batch::Batch,
    gather::{self, Group},
    kernels::{self, TILE},
    scratch::Scratch,
};
use crate::{Error, heap::Heap};

/// One job of up to this many slots is ordered as well by the first 24 bits of its keys as by all, a pass sooner.
const MAX_SHORT_KEY_SLOTS: u32 = 1 << 20;
/// A level of more tiles than this is collapsed after those above it, which spares its nodes the climb to the root.
const LARGE_LEVEL_TILES: usize = 1024;
/// A refit's search takes up to this many entries one by one, which is quicker than a dispatch to join them.
const MAX_UNJOINED: u32 = 8;
/// The storage bindings, beside the heap's, of a refit that reads the caller's buffers itself.
const DIRECT_REFIT_BINDINGS: u32 = 8;
/// How many places apart clusters may be and still merge, in the fast build and in the quality build.
const RADII: [u32; 2] = [4, 8];

pub struct Stages<'a> {
    gpu: Gpu,
    heap: &'a Heap,
    batch: &'a Batch<'a>,
    groups: Vec<Group<'a>>,
    scratch: Scratch,
    spans: Buffer,
    geometries: Buffer,
}

fn dispatch<const N: usize>(plan: &mut Plan, shader: Shader, buffers: [&Buffer; N], workgroups: u32) {
    plan.dispatch(shader, buffers.map(Binding::from), workgroups);
}

impl<'a> Stages<'a> {
    pub fn new(gpu: &Gpu, heap: &'a Heap, batch: &'a Batch<'a>) -> Result<Self, Error> {
        let scratch = Scratch::new(gpu, batch.demand())?;
        let (spans, geometries) = (gpu.constant_array(&batch.spans), gpu.constant_array(&batch.geometry_slots));
        Ok(Self { gpu: gpu.clone(), heap, batch, groups: gather::groups(gpu, batch)?, scratch, spans, geometries })
    }

    pub fn build(mut self, plan: &mut Plan) -> Result<(), Error> {
        self.gather(plan);
        self.order(plan, &self.scratch.primitives)?;
        let Scratch { primitives, order, boxes, counters, .. } = &self.scratch;
        let buffers = [&self.spans, primitives, order, &self.geometries, boxes, counters];
        dispatch(plan, Shader::new(&kernels::PAIR), buffers, self.batch.leaf_tiles());
        if self.batch.style.is_split {
            self.spans = self.gpu.constant_array(&self.batch.split_spans());
            self.split(plan)?;
        }
        self.cluster(plan);
        self.collapse(plan);
        self.emit(plan);
        Ok(())
    }

    pub fn refit(self, plan: &mut Plan) {
        if self.direct_group().is_none() {
            self.gather(plan);
        }
        self.fit(plan);
    }

    fn gather(&self, plan: &mut Plan) {
        self.groups.iter().for_each(|group| group.gather(plan, self.heap, &self.scratch.primitives));
    }

    /// The batch's one set of buffers, if a refit can bind them itself and so needs no gathering.
    fn direct_group(&self) -> Option<&Group<'a>> {
        let most = self.gpu.device().limits().max_storage_buffers_per_shader_stage;
        let [group] = &self.groups[..] else { return None };
        (!group.has_instances() && DIRECT_REFIT_BINDINGS + self.heap.layout.pages <= most).then_some(group)
    }

    /// Puts the slots of `items` in `order`, along a Morton curve.
    fn order(&self, plan: &mut Plan, items: &Buffer) -> Result<(), Error> {
        let (spans, Scratch { pivots, splitters, counters, keys, order, .. }) = (&self.spans, &self.scratch);
        let (jobs, tiles) = (self.batch.jobs.len() as u32, self.batch.leaf_tiles());
        dispatch(plan, Shader::new(&kernels::SAMPLE), [spans, items, pivots, splitters, counters, order], jobs);
        if tiles > jobs {
            dispatch(plan, Shader::new(&kernels::KEYS), [spans, items, pivots, splitters, keys], tiles);
            let is_short = jobs == 1 && tiles * TILE <= MAX_SHORT_KEY_SLOTS && !self.batch.style.is_quality;
            let sort = Sort::new(KeyType::U32, keys.slice(..), tiles * TILE).bits(if is_short { 8 } else { 0 }..32);
            sort.argsort(order.slice(..)).discard_keys().append_to(plan)?;
        }
        Ok(())
    }

    /// Replaces the leaves with their pieces, in order.
    fn split(&self, plan: &mut Plan) -> Result<(), Error> {
        let Scratch {
            primitives, boxes, counters, keys: weights, order, places, tile_sums, allotments, pieces, ..
        } = &self.scratch;
        let (spans, tiles) = (&self.spans, self.batch.leaf_tiles());
        dispatch(plan, Shader::new(&kernels::WEIGH), [spans, primitives, boxes, weights, tile_sums], tiles);
        dispatch(plan, Shader::new(&kernels::BUDGET), [spans, tile_sums, counters], self.batch.jobs.len() as u32);
        dispatch(plan, Shader::new(&kernels::ALLOT), [spans, boxes, weights, counters, tile_sums, allotments], tiles);
        dispatch(plan, Shader::new(&kernels::CLIP), [spans, primitives, boxes, counters, allotments, pieces], tiles);
        self.order(plan, pieces)?;
        dispatch(plan, Shader::new(&kernels::ARRANGE), [spans, pieces, order, boxes, places], tiles);
        Ok(())
    }

    fn cluster(&self, plan: &mut Plan) {
        let Scratch { boxes, inners, parents, survivors, .. } = &self.scratch;
        for level in &self.batch.levels {
            let shader = Shader::new(&kernels::CLUSTER)
                .constant("RADIUS", RADII[usize::from(self.batch.style.is_quality)])
                .constant("COUNTS_LEAVES", self.batch.style.is_updatable);
            let tiles = &self.gpu.constant(&[level.start, level.end]);
            dispatch(plan, shader, [&self.spans, tiles, boxes, inners, parents, survivors], level.end - level.start);
        }
    }

    fn collapse(&self, plan: &mut Plan) {
        let Scratch { boxes, inners, counters, places, staged, parents, .. } = &self.scratch;
        let levels = &self.batch.levels;
        let mut end = self.batch.tile_total();
        for (index, level) in levels.iter().enumerate().rev() {
            if index == 0 || levels[index - 1].len() > LARGE_LEVEL_TILES {
                let tiles = &self.gpu.constant(&[level.start, end]);
                let buffers = [&self.spans, boxes, inners, counters, places, staged, parents, tiles];
                dispatch(plan, Shader::new(&kernels::COLLAPSE), buffers, end - level.start);
                end = level.start;
            }
        }
    }

    fn emit(&self, plan: &mut Plan) {
        let Scratch { primitives, boxes, inners, parents, places, staged, counters, .. } = &self.scratch;
        let (spans, tiles) = (&self.spans, self.batch.tile_total());
        self.dispatch_on_heap(plan, &kernels::EMIT_NODES, [spans, boxes, places, staged, counters], tiles);
        if self.batch.style.is_updatable {
            // The first refit writes the leaves, and takes the inactive ones out of the boxes.
            self.dispatch_on_heap(plan, &kernels::TABULATE, [spans, boxes, places, inners, parents], tiles);
            self.fit(plan);
        } else {
            let buffers = [spans, primitives, &self.geometries, boxes, places];
            self.dispatch_on_heap(plan, &kernels::EMIT_LEAVES, buffers, self.batch.leaf_tiles());
        }
    }

    fn fit(&self, plan: &mut Plan) {
        let (spans, Scratch { primitives, boxes, .. }) = (&self.spans, &self.scratch);
        let tiles = self.batch.leaf_tiles();
        let stage = Shader::new(&kernels::REFIT_LEAVES);
        let (shader, mut bindings) = match self.direct_group() {
            Some(group) => group.read_directly(&self.gpu, stage),
            None => (stage.with(&kernels::GATHERED), vec![Binding::Unused, primitives.into()]),
        };
        bindings.resize(7, Binding::Unused);
        bindings[0] = spans.into();
        bindings.extend([&self.geometries, boxes].map(Binding::from));
        let shader = shader.declare(self.heap.layout.declarations(0, bindings.len() as u32, true));
        plan.dispatch(shader, bindings.into_iter().chain(self.heap.bindings()), tiles);
        let most = self.batch.jobs.iter().map(|job| job.count).max().unwrap_or(0);
        let mut level = TILE.ilog2();
        while most >> level > MAX_UNJOINED {
            let workgroups = ((tiles * TILE) >> level).div_ceil(TILE);
            dispatch(plan, Shader::new(&kernels::REFIT_RUNS), [spans, boxes, &self.gpu.constant(&level)], workgroups);
            level += TILE.ilog2();
        }
        self.dispatch_on_heap(plan, &kernels::REFIT_NODES, [spans, boxes, &self.gpu.constant(&level)], tiles);
    }

    /// The heap is bound after `buffers`.
    fn dispatch_on_heap<const N: usize>(
        &self,
        plan: &mut Plan,
        stage: &'static Module,
        buffers: [&Buffer; N],
        tiles: u32,
    ) {
        let shader = Shader::new(stage).declare(self.heap.layout.declarations(0, N as u32, true));
        plan.dispatch(shader, buffers.map(Binding::from).into_iter().chain(self.heap.bindings()), tiles);
    }
}
