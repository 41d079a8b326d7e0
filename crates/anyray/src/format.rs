//! The layout of a built structure, declared once for Rust and WGSL. `docs/format.md` draws it.

use anyray_gpu::{Module, wgsl_consts};

/// A structure is an array of records, each four rows of four words.
pub(crate) type Record = [[u32; 4]; 4];

pub(crate) const RECORD_BYTES: u64 = size_of::<Record>() as u64;

wgsl_consts! {
    static CONSTANTS;
    /// The index that stands for no primitive, geometry or instance.
    pub const ANYRAY_NONE: u32 = u32::MAX;
    /// Coordinates must be smaller than this, 2⁴⁸, so that the times at which a ray crosses a node stay finite.
    pub const ANYRAY_MAX_COORDINATE: f32 = (1u64 << 48) as f32;
    /// The most levels of nodes in one structure.
    pub(crate) const ANYRAY_MAX_DEPTH: u32 = 18;

    /// The root is a structure's record 0 and its header is this one.
    pub(crate) const ANYRAY_HEADER: u32 = 1;
    /// Where a bottom level's blocks of children start. A top level has its instances' placements first.
    pub(crate) const ANYRAY_FIRST_BLOCK: u32 = 8;
    pub(crate) const ANYRAY_KIND_TRIANGLES: u32 = 1;
    pub(crate) const ANYRAY_KIND_BOXES: u32 = 2;
    pub(crate) const ANYRAY_KIND_INSTANCES: u32 = 3;

    pub(crate) const ANYRAY_LINK_FULL: u32 = 1 << 31;
    pub(crate) const ANYRAY_LINK_SHIFT: u32 = 5;
    pub(crate) const ANYRAY_LINK_ADDRESS_MASK: u32 = (1 << 26) - 1;
    /// Steps are stored times this, which saves the f16 box test a product for each axis.
    pub(crate) const ANYRAY_STEP_GAIN: f32 = (1 << 24) as f32;
    /// A grid reaches this many steps from its centre. Everything under its node is two steps inside that.
    pub(crate) const ANYRAY_GRID_REACH: f32 = 128.0;
    /// A stored box is this many steps larger than its content on every side, which covers the box test's rounding.
    pub(crate) const ANYRAY_BOX_PADDING: f32 = 0.7;
    /// No step of a grid is less than its largest over 2 to this power, which the box test's error bound relies on.
    pub(crate) const ANYRAY_MAX_STEP_RATIO_LOG2: u32 = 7;
    /// The slots on the low side of each axis. Y has the highest bit because a node of few leaves uses only the low
    /// slots, and most scenes spread least along it.
    pub(crate) const ANYRAY_LOW_X_SLOTS: u32 = 0x55;
    pub(crate) const ANYRAY_LOW_Z_SLOTS: u32 = 0x33;
    pub(crate) const ANYRAY_LOW_Y_SLOTS: u32 = 0x0f;

    /// Geometry indices, custom data and intersection indices have 24 bits.
    pub(crate) const ANYRAY_ID_MASK: u32 = (1 << 24) - 1;
    pub(crate) const ANYRAY_LEAF_ROTATION_SHIFT: u32 = 24;
    pub(crate) const ANYRAY_LEAF_OPAQUE: u32 = 1 << 28;

    /// Instance flags, as DXR and Vulkan number them.
    pub(crate) const ANYRAY_INSTANCE_NO_FACE_CULLING: u32 = 1;
    pub(crate) const ANYRAY_INSTANCE_FLIP_FACING: u32 = 2;
    pub(crate) const ANYRAY_INSTANCE_FORCE_OPAQUE: u32 = 4;
    pub(crate) const ANYRAY_INSTANCE_FORCE_NO_OPAQUE: u32 = 8;
    /// Set by the builder on an instance of procedural boxes.
    pub(crate) const ANYRAY_INSTANCE_OF_BOXES: u32 = 16;
    /// Set by the builder on an instance that is far from the origin for its size. Its leaf keeps its own translation,
    /// to be taken from a ray first, in place of the inverse's, whose rounding would show.
    pub(crate) const ANYRAY_INSTANCE_IS_FAR: u32 = 32;
}

/// The constants alone, for shaders that do not bind the heap, with the arithmetic that they share with those that do.
pub(crate) static BASICS: Module = Module::new("anyray_basics", &[&CONSTANTS], include_str!("shaders/basics.wgsl"));
/// The cells of split leaves.
pub(crate) static CELLS: Module = Module::new("anyray_cells", &[&BASICS], include_str!("shaders/cells.wgsl"));
/// Reading records from the heap.
pub(crate) static RECORDS: Module = Module::new("anyray_records", &[&BASICS], include_str!("shaders/records.wgsl"));

/// What a structure's header says.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub low: [f32; 3],
    pub kind: u32,
    pub high: [f32; 3],
    /// How many records the structure uses.
    pub records: u32,
    /// How many primitives it was given, and how many of those were invalid.
    pub primitives: u32,
    pub dropped: u32,
    pub unused: [u32; 6],
}
