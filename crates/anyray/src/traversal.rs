//! The stepwise WGSL traversal library, for shaders of your own.
//!
//! [`Context::with_traversal`] adds it to a shader. Bind [`Context::heap_buffers`] where it was told to, and pass
//! [`Context::tlas_address`] to `anyray_begin`:
//!
//! ```wgsl
//! var<private> stack: AnyrayStack;
//!
//! fn trace(ray: AnyrayRay) -> AnyrayHit {
//!     let flags = ANYRAY_FORCE_OPAQUE | ANYRAY_SKIP_AABBS;
//!     var walk: AnyrayTraversal;
//!     anyray_begin(&walk, structure, ray, flags);
//!     while anyray_proceed(&walk, &stack, flags) {}
//!     return walk.committed;
//! }
//! ```

pub use anyray_gpu::{Module, Shader};
use anyray_gpu::{Tiers, wgsl_consts, wgsl_struct};

use crate::{
    Context,
    format::{ANYRAY_MAX_DEPTH, CELLS, RECORDS},
    heap::Layout,
};

wgsl_consts! {
    static FLAGS;
    /// Treats every primitive as opaque. This and the next nine have the values of WGSL's `RAY_FLAG` constants.
    pub const ANYRAY_FORCE_OPAQUE: u32 = 1;
    /// Treats every primitive as non-opaque, so that each crossing is a candidate.
    pub const ANYRAY_FORCE_NO_OPAQUE: u32 = 1 << 1;
    /// Ends the walk at the first committed hit.
    pub const ANYRAY_TERMINATE_ON_FIRST_HIT: u32 = 1 << 2;
    /// Has no effect on a walk.
    pub const ANYRAY_SKIP_CLOSEST_HIT_SHADER: u32 = 1 << 3;
    /// Ignores triangles that are met from behind.
    pub const ANYRAY_CULL_BACK_FACING: u32 = 1 << 4;
    /// Ignores triangles that are met from the front.
    pub const ANYRAY_CULL_FRONT_FACING: u32 = 1 << 5;
    /// Ignores opaque primitives.
    pub const ANYRAY_CULL_OPAQUE: u32 = 1 << 6;
    /// Ignores non-opaque primitives.
    pub const ANYRAY_CULL_NO_OPAQUE: u32 = 1 << 7;
    /// Ignores triangles.
    pub const ANYRAY_SKIP_TRIANGLES: u32 = 1 << 8;
    /// Ignores procedural boxes.
    pub const ANYRAY_SKIP_AABBS: u32 = 1 << 9;
    /// Promises that the top level has at most one instance, or that the walk begins at a bottom level, which drops the
    /// code for moving between levels. [`Tlas::traversal_flags`](crate::Tlas::traversal_flags) has it where it is true.
    pub const ANYRAY_ONE_INSTANCE: u32 = 1 << 16;
}

wgsl_struct! {
    /// The points `origin + t * direction` with `t` strictly between `t_min` and `t_max`.
    pub struct AnyrayRay {
        /// Where it starts.
        pub origin: [f32; 3],
        /// Hits at or before this are ignored.
        pub t_min: f32,
        /// It need not have unit length: `t` is in units of it.
        pub direction: [f32; 3],
        /// Hits at or after this are ignored. It may be infinite.
        pub t_max: f32,
    }
}

macro_rules! module {
    ($file:literal $(, $import:expr)*) => {
        Module::new(concat!("anyray_", $file), &[$($import),*], include_str!(concat!("shaders/traversal/", $file, ".wgsl")))
    };
}

static AIM: Module = module!("aim");
static SLABS: Module = module!("slabs");
static BOXES_F32: Module = module!("boxes_f32");
static BOXES_F16: Module = module!("boxes_f16");
static EDGES: Module = module!("edges");
static TRIANGLES: Module = module!("triangles", &EDGES);
static STATE: Module = module!("state");
static HITS: Module = module!("hits");
static LEAVES: Module = module!("leaves", &TRIANGLES, &CELLS);
static WALK: Module = module!("walk", &RECORDS, &FLAGS, AnyrayRay::WGSL, &AIM, &SLABS, &STATE, &HITS, &LEAVES);
static TOGETHER: Module = module!("together");
/// `anyray_drain_queue`, the fastest schedule for unrelated rays. It needs the subgroups tier.
pub static QUEUE: Module = module!("queue", &TOGETHER, &QUEUE_LIMITS);

wgsl_consts! {
    static QUEUE_LIMITS;
    /// A lane of [`QUEUE`] stops after about this many rays, since some drivers cut long loops short.
    pub const ANYRAY_RAYS_PER_LANE: u32 = 64;
}

/// How many structures a walk can be in at once. Every invocation zeroes its stack, so a short one is faster.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Levels {
    /// With [`ANYRAY_ONE_INSTANCE`].
    One,
    Two,
}

impl Levels {
    /// One for each level of nodes but the last two in each structure, and three to remember where the top one was left.
    fn stack_entries(self) -> u32 {
        match self {
            Self::One => ANYRAY_MAX_DEPTH - 2,
            Self::Two => 2 * (ANYRAY_MAX_DEPTH - 2) + 3,
        }
    }
}

/// Adds the library to `shader` for the given tiers, with the heap's bindings in `group` from `first_binding` on.
pub(crate) fn include(
    shader: Shader,
    tiers: Tiers,
    heap: Layout,
    levels: Levels,
    group: u32,
    first_binding: u32,
) -> Shader {
    let shader = shader.with(&WALK).declare(heap.declarations(group, first_binding, false));
    let shader = shader.constant("ANYRAY_STACK_ENTRIES", levels.stack_entries());
    if tiers.f16 { shader.with(&BOXES_F16).f16(true) } else { shader.with(&BOXES_F32) }
}

impl Context {
    /// Adds the library to `shader`, with the heap's bindings in `group` from `first_binding` on.
    pub fn with_traversal(&self, shader: Shader, group: u32, first_binding: u32) -> Shader {
        include(shader, self.gpu.tiers(), self.heap.layout, Levels::Two, group, first_binding)
    }
}
