//! A sort that has passed its checks.

use std::ops::Range;

use anyray_gpu::Binding;

use crate::{KeyType, kernels::DIGIT_BITS};

pub(crate) struct Job {
    pub key_type: KeyType,
    pub keys: Binding,
    pub payload: Payload,
    /// Without a payload, a placeholder that the kernels bind and never touch.
    pub values: Binding,
    pub capacity: u32,
    pub gpu_count: Option<Words>,
    /// The offsets, and the number of segments.
    pub segments: Option<(Words, u32)>,
    pub bits: Range<u32>,
    pub descending: bool,
    pub keeps_keys: bool,
}

/// What moves with the keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Payload {
    None,
    Values,
    /// Values that start as each key's index, and so are not read.
    Indices,
}

/// A table that starts some words into a binding.
pub(crate) struct Words {
    pub binding: Binding,
    pub first: u32,
}

impl Job {
    /// The bits that are compared, low word first.
    pub fn mask(&self) -> [u32; 2] {
        let mask = (1u128 << self.bits.end) - (1 << self.bits.start);
        [mask as u32, (mask >> 32) as u32]
    }

    /// Where each pass's digit starts, as `digit_at` in digits.wgsl cuts them. There are at least two, as a pass cannot
    /// write where it reads; a digit of no bits only copies.
    pub fn first_bits(&self) -> Vec<u32> {
        let next = |&bit: &u32| Some((bit + DIGIT_BITS).min((bit + 1).next_multiple_of(u32::BITS)));
        let digits = std::iter::successors(Some(self.bits.start), next);
        let mut first_bits: Vec<u32> = digits.take_while(|&bit| bit < self.bits.end).collect();
        first_bits.resize(first_bits.len().max(2), self.bits.end);
        first_bits
    }
}
