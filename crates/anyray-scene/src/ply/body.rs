//! The values after a PLY header, in each of its encodings.

use ply_rs_bw::ply::ScalarType;

use crate::{
    error::{Result, malformed},
    text::Scanner,
};

/// A stream of values. An f64 holds each of PLY's types exactly.
pub(super) trait Body {
    fn value(&mut self, kind: &ScalarType) -> Result<f64>;

    /// Marks the start of an element's next row.
    fn begin_row(&mut self) {}

    /// Marks the end of a row.
    fn end_row(&mut self) -> Result<()> {
        Ok(())
    }

    /// Marks the end of the last row.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

pub(super) struct Binary<'a, const BIG_ENDIAN: bool>(pub &'a [u8]);

impl<const BIG_ENDIAN: bool> Binary<'_, BIG_ENDIAN> {
    /// The next value's bytes, in little-endian order.
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((&(mut bytes), rest)) = self.0.split_first_chunk() else {
            return Err(malformed!("the file is cut off"));
        };
        self.0 = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl<const BIG_ENDIAN: bool> Body for Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn value(&mut self, kind: &ScalarType) -> Result<f64> {
        Ok(match kind {
            ScalarType::Char => i8::from_le_bytes(self.take()?).into(),
            ScalarType::UChar => u8::from_le_bytes(self.take()?).into(),
            ScalarType::Short => i16::from_le_bytes(self.take()?).into(),
            ScalarType::UShort => u16::from_le_bytes(self.take()?).into(),
            ScalarType::Int => i32::from_le_bytes(self.take()?).into(),
            ScalarType::UInt => u32::from_le_bytes(self.take()?).into(),
            ScalarType::Float => f32::from_le_bytes(self.take()?).into(),
            ScalarType::Double => f64::from_le_bytes(self.take()?),
        })
    }
}

/// One row a line, so that a missing value or a wrong count cannot shift the rest.
pub(super) struct Ascii<'a> {
    pub scanner: Scanner<'a>,
    pub is_at_row_start: bool,
}

impl Body for Ascii<'_> {
    #[inline]
    fn value(&mut self, kind: &ScalarType) -> Result<f64> {
        let word =
            if std::mem::take(&mut self.is_at_row_start) { self.scanner.next_word() } else { self.scanner.word() };
        let word = word.ok_or_else(|| self.scanner.missing("a value"))?;
        let is_float = matches!(kind, ScalarType::Float | ScalarType::Double);
        if !is_float && let Ok(integer) = word.parse::<u32>() {
            return Ok(integer.into());
        }
        word.parse().or_else(|_| self.scanner.unusual_number(word).map(f64::from))
    }

    fn begin_row(&mut self) {
        self.is_at_row_start = true;
    }

    fn end_row(&mut self) -> Result<()> {
        self.scanner.word().map_or(Ok(()), |_| Err(self.scanner.error("it has more values than the header declares")))
    }

    fn finish(&mut self) -> Result<()> {
        self.scanner
            .next_word()
            .map_or(Ok(()), |_| Err(self.scanner.error("there are more rows than the header declares")))
    }
}
