//! The WGSL modules, and what Rust and WGSL both declare.

use anyray_gpu::{Module, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};

wgsl_consts! {
    static CONSTANTS;
    pub(crate) const DIGIT_BITS: u32 = 8;
    pub(crate) const RADIX: u32 = 1 << DIGIT_BITS;
    /// The vectors of four counts in a row of counts.
    const ROW_QUADS: u32 = RADIX / 4;
    /// How many of a row's vectors one reduce workgroup scans.
    const REDUCE_QUADS: u32 = 4;
    /// The reduce workgroups that share a chunk of rows.
    pub(crate) const REDUCE_COLUMNS: u32 = ROW_QUADS / REDUCE_QUADS;
}

wgsl_struct! {
    /// What one dispatch is told.
    pub(crate) struct Params {
        /// The bits to flip in the low and high words, so that keys ascend as unsigned integers.
        pub flips: [u32; 2],
        /// The first bit that is still to be sorted.
        pub first_bit: u32,
        pub end_bit: u32,
        pub capacity: u32,
        /// Where the count is in its binding.
        pub first_word: u32,
        /// The rows that a reduce workgroup scans.
        pub chunk_rows: u32,
        pub unused: u32,
    }
}

macro_rules! modules {
    ($($vis:vis static $module:ident = $name:literal $imports:tt;)*) => {$(
        $vis static $module: Module =
            Module::new(concat!("sort_", $name), &$imports, include_str!(concat!("shaders/", $name, ".wgsl")));
    )*};
}
modules! {
    static DIGITS = "digits" [&CONSTANTS, Params::WGSL];
    static RANK = "rank" [&DIGITS];
    static ITEMS = "items" [&RANK];
    pub(crate) static KEY_32 = "key_32" [];
    pub(crate) static KEY_64 = "key_64" [];
    pub(crate) static HOST_COUNT = "host_count" [];
    pub(crate) static GPU_COUNT = "gpu_count" [];
    pub(crate) static SINGLE = "single" [&ITEMS];
    pub(crate) static COUNT = "count" [&DIGITS, &WORKGROUP_INDEX];
    pub(crate) static REDUCE = "reduce" [&DIGITS];
    pub(crate) static SCATTER = "scatter" [&ITEMS, &WORKGROUP_INDEX];
}

/// The keys that one workgroup holds: `rounds` for each of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tile {
    pub threads: u32,
    pub rounds: u32,
}

impl Tile {
    pub const fn keys(self) -> u32 {
        self.threads * self.rounds
    }
}

/// What moves with the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload {
    None,
    Values,
    /// Values that start as each key's index, and so are not read.
    Indices,
}
