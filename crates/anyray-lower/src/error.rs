use crate::source::Source;

/// Why a shader could not be lowered, and where in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {kind}\n{line:>5} | {excerpt}")]
#[non_exhaustive]
pub struct Error {
    /// The cause.
    pub kind: ErrorKind,
    /// The line of the shader, counted from 1.
    pub line: usize,
    /// The character in that line, counted from 1.
    pub column: usize,
    /// The text of that line, or the part around the column if it is long.
    pub excerpt: String,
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
    /// An error at a byte of `source`.
    pub(crate) fn at(source: &Source, offset: usize, kind: ErrorKind) -> Self {
        let before = &source.text[..offset];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let column = before[line_start..].chars().count();
        let text = source.text[line_start..].lines().next().unwrap_or_default();
        Self {
            kind,
            line: before.matches('\n').count() + 1,
            column: column + 1,
            excerpt: text.chars().take(column + EXCERPT_REACH).skip(column.saturating_sub(EXCERPT_REACH)).collect(),
        }
    }

    /// An error at the start of a span, or of the shader if naga has none.
    pub(crate) fn in_span(source: &Source, span: naga::Span, kind: ErrorKind) -> Self {
        Self::at(source, span.to_range().map_or(0, |range| range.start), kind)
    }

    /// Moves an error in the lowered text to the same line of the user's, unless it lies in the library.
    pub(crate) fn after_lowering(self, source: &Source) -> Self {
        let kind = match self.kind.clone() {
            ErrorKind::Invalid(message) => ErrorKind::InvalidWhenLowered(message),
            kind => kind,
        };
        let line_start = source.line_start(self.line);
        if line_start < source.text.len() { Self::at(source, line_start, kind) } else { Self { kind, ..self } }
    }
}
