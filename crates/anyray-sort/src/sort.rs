//! What the caller asks for, and the checks on it.

use std::ops::Range;

use anyray_gpu::{Binding, Gpu, Plan};
use wgpu::BufferSlice;

use crate::{
    Error, KeyType,
    job::{Job, Payload, Words},
    passes,
    shape::Shape,
};

const WORD_BYTES: u64 = 4;

/// A stable, in-place sort of keys in a GPU buffer: ascending, by all their bits, unless told otherwise.
///
/// Every buffer needs the `STORAGE` usage. Keys and values must start at a multiple of the device's
/// `min_storage_buffer_offset_alignment`. Items past the count are left as they are.
#[derive(Clone, Debug)]
#[must_use = "a sort does nothing until it is recorded"]
pub struct Sort<'a> {
    key_type: KeyType,
    keys: BufferSlice<'a>,
    count: u32,
    gpu_count: Option<BufferSlice<'a>>,
    segments: Option<(BufferSlice<'a>, u32)>,
    payload: Payload,
    values: Option<BufferSlice<'a>>,
    bits: Range<u32>,
    descending: bool,
    keeps_keys: bool,
}

impl<'a> Sort<'a> {
    /// Sorts the first `count` of `keys`.
    pub fn new(key_type: KeyType, keys: BufferSlice<'a>, count: u32) -> Self {
        Self {
            key_type,
            keys,
            count,
            gpu_count: None,
            segments: None,
            payload: Payload::None,
            values: None,
            bits: 0..key_type.bits(),
            descending: false,
            keeps_keys: true,
        }
    }

    /// Moves a 32-bit value with each key. Replaces [`Self::argsort`].
    pub fn values(self, values: BufferSlice<'a>) -> Self {
        Self { payload: Payload::Values, values: Some(values), ..self }
    }

    /// Writes where each sorted key came from to `indices`, as `u32`s. Replaces [`Self::values`].
    pub fn argsort(self, indices: BufferSlice<'a>) -> Self {
        Self { payload: Payload::Indices, values: Some(indices), ..self }
    }

    /// Says that only the values or indices are wanted. That saves a little time and leaves the keys unspecified.
    pub fn discard_keys(self) -> Self {
        Self { keeps_keys: false, ..self }
    }

    /// Puts the largest key first. Equal keys still keep their order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Compares only these bits, counted from the least significant. A pass takes 8 bits, or up to the end of a
    /// 32-bit word, and large sorts make at least two.
    ///
    /// Signed and float keys are first mapped to the unsigned integers that have their order, so `16..32` of an `f32`
    /// sorts by its sign, exponent and leading 7 bits. Keys are moved whole and unchanged.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits, ..self }
    }

    /// Reads the count when the sort runs, from the `u32` at the start of `count`, which may be any multiple of 4
    /// bytes into its buffer. The count given to [`Self::new`] becomes the capacity, to which this one is clamped.
    ///
    /// The dispatches and scratch memory are those of the capacity. The buffer must not be that of the keys or values.
    pub fn count_from(self, count: BufferSlice<'a>) -> Self {
        Self { gpu_count: Some(count), ..self }
    }

    /// Sorts each of `count` segments by itself. `offsets` holds `count + 1` `u32`s that never fall, and segment `i` is
    /// the keys from `offsets[i]` up to `offsets[i + 1]`. Segments may be of any lengths, mixed or empty.
    ///
    /// Offsets are clamped to the number of keys, and items outside every segment are left as they are. An argsort's
    /// indices count from the first key, not from their segment. Offsets that fall leave the items unspecified.
    /// Their buffer must not be that of the keys or values.
    pub fn segments(self, offsets: BufferSlice<'a>, count: u32) -> Self {
        Self { segments: Some((offsets, count)), ..self }
    }

    /// Records the sort. It never waits for the GPU, and reuses the scratch memory that `gpu` keeps.
    pub fn record(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<(), Error> {
        let mut plan = Plan::new(gpu);
        self.append_to(&mut plan)?;
        plan.record(encoder);
        Ok(())
    }

    /// Appends the sort's dispatches to a longer plan, whose one compute pass they then share.
    pub fn append_to(&self, plan: &mut Plan) -> Result<(), Error> {
        let job = self.check(plan.gpu())?;
        passes::append(plan, &job, Shape::choose(plan.gpu(), &job))
    }

    pub(crate) fn check(&self, gpu: &Gpu) -> Result<Job, Error> {
        let key_bits = self.key_type.bits();
        if self.bits.start > self.bits.end || self.bits.end > key_bits {
            return Err(Error::BitRange { bits: self.bits.clone(), key_bits });
        }
        let alignment = u64::from(gpu.device().limits().min_storage_buffer_offset_alignment);
        let items =
            |what, slice, item_bytes| Region::new(gpu, what, slice, u64::from(self.count) * item_bytes, alignment);
        let keys = items("keys", self.keys, self.key_type.bytes())?;
        let values_name = if self.payload == Payload::Indices { "indices" } else { "values" };
        let values = self.values.map(|values| items(values_name, values, WORD_BYTES)).transpose()?;
        if let Some(values) = values.as_ref().filter(|values| values.overlaps(&keys)) {
            return Err(Error::Aliased(keys.what, values.what));
        }
        let table = |what, slice: BufferSlice<'a>, words: u64| {
            let table = Region::new(gpu, what, slice, words * WORD_BYTES, WORD_BYTES)?;
            match values.iter().chain([&keys]).find(|written| written.buffer == table.buffer) {
                Some(written) => Err(Error::Aliased(written.what, what)),
                None => Ok(table.bind_words(alignment)),
            }
        };
        let gpu_count = self.gpu_count.map(|count| table("key count", count, 1)).transpose()?;
        let segments = match self.segments {
            Some((offsets, count)) => Some((table("offsets", offsets, u64::from(count) + 1)?, count)),
            None => None,
        };
        let values = match &values {
            Some(values) => values.bind(),
            None => gpu.scratch("the sort's absent values", 0)?.into(),
        };
        Ok(Job {
            key_type: self.key_type,
            keys: keys.bind(),
            payload: self.payload,
            values,
            capacity: self.count,
            gpu_count,
            segments,
            bits: self.bits.clone(),
            descending: self.descending,
            keeps_keys: self.keeps_keys || self.payload == Payload::None,
        })
    }
}

/// The part of a caller's buffer that the sort uses.
struct Region<'a> {
    what: &'static str,
    buffer: &'a wgpu::Buffer,
    bytes: Range<u64>,
}

impl<'a> Region<'a> {
    fn new(gpu: &Gpu, what: &'static str, slice: BufferSlice<'a>, needed: u64, alignment: u64) -> Result<Self, Error> {
        let (buffer, offset, size) = (slice.buffer(), slice.offset(), slice.size());
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            return Err(Error::NotStorage { what });
        }
        if size < needed {
            return Err(Error::ShortBuffer { what, needed, size });
        }
        if !offset.is_multiple_of(alignment) {
            return Err(Error::Misaligned { what, offset, alignment });
        }
        gpu.check_size("the sort", needed)?;
        Ok(Self { what, buffer, bytes: offset..offset + needed })
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.buffer == other.buffer && self.bytes.start < other.bytes.end && other.bytes.start < self.bytes.end
    }

    fn bind(&self) -> Binding {
        self.bind_from(self.bytes.start)
    }

    /// Binds from the last offset at which a binding may start.
    fn bind_words(&self, alignment: u64) -> Words {
        let lead = self.bytes.start % alignment;
        Words { binding: self.bind_from(self.bytes.start - lead), first: (lead / WORD_BYTES) as u32 }
    }

    fn bind_from(&self, offset: u64) -> Binding {
        Binding::Buffer(self.buffer.clone(), offset, wgpu::BufferSize::new(self.bytes.end - offset))
    }
}
