//! The builder's stages, and the tables that the host gives them.

use anyray_gpu::{Module, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};

use crate::{
    format::{ANYRAY_MAX_DEPTH, BASICS, CELLS, RECORDS},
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
    pub const COUNTERS_PER_JOB: u32 = 7;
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
        /// The primitives that it was given, and the slot of the first.
        pub primitives: u32,
        pub first_leaf: u32,
        pub is_updatable: u32,
        /// Whether the first level's slots hold the pieces of split leaves.
        pub holds_pieces: u32,
        /// The structure's address, and its first record that may hold children.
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
        /// Only the first span has it.
        pub span_count: u32,
    }

    pub struct GeometrySlots {
        pub first_slot: u32,
        pub first_primitive: u32,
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
        /// Items are vertices, boxes or instances. A room is the bytes from an offset on that may be read.
        pub item_offset: u32,
        pub item_room: u32,
        pub item_stride: u32,
        pub item_bytes: u32,
        pub item_count: u32,
        pub index_offset: u32,
        pub index_room: u32,
        /// 0 without indices.
        pub index_bytes: u32,
        /// `ANYRAY_NONE` without a transform.
        pub transform_offset: u32,
        pub transform_room: u32,
        /// `ANYRAY_NONE` without a range.
        pub range_offset: u32,
        /// Its structure's.
        pub address: u32,
        pub is_updatable: u32,
    }
}

macro_rules! modules {
    ($($visibility:vis $module:ident = $file:literal, [$($import:expr),*];)*) => {$(
        $visibility static $module: Module =
            Module::new($file, &[$($import),*], include_str!(concat!("../shaders/build/", $file, ".wgsl")));
    )*};
}

static LEAF_TILES: Module = Module::new("leaf_tiles", &[&EACH_TILE], "const EVERY_LEVEL = false;");
static ALL_TILES: Module = Module::new("all_tiles", &[&EACH_TILE], "const EVERY_LEVEL = true;");

modules! {
    COMMON = "common", [&BASICS, &SIZES, &WORKGROUP_INDEX, Span::WGSL];
    EACH_TILE = "each_tile", [&COMMON];
    GEOMETRIES = "geometries", [GeometrySlots::WGSL];
    TILE_SET = "tile_set", [];
    INPUT = "input", [&COMMON, Input::WGSL];
    POSITIONS = "positions", [&POSITION_FORMATS];
    pub SHAPES = "shapes", [&INPUT, &POSITIONS];
    pub INSTANCES = "instances", [&INPUT, &INVERSE];
    pub GATHERED = "gathered", [];
    pub UNGATHERED = "ungathered", [&SHAPES];
    INVERSE = "inverse", [];
    MORTON = "morton", [];
    SOURCES = "sources", [];
    PLANES = "planes", [&CELLS];
    SUM = "sum", [];
    SCAN = "scan", [];
    BINARY = "binary", [];
    QUANTISE = "quantise", [];
    CODES = "codes", [];
    STORE = "store", [];
    LEAF_RECORDS = "leaf_records", [&RECORDS, &INVERSE, &GEOMETRIES, &SOURCES, &STORE];
    TABLES = "tables", [];
    RUNS = "runs", [];
    LONGER_RUNS = "longer_runs", [&RUNS];

    pub GATHER = "gather", [];
    pub SAMPLE = "sample", [&COMMON, &MORTON];
    pub KEYS = "keys", [&LEAF_TILES, &MORTON];
    pub PAIR = "pair", [&LEAF_TILES, &GEOMETRIES, &GATHERED, &TILE_SET];

    pub WEIGH = "weigh", [&LEAF_TILES, &GATHERED, &SOURCES, &PLANES, &SUM];
    pub BUDGET = "budget", [&COMMON, &SUM, &SCAN];
    pub ALLOT = "allot", [&LEAF_TILES, &SCAN];
    pub CLIP = "clip", [&LEAF_TILES, &GATHERED, &SOURCES, &PLANES];
    pub ARRANGE = "arrange", [&LEAF_TILES];

    pub CLUSTER = "cluster", [&COMMON, &BINARY, &TILE_SET];
    pub COLLAPSE = "collapse", [&COMMON, &BINARY, &QUANTISE, &CODES];
    pub EMIT_NODES = "emit_nodes", [&ALL_TILES, &STORE, &TABLES];
    pub EMIT_LEAVES = "emit_leaves", [&LEAF_TILES, &GATHERED, &LEAF_RECORDS];

    pub TABULATE = "tabulate", [&ALL_TILES, &BINARY, &TABLES];
    pub REFIT_LEAVES = "refit_leaves", [&LEAF_TILES, &LEAF_RECORDS, &TABLES, &LONGER_RUNS];
    pub REFIT_RUNS = "refit_runs", [&COMMON, &LONGER_RUNS];
    pub REFIT_NODES = "refit_nodes", [&LEAF_TILES, &TABLES, &RUNS, &QUANTISE, &CODES];
}
