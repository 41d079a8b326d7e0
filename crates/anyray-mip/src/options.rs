//! What the caller can choose.

use std::ops::Range;

/// Which levels to make, and how. The default averages level 0 into all the other levels, in every layer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// How texels combine.
    pub filter: Filter,
    /// Says that an 8-bit unorm texture holds sRGB colour, which is then filtered in linear light. Formats that end in
    /// `Srgb` are filtered so without it. Alpha is always linear.
    pub srgb: bool,
    /// The cutoff of an alpha test, `alpha >= cutoff`. Each level's alpha is then adjusted so that the share of its
    /// texels that pass is the source level's, layer by layer, and foliage does not thin out with distance. Colour
    /// is not adjusted, so this is for straight alpha.
    pub alpha_coverage: Option<f32>,
    /// The level that is read. It and the levels before it are left alone.
    pub source_level: u32,
    /// How many levels to make after the source level; `None` makes all that the texture has.
    pub level_count: Option<u32>,
    /// The array layers to work on, where a cube is six layers and a 3D texture is one; `None` takes them all.
    pub layers: Option<Range<u32>>,
}

/// How the texels under a texel of the next level combine into it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The mean of each channel. This is right for opaque and for premultiplied colour.
    #[default]
    Average,
    /// The mean of straight colour weighted by alpha, so that the colour of transparent texels does not bleed into
    /// visible ones. Where all are transparent it is their plain mean.
    AlphaWeighted,
    /// The mean of normals, brought back to unit length. Unorm formats hold `normal / 2 + 1/2`; formats of two channels
    /// hold x and y, with z positive. Alpha is averaged. Normals that cancel give +z.
    Normals,
    /// Each channel's least value among all the texels that are covered, even in part.
    Min,
    /// Each channel's greatest value among all the texels that are covered, even in part.
    Max,
}
