//! `anyray lower`: a shader's ray queries as plain WGSL. It needs no GPU.

use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::{Context, Result};
use anyray::{Binding, EntryPoint, Tiers};

use crate::{gpu_args::GpuArgs, output::Output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A WGSL shader with `enable wgpu_ray_query`
    shader: PathBuf,
    /// Where to write the lowered shader. It runs on every device, unless --tiers allows f16
    #[arg(short, long, value_name = "OUT.wgsl")]
    output: PathBuf,
}

pub fn run(args: &Args, gpu: &GpuArgs) -> Result<()> {
    let (name, output) = (args.shader.display(), Output::claim(&args.output)?);
    let wgsl = std::fs::read_to_string(&args.shader).with_context(|| format!("cannot read {name}"))?;
    let overwrites =
        args.output.canonicalize().is_ok_and(|path| args.shader.canonicalize().is_ok_and(|own| own == path));
    anyhow::ensure!(!overwrites, "the output would replace {name}");
    let tiers = gpu.options()?.tiers.unwrap_or(Tiers::BASELINE);
    let lowered = anyray::lower(&wgsl, tiers).with_context(|| name.to_string())?;
    output.write(|file| Ok(file.write_all(lowered.wgsl.as_bytes())?))?;
    lowered.entry_points.iter().try_for_each(|entry| Ok(writeln!(stdout(), "{}: {}", entry.name, cost(entry))?))
}

fn cost(entry: &EntryPoint) -> String {
    if entry.structures.is_empty() {
        return "nothing added".to_owned();
    }
    let list = |bindings: &[Binding]| bindings.iter().map(Binding::to_string).collect::<Vec<_>>().join(", ");
    let (structures, heap) = (list(&entry.structures), list(&entry.added_bindings));
    format!("structures at {structures}; the heap at {heap}; {} private bytes", entry.private_bytes)
}
