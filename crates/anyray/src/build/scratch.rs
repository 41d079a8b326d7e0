//! The builder's working memory, which every build on a device shares.

use anyray_gpu::Gpu;
use wgpu::Buffer;

use super::kernels::{COUNTERS_PER_JOB, TILE};
use crate::{Error, format::RECORD_BYTES};

/// More than the largest buffer takes for each slot of the first level.
pub const MOST_BYTES_PER_SLOT: u64 = 128;
/// More than the sort takes for each key, and beside them.
const SORT_BYTES: (u64, u64) = (20, 1 << 20);

/// How many of each thing a batch has.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    pub jobs: u32,
    pub leaf_slots: u32,
    pub slots: u32,
    pub buckets: u32,
    pub staged: u32,
    pub is_split: bool,
}

macro_rules! scratch {
    ($demand:ident; $($name:ident: $items:expr, $item_bytes:expr;)*) => {
        pub struct Scratch {
            $(pub $name: Buffer,)*
        }

        impl Scratch {
            pub fn new(gpu: &Gpu, $demand: Demand) -> Result<Self, Error> {
                Ok(Self {
                    $($name: gpu.scratch(concat!("the builder's ", stringify!($name)), u64::from($items) * $item_bytes)?,)*
                })
            }

            /// An upper bound on the bytes of these buffers and the sort's.
            pub fn bytes($demand: Demand) -> u64 {
                u64::from($demand.leaf_slots) * SORT_BYTES.0 + SORT_BYTES.1 $(+ u64::from($items) * $item_bytes)*
            }
        }
    };
}

impl Demand {
    fn split_slots(self) -> u32 {
        if self.is_split { self.leaf_slots } else { 0 }
    }
}

scratch! {
    demand;
    primitives: demand.leaf_slots, 48;
    pivots: demand.jobs, 16;
    splitters: demand.buckets, 8;
    counters: demand.jobs * COUNTERS_PER_JOB, 4;
    keys: demand.leaf_slots, 4;
    order: demand.leaf_slots, 4;
    boxes: demand.leaf_slots + demand.slots, 32;
    inners: demand.slots, 16;
    parents: demand.slots, 4;
    survivors: demand.slots - demand.leaf_slots, 64;
    places: demand.leaf_slots + demand.slots, 12;
    staged: demand.staged, RECORD_BYTES;
    tile_sums: demand.split_slots() / TILE, 8;
    allotments: demand.split_slots(), 8;
    pieces: demand.split_slots(), 48;
}
