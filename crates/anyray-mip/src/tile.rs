//! The shapes of a workgroup's work, and which of them suit a level. They were chosen by timing on an H200.

use crate::schedule::has_three_taps;

/// The part of a dispatch's first level that one workgroup makes, and how its invocations share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub size: [u32; 3],
    /// The texels that an invocation makes, all in one column.
    pub strip: u32,
    /// The rows that neighbouring invocations spread over. Texture units read a compact patch up to four times faster
    /// than a row of wide texels.
    pub patch_rows: u32,
}

/// Small workgroups idle least while their last levels are made.
const SMALL: Tile = Tile { size: [16, 16, 1], strip: 2, patch_rows: 4 };
/// Makes one more level, and overlaps less at odd sizes. It fills WebGPU's default 16 KiB of workgroup memory.
const LARGE: Tile = Tile { size: [32, 32, 1], strip: 4, patch_rows: 2 };
/// For odd sizes, where the rows of a strip are neighbours. Short strips keep a patch compact.
const SHORT_STRIPS: Tile = Tile { size: [32, 16, 1], strip: 2, patch_rows: 2 };
const VOLUME: Tile = Tile { size: [8, 8, 8], strip: 2, patch_rows: 2 };

impl Tile {
    /// The tiles to choose among for a dispatch that reads a level of this size, with `texel_bytes` in each texel of
    /// its texture. Texels that come from the carry count as narrow.
    pub fn suiting(size: [u32; 3], is_volume: bool, texel_bytes: u32) -> &'static [Self] {
        match (is_volume, size.into_iter().any(has_three_taps)) {
            (true, _) => &[VOLUME],
            (false, false) => &[SMALL, LARGE],
            (false, true) if texel_bytes > 4 => &[SHORT_STRIPS],
            (false, true) => &[LARGE],
        }
    }

    pub fn texels(self) -> u32 {
        self.size.iter().product()
    }
}
