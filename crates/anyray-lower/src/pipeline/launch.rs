//! What the host tells a lowered pipeline, and hears back from it.

use super::template::fill;

/// [`Launch::uniform`] in WGSL.
pub(super) const LAUNCH_STRUCT: &str = "struct anyray_pipeline_Launch {
    size: vec3u,
    // A workgroup covers a tile, whose width is 2 to this power.
    tile_shift: u32,
    tiles: vec2u,
}";

/// The invocations in a workgroup, which covers a tile of the launch.
pub(super) const WORKGROUP: u32 = 64;
/// A tile's height where the launch is large enough both ways, so that neighbouring lanes trace neighbouring pixels.
const SQUARE_SIDE: u32 = WORKGROUP.isqrt();
/// WebGPU's limit for each dimension of a dispatch.
const MAX_WORKGROUPS: u32 = u16::MAX as u32;

/// How to dispatch a lowered pipeline for some number of invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The contents of the uniform buffer.
    pub uniform: [u32; 8],
    /// The number of workgroups to dispatch.
    pub workgroups: [u32; 2],
}

impl Launch {
    /// The most invocations in a launch, which is the least that Vulkan promises.
    pub const MAX_INVOCATIONS: u32 = 1 << 30;

    /// Where the arguments of an indirect dispatch are in a plan, which starts with the uniform.
    pub const PLAN_WORKGROUPS_OFFSET: u64 = size_of::<[u32; 8]>() as u64;
    /// The size of a plan.
    pub const PLAN_BYTES: u64 = Self::PLAN_WORKGROUPS_OFFSET + 16;

    /// A compute shader of one invocation that writes a plan for a size in a buffer. Its bindings are that buffer, the
    /// index of the size's first word as a uniform, and the plan.
    pub fn planner() -> String {
        let numbers =
            [Self::MAX_INVOCATIONS, MAX_WORKGROUPS, WORKGROUP, SQUARE_SIDE].map(|number| format!("{number}u"));
        let names = ["MAX_INVOCATIONS", "MAX_WORKGROUPS", "WORKGROUP", "SQUARE_SIDE"];
        let values: Vec<_> = names.into_iter().zip(numbers.iter().map(String::as_str)).collect();
        fill(include_str!("indirect.wgsl"), &values) + LAUNCH_STRUCT
    }

    /// The launch for this many invocations in each dimension, unless they are too many.
    pub fn new([x, y, z]: [u32; 3]) -> Option<Self> {
        x.checked_mul(y)?.checked_mul(z).filter(|&count| count <= Self::MAX_INVOCATIONS)?;
        let fitted = |length: u32| length.min(SQUARE_SIDE).next_power_of_two();
        let width = if x < y.min(SQUARE_SIDE) { fitted(x) } else { WORKGROUP / fitted(y) };
        let (columns, rows) = (x.div_ceil(width), y.div_ceil(WORKGROUP / width));
        let tiles = columns * rows * z;
        let dispatch_rows = tiles.div_ceil(MAX_WORKGROUPS).max(1);
        Some(Self {
            uniform: [x, y, z, width.ilog2(), columns, rows, 0, 0],
            workgroups: [tiles.div_ceil(dispatch_rows), dispatch_rows],
        })
    }
}

/// The word in which a lowered pipeline sets a bit for each kind of fault. It never clears one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Faults(pub u32);

impl Faults {
    /// `traceRay` was called past the deepest recursion. It returned at once, leaving its payload as it was.
    pub const TOO_DEEP: u32 = 1;
    /// A ray hit an instance whose intersection index has no hit group. No stage was run for that hit.
    pub const NO_HIT_GROUP: u32 = 2;

    /// Whether this fault happened.
    pub fn has(self, fault: u32) -> bool {
        self.0 & fault != 0
    }
}
