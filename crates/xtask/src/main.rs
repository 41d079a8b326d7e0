//! `cargo xtask`: the demo and the tests, on a machine that may have no GPU and no Vulkan loader.

mod cargo;
mod driver;
mod lavapipe;
mod process;
mod python;

use std::{ffi::OsString, path::Path, process::ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::{driver::Driver, process::run};

/// The packages whose kernels use subgroup operations.
const SUBGROUP_PACKAGES: [&str; 3] = ["anyray-gpu", "anyray-sort", "anyray"];
/// The test that, like the examples, compares with lavapipe's own ray tracing, which works only at its usual size.
const NATIVE_COMPARISON: &str = "queries";
/// The sizes to try besides lavapipe's usual 8.
const OTHER_SUBGROUP_SIZES: [u32; 2] = [4, 16];

/// Runs anyray's demo and tests. Where no adapter works, a software Vulkan driver is installed first.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
struct Args {
    /// Use the software driver even where another adapter works
    #[arg(long, global = true)]
    software: bool,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Render the built-in scene to demo.png
    Demo {
        /// More options for `anyray render`
        #[arg(allow_hyphen_values = true)]
        options: Vec<OsString>,
    },
    /// Run all tests and doctests, and those of the Python wheel; on lavapipe, run the GPU tests again at other subgroup sizes
    Test,
    /// Build the Python wheel, and run its tests alone
    Python,
    /// Run any command with a working adapter
    Exec {
        program: OsString,
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

fn main() -> ExitCode {
    let Args { software, task } = Args::parse();
    let outcome = match task {
        Task::Demo { options } => demo(software, &options),
        Task::Test => test(software),
        Task::Python => test_python(software),
        Task::Exec { program, arguments } => exec(software, &program, &arguments),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn demo(software: bool, options: &[OsString]) -> Result<()> {
    let anyray = cargo::build(&["--bin", "anyray"])?.anyray;
    run(Driver::set_up(&anyray, software)?.command(&anyray).args(["render", "-o", "demo.png"]).args(options))
}

fn exec(software: bool, program: &OsString, arguments: &[OsString]) -> Result<()> {
    let anyray = cargo::build(&["--bin", "anyray"])?.anyray;
    run(Driver::set_up(&anyray, software)?.command(program).args(arguments))
}

fn test_python(software: bool) -> Result<()> {
    let anyray = cargo::build(&["--bin", "anyray"])?.anyray;
    python::test(&Driver::set_up(&anyray, software)?, cargo::target_of(&anyray)?)
}

fn test(software: bool) -> Result<()> {
    let built = cargo::build(&["--bins", "--tests"])?;
    let driver = Driver::set_up(&built.anyray, software)?;
    run(driver.command(cargo::PROGRAM).args(["test", "--workspace", "--no-fail-fast"]))?;
    python::test(&driver, cargo::target_of(&built.anyray)?)?;
    if !driver.is_lavapipe {
        return Ok(());
    }
    // The executables are run directly, as `cargo test -p` would choose other features and build everything again.
    let uses_subgroups = |package: &Path| SUBGROUP_PACKAGES.iter().any(|name| package.ends_with(name));
    let tests = built.tests.iter().filter(|test| !test.is_example && test.name != NATIVE_COMPARISON);
    for size in OTHER_SUBGROUP_SIZES {
        for test in tests.clone().filter(|test| uses_subgroups(&test.package)) {
            eprintln!("xtask: running {} with subgroups of {size}", test.executable.display());
            let mut command = driver.command(&test.executable);
            command.env("ANYRAY_TIERS", "subgroups").env("LP_NATIVE_VECTOR_WIDTH", (size * u32::BITS).to_string());
            run(command.current_dir(&test.package))?;
        }
    }
    Ok(())
}
