//! One sort and its expected result.

use std::{cmp::Ordering, ops::Range};

use anyray_gpu::{Gpu, Plan};
use fastrand::Rng;
use pollster::block_on;

use crate::{
    KeyType, Sort,
    job::Payload,
    passes,
    shape::{Shape, Strategy, Tile},
};

/// Items after the count, which a sort must leave alone.
const SPARE_ITEMS: u32 = 3;

/// Every key is held as its bits, in a `u64`.
#[derive(Clone, Copy, Debug)]
pub enum Spread {
    Uniform,
    Equal,
    Sorted,
    Reversed,
    /// Each bit is set one time in sixteen.
    LowEntropy,
    /// Each key is one of these.
    Among(&'static [u64]),
}

impl Spread {
    pub const GENERAL: [Self; 5] = [Self::Uniform, Self::Equal, Self::Sorted, Self::Reversed, Self::LowEntropy];

    fn key(self, index: u32, random: &mut Rng) -> u64 {
        match self {
            Self::Uniform => random.u64(..),
            Self::Equal => u64::MAX,
            Self::Sorted => u64::from(index),
            Self::Reversed => !u64::from(index),
            Self::LowEntropy => (0..4).fold(u64::MAX, |key, _| key & random.u64(..)),
            Self::Among(keys) => keys[random.usize(..keys.len())],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pub key_type: KeyType,
    pub spread: Spread,
    pub count: u32,
    pub payload: Payload,
    pub descending: bool,
    pub discards_keys: bool,
    pub bits: Option<Range<u32>>,
    pub gpu_count: Option<u32>,
    pub offsets: Option<Vec<u32>>,
    /// Changes the shape that the sort would choose.
    pub reshape: Option<fn(Shape) -> Shape>,
    /// Takes the place of its strategy and tile.
    pub forced: Option<(Strategy, Tile)>,
}

impl Case {
    /// Uniform `u32` keys with values.
    pub fn new(count: u32) -> Self {
        Self {
            key_type: KeyType::U32,
            spread: Spread::Uniform,
            count,
            payload: Payload::Values,
            descending: false,
            discards_keys: false,
            bits: None,
            gpu_count: None,
            offsets: None,
            reshape: None,
            forced: None,
        }
    }

    /// A small case for each way to sort: in one workgroup, by merging, and digit by digit.
    pub fn each_way() -> [Self; 3] {
        let direct = |shape| Shape { strategy: Strategy::Direct, ..shape };
        [Self::new(700), Self::new(7000), Self { reshape: Some(direct), ..Self::new(7000) }]
    }

    pub fn check(&self, gpu: &Gpu) {
        let verify = gpu.submit(|encoder| self.record(gpu, encoder));
        verify();
    }

    /// Records the sort, and returns the check to make once it has been submitted.
    pub fn record<'a>(&'a self, gpu: &'a Gpu, encoder: &mut wgpu::CommandEncoder) -> impl FnOnce() + use<'a> {
        let mut random = Rng::with_seed(self.count.into());
        let key_mask = u64::MAX >> (64 - self.key_type.bits());
        let items: Vec<(u64, u32)> = (0..self.count + SPARE_ITEMS)
            .map(|index| (self.spread.key(index, &mut random) & key_mask, random.u32(..)))
            .collect();
        let key_bytes = self.key_type.bytes() as usize;
        let keys: Vec<u8> = items.iter().flat_map(|item| item.0.to_le_bytes().into_iter().take(key_bytes)).collect();
        let keys = gpu.upload("keys", &keys).unwrap();
        let values = gpu.upload("values", &items.iter().map(|item| item.1).collect::<Vec<_>>()).unwrap();
        // The count and the offsets share a buffer, and start where no binding can.
        let table = [&[0; 65], &[self.gpu_count.unwrap_or(0)][..], self.offsets.as_deref().unwrap_or(&[])].concat();
        let table = gpu.upload("table", &table).unwrap();

        let mut sort = Sort::new(self.key_type, keys.slice(..), self.count);
        sort = match self.payload {
            Payload::None => sort,
            Payload::Values => sort.values(values.slice(..)),
            Payload::Indices => sort.argsort(values.slice(..)),
        };
        if self.descending {
            sort = sort.descending();
        }
        if self.discards_keys {
            sort = sort.discard_keys();
        }
        if let Some(bits) = self.bits.clone() {
            sort = sort.bits(bits);
        }
        if self.gpu_count.is_some() {
            sort = sort.count_from(table.slice(65 * 4..));
        }
        if let Some(offsets) = &self.offsets {
            sort = sort.segments(table.slice(66 * 4..), offsets.len() as u32 - 1);
        }
        if self.reshape.is_some() || self.forced.is_some() {
            let (mut plan, job) = (Plan::new(gpu), sort.check(gpu).unwrap());
            let chosen = Shape::choose(gpu, &job);
            let shape = self.forced.map_or(chosen, |(strategy, tile)| Shape { strategy, tile, ..chosen });
            passes::append(&mut plan, &job, self.reshape.map_or(shape, |reshape| reshape(shape))).unwrap();
            plan.record(encoder);
        } else {
            sort.record(gpu, encoder).unwrap();
        }

        move || {
            let keys = block_on(gpu.read::<u8>(&keys, ..)).unwrap();
            let keys = keys.chunks(key_bytes).map(|key| key.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            let values = block_on(gpu.read::<u32>(&values, ..)).unwrap();
            for (index, (found, expected)) in keys.zip(values).zip(self.expected(items)).enumerate() {
                let is_right = found.1 == expected.1 && (found.0 == expected.0 || self.discards_keys);
                assert!(is_right, "item {index} is {found:x?}, not {expected:x?}, on {} in {self:?}", gpu.tiers());
            }
        }
    }

    fn expected(&self, mut items: Vec<(u64, u32)>) -> Vec<(u64, u32)> {
        let count = self.gpu_count.map_or(self.count, |count| count.min(self.count));
        let input = items.clone();
        for ends in self.offsets.as_deref().unwrap_or(&[0, count]).array_windows::<2>() {
            let [first, end] = ends.map(|offset| offset.min(count) as usize);
            let mut order: Vec<usize> = (first..end).collect();
            order.sort_by(|&a, &b| {
                let ordering = self.compare(input[a].0, input[b].0);
                if self.descending { ordering.reverse() } else { ordering }
            });
            for (item, origin) in items[first..end].iter_mut().zip(order) {
                *item = match self.payload {
                    Payload::None => (input[origin].0, item.1),
                    Payload::Values => input[origin],
                    Payload::Indices => (input[origin].0, origin as u32),
                };
            }
        }
        items
    }

    fn compare(&self, a: u64, b: u64) -> Ordering {
        let Some(bits) = &self.bits else {
            return match self.key_type {
                KeyType::U32 | KeyType::U64 => a.cmp(&b),
                KeyType::I32 => (a as i32).cmp(&(b as i32)),
                KeyType::I64 => (a as i64).cmp(&(b as i64)),
                KeyType::F32 => f32::from_bits(a as u32).total_cmp(&f32::from_bits(b as u32)),
            };
        };
        let field = |key| (u128::from(self.rank(key)) % (1 << bits.end)) >> bits.start;
        field(a).cmp(&field(b))
    }

    /// How many keys of the type are smaller than this one.
    fn rank(&self, key: u64) -> u64 {
        match self.key_type {
            KeyType::U32 | KeyType::U64 => key,
            KeyType::I32 => (key as i32).abs_diff(i32::MIN).into(),
            KeyType::I64 => (key as i64).abs_diff(i64::MIN),
            KeyType::F32 if f32::from_bits(key as u32).is_sign_negative() => u64::from(u32::MAX) - key,
            KeyType::F32 => key + (1 << 31),
        }
    }
}
