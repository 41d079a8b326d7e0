//! A word scanner for the text formats, which allocates nothing and names the line in its errors.

use std::{borrow::Cow, fmt::Display};

use glam::{DVec3, Vec3};

use crate::{
    ErrorKind,
    error::{Result, malformed},
};

/// Text from UTF-8, or from the encoding that a byte-order mark gives. Stray bytes, which in these formats occur only
/// in names and comments, become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A position in text whose lines end in LF, CRLF or CR, continue after a backslash, and have `#` comments.
#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// Continues from a byte offset, such as the end of a header.
    pub fn starting_at(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    /// The next word of this line.
    #[inline]
    pub fn word(&mut self) -> Option<&'a str> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(self.at)? {
                b'\n' | b'\r' | b'#' => return None,
                ..=b' ' => self.at += 1,
                b'\\' if let Some(next_line) = self.continuation() => self.at = next_line,
                _ => break,
            }
        }
        let start = self.at;
        self.at += 1;
        while self.at < bytes.len() && bytes[self.at] > b' ' && bytes[self.at] != b'\\' {
            self.at += 1;
        }
        Some(&self.text[start..self.at])
    }

    /// Where the next line begins, if the backslash here is the last thing on its line.
    #[cold]
    fn continuation(&self) -> Option<usize> {
        let rest = self.text[self.at + 1..].trim_start_matches([' ', '\t']);
        let rest = rest.strip_prefix("\r\n").or_else(|| rest.strip_prefix(['\n', '\r']))?;
        Some(self.text.len() - rest.len())
    }

    /// The next word, on this line or a later one.
    #[inline]
    pub fn next_word(&mut self) -> Option<&'a str> {
        loop {
            if let Some(word) = self.word() {
                return Some(word);
            }
            self.skip_line();
            if self.is_at_end() {
                return None;
            }
            self.at += 1;
        }
    }

    /// Moves to the end of this line.
    #[inline]
    pub fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        self.at += rest.iter().position(|&byte| is_line_end(byte)).unwrap_or(rest.len());
    }

    /// The rest of this line, for a name that may hold spaces.
    pub fn rest_of_line(&mut self) -> &'a str {
        let start = self.at;
        self.skip_line();
        self.text[start..self.at].trim()
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// The next number of this line, if it has another word.
    #[inline]
    pub fn optional_number(&mut self) -> Result<Option<f32>> {
        self.word().map(|word| word.parse().or_else(|_| self.unusual_number(word))).transpose()
    }

    /// The next number of this line.
    #[inline]
    pub fn number(&mut self) -> Result<f32> {
        self.optional_number()?.ok_or_else(|| self.missing("a number"))
    }

    #[inline]
    pub fn vec3(&mut self) -> Result<Vec3> {
        Ok(Vec3::new(self.number()?, self.number()?, self.number()?))
    }

    /// The next three numbers of this line, measured from `origin` before they are rounded.
    #[inline]
    pub fn position(&mut self, origin: Vec3) -> Result<Vec3> {
        if origin == Vec3::ZERO {
            return self.vec3();
        }
        let mut next = || {
            let word = self.word().ok_or_else(|| self.missing("a number"))?;
            word.parse().or_else(|_| self.unusual_number(word).map(f64::from))
        };
        Ok((DVec3::new(next()?, next()?, next()?) - origin.as_dvec3()).as_vec3())
    }

    /// Reads Microsoft's `-nan(ind)` and `1.#QNAN0`, and refuses anything else that Rust's parser did.
    #[cold]
    pub fn unusual_number(&self, word: &str) -> Result<f32> {
        let unsigned = word.trim_start_matches('-');
        if ["nan(", "1.#QNAN", "1.#IND", "1.#INF"].iter().any(|spelling| unsigned.starts_with(spelling)) {
            return Ok(f32::NAN);
        }
        Err(self.error(format_args!("{} is not a number", quoted(word))))
    }

    /// The error for a line, or a file, that ends too early.
    #[cold]
    pub fn missing(&self, what: &str) -> ErrorKind {
        let cause = if self.is_at_end() { "the file is cut off" } else { "the line ends" };
        self.error(format_args!("{cause} where {what} should be"))
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> ErrorKind {
        let before = &self.text[..self.at];
        let line = 1 + before.bytes().filter(|&byte| is_line_end(byte)).count() - before.matches("\r\n").count();
        malformed!("line {line}: {message}")
    }
}

/// A word from a file, made fit for a one-line message.
pub(crate) fn quoted(word: &str) -> String {
    const SHOWN_CHARS: usize = 40;
    format!("{:?}", word.chars().take(SHOWN_CHARS).collect::<String>())
}
