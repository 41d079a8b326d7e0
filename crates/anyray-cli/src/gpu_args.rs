//! The options that choose a GPU, which every subcommand takes.

use anyray_gpu::{Error, Gpu, Options, Tiers};

use crate::{messages::timed, threads::side_by_side};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "GPU")]
pub struct GpuArgs {
    /// The adapter's number in `anyray doctor`, or part of its name [default: $ANYRAY_ADAPTER, else the fastest]
    #[arg(long, global = true, value_name = "NUMBER|NAME")]
    adapter: Option<String>,
    /// Force `baseline`, `subgroups`, `f16` or `subgroups,f16` [default: $ANYRAY_TIERS, else the fastest]
    #[arg(long, global = true)]
    tiers: Option<Tiers>,
}

impl GpuArgs {
    /// The environment's options, overridden by the command line's.
    pub fn options(&self) -> Result<Options, Error> {
        let env = Options::from_env()?;
        Ok(Options { adapter: self.adapter.clone().or(env.adapter), tiers: self.tiers.or(env.tiers), ..env })
    }

    /// Opens the chosen GPU.
    pub fn open(&self) -> Result<Gpu, Error> {
        timed("opening the GPU", || pollster::block_on(Gpu::open(&self.options()?)))
    }

    /// Opens the chosen GPU while `work` runs, since a driver takes a good part of a second to start.
    pub fn open_during<T>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<(Gpu, T)> {
        let (gpu, result) = side_by_side(|| self.open(), work);
        let result = result?;
        Ok((gpu?, result))
    }
}
