//! The options of `anyray render`.

use std::{ops::Range, path::PathBuf, sync::Arc};

use anyhow::{Result, ensure};
use anyray_render::{BuiltIn, Passes, Rect, Settings, Sky, Up};
use anyray_scene::Environment;
use clap::{ValueEnum, value_parser};
use glam::Vec3;

use crate::{render::Format, values};

const MAX_VIEWS: i64 = 100_000;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// glTF, GLB, OBJ, PLY or STL files [default: a built-in scene]
    #[arg(value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    /// A .png or .exr file, or a folder
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The kind of picture to put in a folder [default: png]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Leave pictures that were already made from the same file and options
    #[arg(long)]
    pub skip_existing: bool,
    #[command(flatten)]
    pub picture: PictureArgs,
    #[command(flatten)]
    pub camera: CameraArgs,
    #[command(flatten)]
    pub look: LookArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Picture")]
pub struct PictureArgs {
    /// Samples in each pixel [default: 256; 16 on a software adapter]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u32).range(1..))]
    spp: Option<u32>,
    /// Take only the samples from A up to but not including B, for `anyray merge`
    #[arg(long, value_name = "A..B", value_parser = values::range)]
    samples: Option<Range<u32>>,
    /// Stop sampling each 8x8 block once it is clean; --spp is then the most
    #[arg(long, conflicts_with = "samples")]
    adaptive: bool,
    /// The noise at which --adaptive stops
    #[arg(long, default_value_t = 0.01, allow_negative_numbers = true, requires = "adaptive")]
    noise: f32,
    /// Pick another set of samples
    #[arg(long, value_name = "S", default_value_t = 0, allow_hyphen_values = true)]
    seed: i128,
    /// How many times light may scatter; 0 shows only what emits
    #[arg(long, value_name = "N", allow_negative_numbers = true, default_value_t = Settings::default().bounces)]
    bounces: u32,
    /// Render only these pixels of the picture
    #[arg(long, value_name = "X,Y,W,H", value_parser = values::rect, allow_hyphen_values = true)]
    crop: Option<Rect>,
    /// Passes to add: in the EXR, or beside a PNG in NAME.aov.exr
    #[arg(long, value_name = "PASS,...", value_delimiter = ',', ignore_case = true)]
    aov: Vec<Pass>,
    /// Make the background transparent
    #[arg(long)]
    transparent: bool,
    /// Brighten a PNG by this many stops [default: 0; less if the file's lights would white it out, more indoors]
    #[arg(long, value_name = "STOPS", value_parser = values::finite, allow_hyphen_values = true)]
    pub exposure: Option<f32>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Camera")]
pub struct CameraArgs {
    /// The picture's size [default: 1024x768, or 1024 pixels in the shape of the file's camera]
    #[arg(long, value_name = "WxH", value_parser = values::size)]
    pub size: Option<[u32; 2]>,
    /// Where the camera is [default: the file's camera, else framed]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub eye: Option<Vec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub target: Option<Vec3>,
    /// The vertical field of view [default: the file's camera's, else 35]
    #[arg(long, value_name = "DEGREES", value_parser = values::degrees_of_view, allow_hyphen_values = true)]
    pub fov: Option<f32>,
    /// The scene's axis that points up
    #[arg(long, value_name = "AXIS", default_value = "y", ignore_case = true)]
    up: Axis,
    /// Render this many views, evenly spaced round the scene
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = value_parser!(u32).range(1..=MAX_VIEWS))]
    pub views: Option<u32>,
    /// Render the cameras in a NAME.cameras.json that an earlier render wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["eye", "target", "fov", "views"])]
    pub cameras: Option<PathBuf>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Scene")]
pub struct LookArgs {
    /// The sky: an equirectangular .hdr or .exr, or one colour [default: a studio]
    #[arg(long, value_name = "FILE|R,G,B", allow_hyphen_values = true)]
    env: Option<PathBuf>,
    /// Make every surface two-sided and Lambertian, with face normals
    #[arg(long, value_name = "ALBEDO", value_parser = values::albedo, allow_hyphen_values = true)]
    pub clay: Option<Vec3>,
    /// Pose the scene as its animation has it at this time
    #[arg(long, value_name = "SECONDS", value_parser = values::finite, allow_hyphen_values = true)]
    pub time: Option<f32>,
    /// Which built-in scene to render [default: still-life]
    #[arg(long, value_name = "NAME", conflicts_with = "scenes", ignore_case = true)]
    built_in: Option<BuiltInName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Pass {
    Depth,
    Normal,
    Albedo,
    Id,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum BuiltInName {
    StillLife,
    Room,
    Materials,
}

impl PictureArgs {
    pub fn settings(&self, is_software: bool) -> Result<Settings> {
        if let (Some(samples), Some(spp)) = (&self.samples, self.spp) {
            ensure!(samples.end <= spp, "--samples {samples:?} goes past --spp {spp}");
        }
        let spp = self.spp.unwrap_or(Settings::default_spp(is_software));
        let [depth, normal, albedo, id] =
            [Pass::Depth, Pass::Normal, Pass::Albedo, Pass::Id].map(|p| self.aov.contains(&p));
        Ok(Settings {
            samples: self.samples.clone().unwrap_or(0..spp),
            noise: self.adaptive.then_some(self.noise),
            seed: self.seed as u64,
            bounces: self.bounces,
            crop: self.crop,
            transparent: self.transparent,
            passes: Passes { depth, normal, albedo, id },
            schedule: None,
        })
    }

    pub fn has_passes(&self) -> bool {
        !self.aov.is_empty()
    }
}

impl CameraArgs {
    pub fn up(&self) -> Up {
        match self.up {
            Axis::X => Up::X,
            Axis::Y => Up::Y,
            Axis::Z => Up::Z,
        }
    }
}

impl LookArgs {
    /// The sky that was asked for, if any.
    pub fn sky(&self) -> Result<Option<Sky>> {
        let Some(env) = &self.env else { return Ok(None) };
        if let Some(color) = env.to_str().and_then(values::color) {
            ensure!(color.is_finite() && color.min_element() >= 0.0, "--env must be finite and not negative");
            return Ok(Some(Sky::Color(color)));
        }
        ensure!(env.extension().is_some(), "--env takes an .hdr or .exr file or R,G,B, not `{}`", env.display());
        Ok(Some(Sky::Image(Arc::new(Environment::load(env)?))))
    }

    /// The file of the sky, if it has one.
    pub fn sky_file(&self) -> Option<&PathBuf> {
        self.env.as_ref().filter(|env| env.to_str().and_then(values::color).is_none())
    }

    pub fn built_in(&self) -> BuiltIn {
        match self.built_in {
            None | Some(BuiltInName::StillLife) => BuiltIn::StillLife,
            Some(BuiltInName::Room) => BuiltIn::Room,
            Some(BuiltInName::Materials) => BuiltIn::Materials,
        }
    }
}
