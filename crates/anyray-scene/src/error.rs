//! Why a file did not load.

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
    #[error("unknown format")]
    UnknownFormat,
}
