//! The `anyray-bench` command. Each subcommand is one module, with an `Args` and a `run`.

mod build;
mod inline;
mod lower;
mod mip;
mod pipeline;
mod ray_set;
mod render;
mod sort;
mod timer;
mod trace;
mod yardstick;

use anyray_gpu::{Gpu, Options};
use clap::Parser;

/// GPU timings of anyray's parts. ANYRAY_ADAPTER and ANYRAY_TIERS choose the adapter and its tiers.
#[derive(Debug, Parser)]
#[command(name = "anyray-bench", version)]
enum Command {
    /// Time the builder on generated meshes, large or many
    Build(build::Args),
    /// Time mip chains, beside a copy and the usual method of one pass a level
    Mip(mip::Args),
    /// Time the path tracer, and measure its noise
    Render(render::Args),
    /// Time the radix sort
    Sort(sort::Args),
    /// Time the builder and the batch cast on raw arrays
    Trace(yardstick::Args),
    /// The same, tracing with an ordinary ray query shader that has been lowered
    Inline(yardstick::Args),
    /// The same, tracing with a ray tracing pipeline that has been lowered
    Pipeline(yardstick::Args),
    /// Time the lowering of generated shaders, on the CPU
    Lower(lower::Args),
}

fn main() -> anyhow::Result<()> {
    let command = Command::parse();
    let gpu = pollster::block_on(Gpu::open(&Options::from_env()?))?;
    match command {
        Command::Build(args) => build::run(&gpu, &args),
        Command::Mip(args) => mip::run(&gpu, &args),
        Command::Render(args) => render::run(&gpu, &args),
        Command::Sort(args) => sort::run(&gpu, &args),
        Command::Trace(args) => trace::run(&gpu, &args),
        Command::Inline(args) => inline::run(&gpu, &args),
        Command::Pipeline(args) => pipeline::run(&gpu, &args),
        Command::Lower(args) => lower::run(&args),
    }
}
