//! `anyray merge`: joins renders of adjoining sample ranges.

use std::{fs::File, io::BufReader, path::PathBuf};

use anyhow::{Context, Result};
use anyray_render::Picture;

use crate::{
    output::Output,
    render::{Format, save_picture},
};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// EXR files that `anyray render --samples` wrote, in any order
    #[arg(value_name = "PART", required = true)]
    parts: Vec<PathBuf>,
    /// An EXR file, or a PNG
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Brightens a PNG by this many stops [default: as `anyray render` would]
    #[arg(long, value_name = "STOPS", value_parser = crate::values::finite, allow_hyphen_values = true)]
    exposure: Option<f32>,
}

pub fn run(args: &Args) -> Result<()> {
    Format::required(&args.output)?;
    Output::claim(&args.output)?;
    let read = |path: &PathBuf| {
        let read = || anyhow::Ok(Picture::read_exr(BufReader::new(File::open(path)?))?);
        read().with_context(|| format!("cannot read {} as an EXR part", path.display()))
    };
    let parts = args.parts.iter().map(read).collect::<Result<_>>()?;
    let mut picture = Picture::merge(parts).context("cannot merge")?;
    picture.origin.exposure = args.exposure.unwrap_or(picture.origin.exposure);
    save_picture(&picture, picture.origin.exposure, &args.output)
}
