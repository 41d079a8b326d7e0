//! `anyray-bench sort`: the time of a sort for each size and kind of item. Every result is checked.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use anyray_gpu::Gpu;
use anyray_sort::{KeyType, Sort};
use clap::ValueEnum;
use pollster::block_on;
use rayon::prelude::*;

use crate::timer::Timer;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The numbers of keys
    #[arg(long, value_delimiter = ',', default_value = "16384,131072,1048576,8388608,67108864")]
    counts: Vec<NonZeroU32>,
    /// What is sorted
    #[arg(long, value_delimiter = ',', default_value = "u32,u32+u32,u64+u32")]
    items: Vec<Items>,
    /// How the keys are spread
    #[arg(long, value_delimiter = ',', default_value = "uniform")]
    keys: Vec<Spread>,
    /// Cut the keys into segments of each of these lengths
    #[arg(long, value_delimiter = ',', value_name = "LENGTHS")]
    segments: Vec<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Items {
    /// u32 keys
    U32,
    /// u32 keys with values
    #[value(name = "u32+u32")]
    U32Pairs,
    /// u64 keys with values
    #[value(name = "u64+u32")]
    U64Pairs,
    /// The order of u32 keys, which are discarded
    Argsort,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Spread {
    /// Every bit is random
    Uniform,
    /// Each bit is set one time in eight, so a third of all digits are zero
    Skewed,
    /// 0, 1, 2 and so on
    Sorted,
    /// One key
    Equal,
}

impl Spread {
    fn keys(self, count: u32) -> Vec<u64> {
        let key = |index: u32| {
            let mut random = fastrand::Rng::with_seed(fastrand::Rng::with_seed(index.into()).u64(..));
            match self {
                Self::Uniform => random.u64(..),
                Self::Skewed => random.u64(..) & random.u64(..) & random.u64(..),
                Self::Sorted => u64::from(index),
                Self::Equal => 7,
            }
        };
        (0..count).into_par_iter().map(key).collect()
    }
}

fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    println!("{}, tiers {}; milliseconds", gpu.device().adapter_info().name, gpu.tiers());
    let timer = Timer::new(gpu)?;
    let mut segment_lengths: Vec<_> = args.segments.iter().map(|length| Some(length.get())).collect();
    segment_lengths.resize(segment_lengths.len().max(1), None);
    for &spread in &args.keys {
        for count in &args.counts {
            let keys = spread.keys(count.get());
            for &segment_length in &segment_lengths {
                let segments = segment_length.map(|length| format!(" in segments of {length}")).unwrap_or_default();
                print!("n {count} {}{segments}:", name(spread));
                for &items in &args.items {
                    let case = Case { gpu, timer: &timer, items, segment_length };
                    let timed = if items == Items::U64Pairs {
                        case.time(KeyType::U64, &keys)
                    } else {
                        case.time(KeyType::U32, &keys.par_iter().map(|&key| key as u32).collect::<Vec<_>>())
                    };
                    match timed? {
                        Some(milliseconds) => print!("  {} {milliseconds:.4}", name(items)),
                        None => print!("  {} past the device's limits", name(items)),
                    }
                }
                println!();
            }
        }
    }
    Ok(())
}

trait Key: bytemuck::Pod + Into<u64> + Send + Sync {}
impl Key for u32 {}
impl Key for u64 {}

struct Case<'a> {
    gpu: &'a Gpu,
    timer: &'a Timer,
    items: Items,
    segment_length: Option<u32>,
}

impl Case<'_> {
    fn time<K: Key>(&self, key_type: KeyType, input: &[K]) -> Result<Option<f64>> {
        let (gpu, count) = (self.gpu, input.len() as u32);
        if size_of_val(input) as u64 > gpu.max_binding_bytes() {
            return Ok(None);
        }
        let segment_length = self.segment_length.unwrap_or(count) as usize;
        let offsets: Vec<u32> = (0..count).step_by(segment_length).chain([count]).collect();
        let offset_buffer = gpu.upload("the offsets", &offsets)?;
        let indices: Vec<u32> = (0..count).into_par_iter().collect();
        let inputs = [gpu.upload("the keys", input)?, gpu.upload("the values", &indices)?];
        let (keys, values) = (gpu.buffer("the keys", inputs[0].size())?, gpu.buffer("the values", inputs[1].size())?);

        let mut sort = Sort::new(key_type, keys.slice(..), count);
        if self.segment_length.is_some() {
            sort = sort.segments(offset_buffer.slice(..), offsets.len() as u32 - 1);
        }
        sort = match self.items {
            Items::U32 => sort,
            Items::U32Pairs | Items::U64Pairs => sort.values(values.slice(..)),
            Items::Argsort => sort.argsort(values.slice(..)).discard_keys(),
        };
        let restore = |encoder: &mut wgpu::CommandEncoder| {
            if matches!(self.items, Items::U32Pairs | Items::U64Pairs) {
                encoder.copy_buffer_to_buffer(&inputs[1], 0, &values, 0, None);
            }
            encoder.copy_buffer_to_buffer(&inputs[0], 0, &keys, 0, None);
        };
        let milliseconds = self.timer.median_after(restore, |encoder| Ok(sort.record(gpu, encoder)?))?;

        let origins = if self.items == Items::U32 { None } else { Some(block_on(gpu.read::<u32>(&values, ..))?) };
        let sorted = match (self.items, &origins) {
            (Items::Argsort, Some(origins)) => {
                origins.par_iter().filter_map(|&i| input.get(i as usize).copied()).collect()
            }
            _ => block_on(gpu.read::<K>(&keys, ..))?,
        };
        ensure!(is_sorted(input, &sorted, origins.as_deref(), segment_length), "the sort gave a wrong result");
        Ok(Some(milliseconds))
    }
}

/// Whether each segment of (key, origin) pairs ascends and has its input's checksum, which takes linear time.
fn is_sorted<K: Key>(input: &[K], sorted: &[K], origins: Option<&[u32]>, segment_length: usize) -> bool {
    let before = |i: usize| (i / segment_length, input[i].into(), origins.map_or(0, |_| i as u32));
    let after = |i: usize| (i / segment_length, sorted[i].into(), origins.map_or(0, |origins| origins[i]));
    let hash = |(segment, key, origin): (usize, u64, u32)| {
        u128::from(fastrand::Rng::with_seed(key ^ (u64::from(origin) << 32 | segment as u64)).u64(..))
    };
    let from = |first: usize| (first..input.len()).into_par_iter();
    sorted.len() == input.len()
        && from(1).all(|i| after(i - 1) <= after(i))
        && from(0).map(|i| hash(after(i))).sum::<u128>() == from(0).map(|i| hash(before(i))).sum()
}
