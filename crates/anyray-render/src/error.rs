use std::ops::Range;

/// Why a picture could not be rendered, stored or merged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The GPU failed, or a buffer is past its limits.
    #[error(transparent)]
    Gpu(#[from] anyray_gpu::Error),
    /// The acceleration structures could not be built.
    #[error(transparent)]
    Build(#[from] anyray::Error),
    /// A texture's mip levels could not be made.
    #[error(transparent)]
    Mip(#[from] anyray_mip::Error),
    /// The scene description contradicts itself, as a loaded one never does.
    #[error("the scene is invalid: {0}")]
    InvalidScene(String),
    /// A setting, the view or the look makes no sense.
    #[error("{0}")]
    InvalidSetting(String),
    /// An image is wider or taller than the device's textures.
    #[error("the image {name} is {}x{}, past this device's limit of {limit} texels a side", size[0], size[1])]
    ImageTooLarge {
        /// The image's name.
        name: String,
        /// Its width and height.
        size: [u32; 2],
        /// The longest side that the device allows.
        limit: u32,
    },
    /// The scene has more of something than the renderer or the device can hold.
    #[error("the scene needs {needed} {what}, past the limit of {limit}")]
    TooMany {
        /// What there are too many of.
        what: &'static str,
        /// How many the scene needs.
        needed: u64,
        /// How many there can be.
        limit: u64,
    },
    /// A file could not be read or written.
    #[error("{0}")]
    File(String),
    /// Two pictures are not parts of one render.
    #[error("the parts differ in their {0}")]
    Mismatch(String),
    /// One part's samples do not end where the next part's begin.
    #[error("the sample ranges {first:?} and {second:?} {}", if first.end > second.start { "overlap" } else { "leave a gap" })]
    NotAdjacent {
        /// The earlier range.
        first: Range<u32>,
        /// The later range.
        second: Range<u32>,
    },
}

impl Error {
    pub(crate) fn file(cause: impl std::fmt::Display) -> Self {
        Self::File(cause.to_string())
    }

    pub(crate) fn at_most(what: &'static str, needed: usize, limit: u32) -> Result<(), Self> {
        let (needed, limit) = (needed as u64, u64::from(limit));
        if needed > limit { Err(Self::TooMany { what, needed, limit }) } else { Ok(()) }
    }
}

/// Returns the given kind of error, with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use require;
