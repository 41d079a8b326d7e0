//! The WGSL modules, and what Rust and WGSL both declare.

use anyray_gpu::{Module, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};

wgsl_consts! {
    static CONSTANTS;
    pub(crate) const DIGIT_BITS: u32 = 8;
    pub(crate) const RADIX: u32 = 1 << DIGIT_BITS;
    /// The vectors of four counts in a row of counts.
    const ROW_QUADS: u32 = RADIX / 4;
    /// How many of a row's vectors one reduce workgroup scans.
    const REDUCE_QUADS: u32 = 2;
    /// The reduce workgroups.
    pub(crate) const REDUCE_COLUMNS: u32 = ROW_QUADS / REDUCE_QUADS;
    /// The most rows that a reduce scans. With more tiles than that, a row counts a chunk of several.
    pub(crate) const MAX_CHUNKS: u32 = 1024;
    pub(crate) const MERGE_THREADS: u32 = 256;
}

wgsl_struct! {
    /// What one dispatch is told.
    pub(crate) struct Params {
        /// The bits to flip in the low and high words, so that keys ascend as unsigned integers.
        pub flips: [u32; 2],
        /// The bits that are compared.
        pub mask: [u32; 2],
        /// The first bit that is still to be sorted.
        pub first_bit: u32,
        pub end_bit: u32,
        pub capacity: u32,
        /// Where a GPU count is in its binding.
        pub count_word: u32,
        /// Where the segments' offsets start in their binding.
        pub offsets_word: u32,
        pub segments: u32,
        /// The workgroups of a scatter.
        pub tiles: u32,
        /// The base 2 logarithm of the tiles in a chunk.
        pub chunk_shift: u32,
        /// That of the keys in a run that is merged.
        pub run_shift: u32,
        pub padding: u32,
    }

    /// Keys that are sorted together by several workgroups: all of them, or one long segment.
    pub(crate) struct Span {
        pub first_key: u32,
        pub end_key: u32,
        /// The workgroup that takes the first keys. The following ones take the rest.
        pub first_tile: u32,
    }
}

macro_rules! modules {
    ($($vis:vis static $module:ident = $name:literal $imports:tt;)*) => {$(
        $vis static $module: Module =
            Module::new(concat!("sort_", $name), &$imports, include_str!(concat!("shaders/", $name, ".wgsl")));
    )*};
}
modules! {
    static COMMON = "common" [&CONSTANTS, Params::WGSL];
    static DIGITS = "digits" [&COMMON];
    static RANK = "rank" [&DIGITS];
    static ITEMS = "items" [&RANK];
    static LOCAL = "local" [&ITEMS];
    static TILES = "tiles" [&DIGITS, Span::WGSL, &WORKGROUP_INDEX];
    pub(crate) static KEY_32 = "key_32" [];
    pub(crate) static KEY_64 = "key_64" [];
    pub(crate) static HOST_COUNT = "host_count" [];
    pub(crate) static GPU_COUNT = "gpu_count" [];
    pub(crate) static ONE_SPAN = "one_span" [];
    pub(crate) static LISTED_SPANS = "listed_spans" [];
    pub(crate) static TILE_ROWS = "tile_rows" [];
    pub(crate) static REDUCED_ROWS = "reduced_rows" [];
    pub(crate) static RUNS = "runs" [&LOCAL];
    pub(crate) static MERGE = "merge" [&DIGITS];
    pub(crate) static SINGLE = "single" [&LOCAL];
    pub(crate) static SEGMENTS = "segments" [&LOCAL, Span::WGSL, &WORKGROUP_INDEX];
    pub(crate) static COUNT = "count" [&TILES];
    pub(crate) static REDUCE = "reduce" [&COMMON];
    pub(crate) static SCATTER = "scatter" [&ITEMS, &TILES];
}
