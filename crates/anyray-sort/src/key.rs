/// What the keys are, which decides their size and order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyType {
    /// `u32`.
    U32,
    /// `i32`.
    I32,
    /// `f32`, in the order of [`f32::total_cmp`]: -NaN, -∞, negatives, -0, +0, positives, +∞, +NaN.
    F32,
    /// `u64`, which WGSL sees as a `vec2u` with the low word first.
    U64,
    /// `i64`, with the low word first.
    I64,
}

impl KeyType {
    /// The key's width in bits.
    pub const fn bits(self) -> u32 {
        match self {
            Self::U32 | Self::I32 | Self::F32 => 32,
            Self::U64 | Self::I64 => 64,
        }
    }

    /// The key's size in bytes.
    pub const fn bytes(self) -> u64 {
        self.bits() as u64 / 8
    }

    /// The bits to flip, low word first, so that keys ascend as unsigned integers. Negative floats need more.
    pub(crate) fn flips(self, descending: bool) -> [u32; 2] {
        let sign = match self {
            Self::U32 | Self::U64 => 0,
            Self::I32 | Self::F32 | Self::I64 => 1u64 << (self.bits() - 1),
        };
        let flips = if descending { !sign } else { sign };
        [flips as u32, (flips >> 32) as u32]
    }
}
