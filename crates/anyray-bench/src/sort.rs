//! `anyray-bench sort`: the time of a sort for each size and kind of item, with a check of each result.

use anyhow::{Result, ensure};
use anyray_gpu::Gpu;
use anyray_sort::{KeyType, Sort};
use pollster::block_on;

use crate::timer::Timer;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The numbers of keys
    #[arg(long, value_delimiter = ',', default_values_t = [1 << 14, 1 << 17, 1 << 20, 1 << 23, 1 << 26])]
    counts: Vec<u32>,
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let timer = Timer::new(gpu)?;
    for &count in &args.counts {
        let mut random = fastrand::Rng::with_seed(1);
        let keys: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
        let input = gpu.upload("keys", &keys)?;
        let sorted = gpu.buffer("keys", input.size())?;
        let milliseconds = timer.median_after(
            |encoder| encoder.copy_buffer_to_buffer(&input, 0, &sorted, 0, None),
            |encoder| Ok(Sort::new(KeyType::U32, sorted.slice(..), count).record(gpu, encoder)?),
        )?;
        ensure!(block_on(gpu.read::<u32>(&sorted, ..))?.is_sorted(), "the keys are not sorted");
        let copy = timer.median(|encoder| {
            encoder.copy_buffer_to_buffer(&input, 0, &sorted, 0, None);
            Ok(())
        })?;
        println!("n {count}:  u32 {milliseconds:.4}  copy {copy:.4}");
    }
    Ok(())
}
