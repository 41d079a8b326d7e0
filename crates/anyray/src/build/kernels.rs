//! The builder's stages, and the tables that the host gives them.

use anyray_gpu::{Module, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};

use crate::{
    format::{ANYRAY_MAX_DEPTH, BASICS, RECORDS},
    geometry::POSITION_FORMATS,
};

wgsl_consts! {
    static SIZES;
    /// The slots that one workgroup handles: the most invocations that baseline WebGPU allows.
    pub const TILE: u32 = 256;
    /// A job's keys are spread over this many buckets for each of its tiles, up to [`TILE`] in all.
    pub const LEAST_BUCKETS: u32 = 4;
    /// The greatest height of the binary tree.
    pub const MAX_HEIGHT: u32 = 3 * ANYRAY_MAX_DEPTH;
    pub const COUNTERS_PER_JOB: u32 = 4;
}

wgsl_struct! {
    /// The tiles of one job at one level. Spans are in the order of their tiles, so a job's index is its first span's.
    pub struct Span {
        pub first_tile: u32,
        pub tile_count: u32,
        /// The slots in use.
        pub count: u32,
        /// The most clusters that each tile passes on, a power of two, and where the first goes. 1 marks the last level.
        pub survivors: u32,
        pub first_survivor: u32,
        /// No cluster may be taller than this at the end of the level.
        pub max_height: u32,

        pub job: u32,
        pub kind: u32,
        /// The structure's address in its page, and its first record that may hold children.
        pub address: u32,
        pub first_block: u32,
        pub first_staged: u32,
        pub first_geometry: u32,
        pub geometry_count: u32,
        pub first_bucket: u32,
        pub bucket_count: u32,

        /// These are the same in every span of a batch.
        pub bucket_shift: u32,
        pub leaf_slots: u32,
        pub tile_total: u32,
        pub span_count: u32,
        pub unused: u32,
    }

    pub struct Geometry {
        pub first_slot: u32,
        pub leaf_flags: u32,
    }

    /// Where one geometry is in the buffers of a gathering dispatch. Offsets are in bytes.
    pub struct Input {
        pub first_invocation: u32,
        pub input_count: u32,
        pub first_slot: u32,
        pub count: u32,
        pub kind: u32,
        pub format: u32,
        pub vertex_offset: u32,
        pub vertex_stride: u32,
        pub vertex_count: u32,
        pub index_offset: u32,
        /// 0 without indices.
        pub index_bytes: u32,
        /// `ANYRAY_NONE` without a transform.
        pub transform_offset: u32,
        /// For instances, which start at `vertex_offset`: their top level's address among all pages.
        pub address: u32,
    }
}

macro_rules! modules {
    ($($visibility:vis $module:ident = $file:literal, [$($import:expr),*];)*) => {$(
        $visibility static $module: Module =
            Module::new($file, &[$($import),*], include_str!(concat!("../shaders/build/", $file, ".wgsl")));
    )*};
}

modules! {
    COMMON = "common", [&BASICS, &SIZES, &WORKGROUP_INDEX, Span::WGSL];
    GEOMETRIES = "geometries", [Geometry::WGSL];
    TILE_SET = "tile_set", [];
    FIND_INPUT = "find_input", [Input::WGSL];
    INPUTS = "inputs", [&POSITION_FORMATS, &FIND_INPUT];
    INVERSE = "inverse", [];
    MORTON = "morton", [];
    BINARY = "binary", [];
    QUANTISE = "quantise", [];
    LEAF_RECORDS = "leaf_records", [&RECORDS, &INVERSE];

    pub GATHER = "gather", [&COMMON, &INPUTS];
    pub GATHER_INSTANCES = "gather_instances", [&COMMON, &INVERSE, &FIND_INPUT];
    pub SAMPLE = "sample", [&COMMON, &MORTON];
    pub KEYS = "keys", [&COMMON, &MORTON];
    pub PAIR = "pair", [&COMMON, &GEOMETRIES, &TILE_SET];
    pub CLUSTER = "cluster", [&COMMON, &BINARY, &TILE_SET];
    pub COLLAPSE = "collapse", [&COMMON, &BINARY, &QUANTISE];
    pub EMIT = "emit", [&COMMON, &GEOMETRIES, &LEAF_RECORDS];
}
