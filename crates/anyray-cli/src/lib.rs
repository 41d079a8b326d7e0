//! The `anyray` command. Each subcommand is one module, with an `Args` and a `run`.

mod cast;
mod doctor;
mod gpu_args;
mod info;
mod lower;
mod merge;
mod messages;
mod mip;
mod output;
mod render;
mod scene;
mod threads;
mod values;

use std::ffi::OsString;

use clap::{Parser, Subcommand};

use crate::gpu_args::GpuArgs;
pub use crate::render::{distinct_names, save_picture};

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
    /// Path-trace scenes to PNG or EXR
    Render(Box<render::Args>),
    /// Join renders of adjoining --samples ranges
    Merge(merge::Args),
    /// Cast a NumPy array of rays at a scene
    Cast(cast::Args),
    /// Count and measure a scene's triangles
    Info(info::Args),
    /// Turn a shader's ray queries into software traversal
    Lower(lower::Args),
    /// List the adapters, test their tiers, and say what to install if none works
    Doctor,
}

/// Runs the command as a process's whole job, and returns its exit status. The first argument is the program's name.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    messages::init();
    let Cli { command, gpu } = Cli::parse_from(arguments);
    let result = match command {
        Command::Mip(args) => mip::run(&args, &gpu),
        Command::Render(args) => render::run(&args, &gpu),
        Command::Merge(args) => merge::run(&args),
        Command::Cast(args) => cast::run(&args, &gpu),
        Command::Info(args) => info::run(&args),
        Command::Lower(args) => lower::run(&args, &gpu),
        Command::Doctor => doctor::run(&gpu),
    };
    match result {
        Ok(()) => 0,
        Err(error) => {
            messages::report(&error);
            if render::is_interrupted() { render::INTERRUPTED_STATUS } else { 1 }
        }
    }
}
