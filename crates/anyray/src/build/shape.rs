//! How many slots, tiles, buckets and records a structure of a given size can take.

use anyray_gpu::Gpu;
use wgpu::AccelerationStructureFlags as Flags;

use super::kernels::{LEAST_BUCKETS, TILE};
use crate::{
    format::{ANYRAY_FIRST_BLOCK, ANYRAY_KIND_INSTANCES, ANYRAY_KIND_TRIANGLES},
    heap,
};

/// The clusters that a tile passes on to the next level.
pub const SURVIVORS: u32 = 32;
/// A job that is split has one more slot for this many primitives.
const EXTRA_SLOT_EVERY: u64 = 4;
/// The largest of a large job's buffers holds a box for each leaf, and one for each slot of every level.
const BOX_BYTES_PER_SLOT: u64 = 69;

/// What a structure's flags ask of the builder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Style {
    /// Takes longer, for a tree that is faster to trace.
    pub is_quality: bool,
    /// Cuts large triangles into pieces, each with a box of its own.
    pub is_split: bool,
    /// Keeps what a refit needs.
    pub is_updatable: bool,
}

impl Style {
    pub fn new(kind: u32, flags: Flags) -> Self {
        // A wider search did not make top levels any faster to trace.
        let is_quality = flags.contains(Flags::PREFER_FAST_TRACE) && kind != ANYRAY_KIND_INSTANCES;
        // A refit could not move the cuts.
        let may_split = kind == ANYRAY_KIND_TRIANGLES && !flags.intersects(Flags::ALLOW_UPDATE | Flags::LOW_MEMORY);
        Self { is_quality, is_split: is_quality && may_split, is_updatable: flags.contains(Flags::ALLOW_UPDATE) }
    }

    /// The most leaves for some primitives. Pieces also take the room that pairing saves.
    pub fn slots(self, primitives: u64) -> u64 {
        if self.is_split { primitives + primitives / EXTRA_SLOT_EVERY } else { primitives }
    }

    /// The most primitives for which `gpu` can bind each of the builder's buffers.
    pub fn most_primitives(self, gpu: &Gpu) -> u64 {
        let slots = heap::binding_bytes(gpu) / BOX_BYTES_PER_SLOT;
        if self.is_split { slots - slots.div_ceil(EXTRA_SLOT_EVERY + 1) } else { slots }
    }

    /// The most records that a structure can take. Each tile may waste seven on alignment.
    pub fn max_records(self, kind: u32, primitives: u64) -> u64 {
        let leaves = self.slots(primitives);
        let tiles: u32 = level_counts(leaves.min(1 << 31) as u32).map(tiles_for).sum();
        let tree = first_block(kind, primitives) + leaves + max_nodes(leaves) + 7 * u64::from(tiles);
        let table_rows = if self.is_updatable { tree + leaves + max_nodes(leaves) } else { 0 };
        tree + table_rows.div_ceil(4)
    }
}

pub fn tiles_for(slots: u32) -> u32 {
    slots.div_ceil(TILE).max(1)
}

/// The slots in use at each level of a job.
pub fn level_counts(slots: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(slots), |&count| (count > TILE).then(|| tiles_for(count) * SURVIVORS))
}

pub fn buckets_for(slots: u32) -> u32 {
    (tiles_for(slots) * LEAST_BUCKETS).next_power_of_two().min(TILE)
}

/// At worst every leaf is one of two in its node, and the nodes above those have eight children.
pub fn max_nodes(leaves: u64) -> u64 {
    leaves * 4 / 7 + 1
}

pub fn first_block(kind: u32, primitives: u64) -> u64 {
    let placements = if kind == ANYRAY_KIND_INSTANCES { primitives.next_multiple_of(8) } else { 0 };
    u64::from(ANYRAY_FIRST_BLOCK) + placements
}
