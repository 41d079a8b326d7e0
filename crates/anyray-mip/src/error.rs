//! Why a chain cannot be made.

use std::ops::Range;

use wgpu::TextureFormat;

/// Why a texture's mip levels cannot be made, and what to change.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The format is compressed or planar, or holds integers, depth or stencil.
    #[error("cannot make mip levels of {:?}: {}", .0, remedy(*.0))]
    UnsupportedFormat(TextureFormat),
    /// The texture cannot be read.
    #[error("the texture's source level cannot be read: add TEXTURE_BINDING to its usage")]
    NotReadable,
    /// The texture cannot be written.
    #[error(
        "the texture's mip levels cannot be written: add {} to its usage",
        if *.storable { "STORAGE_BINDING, or else COPY_DST," } else { "COPY_DST" }
    )]
    NotWritable {
        /// Whether its format allows `STORAGE_BINDING`.
        storable: bool,
    },
    /// The texture is not storage, and the buffer that its levels would be copied from is more than the device can bind.
    #[error(
        "copying the mip levels into the texture needs a buffer of {needed} bytes, past this device's limit of {limit}: \
         use a texture with STORAGE_BINDING, or raise max_storage_buffer_binding_size and max_buffer_size"
    )]
    TooLargeToCopy {
        /// The bytes of one layer's new levels, with each row padded to a multiple of 256.
        needed: u64,
        /// The largest binding.
        limit: u64,
    },
    /// The texture has several samples, and so cannot have levels.
    #[error("a multisampled texture cannot have mip levels: resolve it into level 0 of another")]
    Multisampled,
    /// The texture has one level, though its size allows more.
    #[error("the texture has no mip levels to fill: create it with a mip_level_count of {full_chain}")]
    NoLevels {
        /// The number of levels that its size allows.
        full_chain: u32,
    },
    /// The options name a level that the texture lacks.
    #[error("the options reach level {wanted}, but the texture's last level is {last}")]
    LevelOutOfRange {
        /// The highest level that was asked for.
        wanted: u32,
        /// The texture's highest level.
        last: u32,
    },
    /// The options name a layer that the texture lacks.
    #[error("the layers {wanted:?} are not a range within the texture's 0..{present}")]
    LayersOutOfRange {
        /// The layers that were asked for.
        wanted: Range<u32>,
        /// The texture's number of layers.
        present: u32,
    },
    /// An option makes no sense for the format or beside another option.
    #[error("{option} cannot be used on this {format:?} texture: it needs {needs}")]
    UnfitOption {
        /// The option's name.
        option: &'static str,
        /// The texture's format.
        format: TextureFormat,
        /// What the option needs.
        needs: &'static str,
    },
    /// The alpha test's cutoff would pass every texel or none.
    #[error("the alpha cutoff must be above 0 and at most 1, not {0}")]
    InvalidCutoff(f32),
    /// The scratch memory for one layer is more than the device can bind.
    #[error(transparent)]
    Gpu(#[from] anyray_gpu::Error),
}

fn remedy(format: TextureFormat) -> &'static str {
    if format.is_compressed() {
        "make the chain in an uncompressed format, then compress each level"
    } else if format.is_depth_stencil_format() {
        "write the depths to level 0 of an R32Float texture, and use Filter::Min or Filter::Max on that"
    } else {
        "use a unorm, snorm or float format"
    }
}
