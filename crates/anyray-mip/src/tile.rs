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
const EVEN: Tile = Tile { size: [16, 16, 1], strip: 2, patch_rows: 4 };
/// The carry is a buffer, which is read fastest in rows, and is small, so that every invocation more helps.
const EVEN_CARRIED: Tile = Tile { size: [16, 16, 1], strip: 1, patch_rows: 1 };
/// Wider, so that tiles overlap less.
const ODD: Tile = Tile { size: [32, 16, 1], strip: 2, patch_rows: 2 };
const VOLUME: Tile = Tile { size: [8, 8, 8], strip: 2, patch_rows: 2 };

impl Tile {
    /// The tile for a dispatch that reads a level of this size, from the texture or from the carry.
    pub fn suiting(size: [u32; 3], is_volume: bool, is_carried: bool) -> Self {
        match (is_volume, size.into_iter().any(has_three_taps), is_carried) {
            (true, ..) => VOLUME,
            (false, true, _) => ODD,
            (false, false, true) => EVEN_CARRIED,
            (false, false, false) => EVEN,
        }
    }

    pub fn texels(self) -> u32 {
        self.size.iter().product()
    }
}
