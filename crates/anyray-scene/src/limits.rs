//! The most that a file may hold. Compressed data and headers are checked before any memory is set aside for them.

use crate::{ErrorKind, error::Result};

/// An upper limit on something that a file holds.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    /// The largest count that loads.
    pub max: u64,
}

/// Bytes in the scene file with all the files that it names, and in its buffers once decompressed.
pub const BYTES: Limit = Limit { what: "bytes", max: 1 << 35 };
/// Vertices in all meshes, each mesh counted once however often it is placed.
pub const VERTICES: Limit = Limit { what: "vertices", max: 1 << 29 };
/// Triangles in all meshes, each mesh counted once however often it is placed.
pub const TRIANGLES: Limit = Limit { what: "triangles", max: 1 << 29 };
/// Placed meshes.
pub const INSTANCES: Limit = Limit { what: "instances", max: 1 << 24 };
/// Elements in a glTF accessor that has no buffer view, and so costs the file nothing.
pub const UNSTORED_ELEMENTS: Limit = Limit { what: "elements in an accessor without data", max: 1 << 24 };
/// An image's width or height.
pub const IMAGE_SIDE: Limit = Limit { what: "texels along an image's side", max: 1 << 15 };
/// Texels in all of a scene's images.
pub const TEXELS: Limit = Limit { what: "texels in all images", max: 1 << 32 };

/// The bytes that any file may decode to: as geometry, as images, or as decompressed buffers.
pub const FREE_EXPANSION: u64 = 1 << 30;
/// The further bytes that it may decode to for each byte of its own and of the files that it names. A photograph in JPEG
/// needs about 60.
pub const EXPANSION_RATIO: u64 = 256;

/// The limit on what `stored` bytes decode to, which stops a small file from filling the memory.
pub(crate) fn expansion_of(stored: u64) -> Limit {
    Limit { what: "bytes once decoded, far more than is stored", max: FREE_EXPANSION + EXPANSION_RATIO * stored }
}

impl Limit {
    pub(crate) fn check(self, count: u64) -> Result<()> {
        if count > self.max { Err(ErrorKind::TooLarge { what: self.what, count, limit: self.max }) } else { Ok(()) }
    }

    pub(crate) fn check_sum(self, counts: impl IntoIterator<Item = u64>) -> Result<()> {
        self.check(counts.into_iter().fold(0, u64::saturating_add))
    }
}
