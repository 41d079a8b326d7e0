use std::ops::Range;

/// Why a sort was refused. Nothing has been recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A buffer slice is too short for the count.
    #[error("the buffer slice of the {what} has {size} bytes, and needs {needed}")]
    ShortBuffer {
        /// What the buffer holds.
        what: &'static str,
        /// The bytes that the sort would use.
        needed: u64,
        /// The slice's size in bytes.
        size: u64,
    },
    /// A buffer was made without `BufferUsages::STORAGE`.
    #[error("the buffer of the {what} lacks the STORAGE usage")]
    NotStorage {
        /// What the buffer holds.
        what: &'static str,
    },
    /// A buffer slice starts where it cannot be bound.
    #[error("the buffer slice of the {what} starts at byte {offset}, which is not a multiple of {alignment}")]
    Misaligned {
        /// What the buffer holds.
        what: &'static str,
        /// The slice's offset in bytes.
        offset: u64,
        /// What the offset must be a multiple of.
        alignment: u64,
    },
    /// Keys and values overlap, or a buffer that is only read is also written, which WebGPU forbids.
    #[error(
        "the {0} and the {1} overlap, or share a buffer that is both read and written; put them in separate buffers"
    )]
    Aliased(&'static str, &'static str),
    /// The bit range is backwards or reaches past the key.
    #[error("the bit range {bits:?} is not within the key's 0..{key_bits}")]
    BitRange {
        /// The range that was asked for.
        bits: Range<u32>,
        /// The key's width.
        key_bits: u32,
    },
    /// The keys or the scratch memory are past the device's limits.
    #[error(transparent)]
    Gpu(#[from] anyray_gpu::Error),
}
