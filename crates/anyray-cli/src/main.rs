//! The `anyray` command. Each subcommand is one module, with an `Args` and a `run`.

mod doctor;
mod gpu_args;
mod messages;
mod mip;
mod output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::gpu_args::GpuArgs;

/// Ray tracing on every GPU.
#[derive(Debug, Parser)]
#[command(name = "anyray", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    gpu: GpuArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Write an image and its mip levels as a KTX2 texture
    Mip(mip::Args),
    /// List the adapters, test their tiers, and say what to install if none works
    Doctor,
}

fn main() -> ExitCode {
    messages::init();
    let Cli { command, gpu } = Cli::parse();
    let result = match command {
        Command::Mip(args) => mip::run(&args, &gpu),
        Command::Doctor => doctor::run(&gpu),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            messages::report(&error);
            ExitCode::FAILURE
        }
    }
}
