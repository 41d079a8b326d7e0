//! `anyray merge`: joins renders of adjoining sample ranges.

use std::{fs::File, io::BufReader, path::PathBuf};

use anyhow::{Context, Result};
use anyray_render::Picture;

use crate::{output::Output, render::Format};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// EXR files that `anyray render --samples` wrote, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// An EXR file, or a PNG of its colour
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Brightens a PNG by this many stops
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, value_parser = crate::values::finite, allow_hyphen_values = true)]
    exposure: f32,
}

pub fn run(args: &Args) -> Result<()> {
    let format =
        Format::of(&args.output).with_context(|| format!("{} must end in .exr or .png", args.output.display()))?;
    let output = Output::claim(&args.output)?;
    let read = |path: &PathBuf| {
        let read = || anyhow::Ok(Picture::read_exr(BufReader::new(File::open(path)?))?);
        read().with_context(|| format!("cannot read {} as an EXR part", path.display()))
    };
    let parts = args.parts.iter().map(read).collect::<Result<_>>()?;
    format.write(&Picture::merge(parts).context("cannot merge")?, args.exposure, &output)
}
