use std::fmt;

use crate::source::{Source, is_line_break};

/// Why a shader could not be lowered, and where in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The line of the shader, counted from 1, or 0 if the place is unknown.
    pub line: usize,
    /// The character in that line, counted from 1.
    pub column: usize,
    /// The text of that line, or the part around the column if it is long.
    pub excerpt: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { kind, line: 0, .. } => kind.fmt(f),
            Self { kind, line, column, excerpt } => {
                write!(f, "line {line}, column {column}: {kind}\n{line:>5} | {excerpt}")
            }
        }
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// naga rejects the shader, so it would not run on ray tracing hardware either.
    #[error("{0}")]
    Invalid(String),
    /// The shader uses something that the pass cannot lower.
    #[error("{0} cannot be lowered")]
    Unsupported(&'static str),
    /// The shader declares a name that the traversal library needs, and that the pass may not change.
    #[error("the traversal library needs the name `{0}`; rename this declaration")]
    NameTaken(String),
    /// The shader uses a binding that the traversal library needs.
    #[error("the traversal library needs {0}; move this variable")]
    BindingTaken(crate::Binding),
    /// A pipeline's description and its shaders disagree, or its shaders do with each other.
    #[error("{0}")]
    Mismatch(String),
    /// naga accepts the shader but not its lowered form.
    #[error("this is not valid once lowered: {0}")]
    InvalidWhenLowered(String),
}

/// The most characters of an excerpt on each side of the column: a minified shader is one long line.
const EXCERPT_REACH: usize = 120;

impl Error {
    /// An error that has no place in the shader.
    pub(crate) fn unplaced(kind: ErrorKind) -> Self {
        Self { kind, line: 0, column: 0, excerpt: String::new() }
    }

    /// An error at a byte of `source`.
    pub(crate) fn at(source: &Source, offset: usize, kind: ErrorKind) -> Self {
        let starts = (1..).zip(source.line_starts()).take_while(|&(_, start)| start <= offset);
        let (line, line_start) = starts.last().unwrap_or((1, 0));
        let column = source.text[line_start..offset].chars().count();
        let text = source.text[line_start..].chars().take_while(|&c| !is_line_break(c));
        let excerpt = text.take(column + EXCERPT_REACH).skip(column.saturating_sub(EXCERPT_REACH)).collect();
        Self { kind, line, column: column + 1, excerpt }
    }

    /// An error at the start of a span, if naga has one.
    pub(crate) fn in_span(source: &Source, span: naga::Span, kind: ErrorKind) -> Self {
        match span.to_range() {
            Some(bytes) => Self::at(source, bytes.start, kind),
            None => Self::unplaced(kind),
        }
    }

    /// An error at the start of a line, if `source` has it.
    pub(crate) fn in_line(source: &Source, line: usize, kind: ErrorKind) -> Self {
        match line.checked_sub(1).and_then(|earlier| source.line_starts().nth(earlier)) {
            Some(start) => Self::at(source, start, kind),
            None => Self::unplaced(kind),
        }
    }

    /// Moves an error in the lowered text to the same line of the user's, unless it lies in what was added.
    pub(crate) fn after_lowering(self, source: &Source) -> Self {
        let kind = match self.kind {
            ErrorKind::Invalid(message) => ErrorKind::InvalidWhenLowered(message),
            kind => kind,
        };
        Self::in_line(source, self.line, kind)
    }
}
