//! Why a file did not load.

use std::io;

use rayon::iter::ParallelIterator;

/// Why a file did not load.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {kind}")]
pub struct Error {
    /// The file that the caller asked for.
    pub file: String,
    /// What is wrong with it.
    pub kind: ErrorKind,
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Its name has no extension that anyray knows.
    #[error("unknown format: the name must end in .gltf, .glb, .obj, .ply or .stl")]
    UnknownFormat,
    /// It cannot be read.
    #[error("{0}")]
    Unreadable(io::Error),
    /// A buffer, material library or image that it names cannot be read.
    #[error("cannot read \"{name}\", which it refers to: {cause}")]
    MissingResource {
        /// The name that the file gives.
        name: String,
        /// Why it cannot be read.
        cause: io::Error,
    },
    /// It breaks its format's rules, or is cut off.
    #[error("{0}")]
    Malformed(String),
    /// It needs something that anyray does not have.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// It is past one of the [`limits`](crate::limits).
    #[error("{count} {what}, where the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many the file has, or claims to.
        count: u64,
        /// How many it may have.
        limit: u64,
    },
}

pub(crate) type Result<T, E = ErrorKind> = std::result::Result<T, E>;

impl ErrorKind {
    /// Says in which part of the file the fault lies.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Malformed(message) => Self::Malformed(format!("{place}: {message}")),
            other => other,
        }
    }
}

/// Collects work done side by side. Of several errors it gives the first, whichever happened first.
pub(crate) fn in_order<T: Send>(results: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// An [`ErrorKind::Malformed`] with a formatted message.
macro_rules! malformed {
    ($($message:tt)*) => { $crate::ErrorKind::Malformed(format!($($message)*)) };
}

/// Returns an [`ErrorKind::Malformed`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::malformed!($($message)*));
        }
    };
}

pub(crate) use {ensure, malformed};
