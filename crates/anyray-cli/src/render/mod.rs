//! `anyray render`: pictures of many scenes and views in one process.

mod args;
mod cameras;
mod names;

use std::{
    hash::Hasher,
    ops::ControlFlow,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail, ensure};
use anyray_gpu::Gpu;
use anyray_render::{Look, Picture, Settings, Sky, View, World};
use anyray_scene::Scene;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pollster::block_on;

use self::names::Job;
pub use self::{args::Args, names::Format};
use crate::{
    gpu_args::GpuArgs,
    messages::{self, timed},
    output::Output,
    scene,
};

/// What a shell reports for a program that Ctrl-C ended.
pub const INTERRUPTED_STATUS: u8 = 130;
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Whether Ctrl-C has been pressed.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// What all the jobs of one command share.
struct Batch<'a> {
    args: &'a Args,
    sky: Option<Sky>,
    listed_views: Option<Vec<View>>,
    /// Has taken in the options, and the files of the sky and the cameras.
    hasher: twox_hash::XxHash64,
}

pub fn run(args: &Args, gpu: &GpuArgs) -> Result<()> {
    args.picture.settings(false)?;
    let listed_views = args.camera.cameras.as_ref().map(|path| cameras::read(path, args.camera.size)).transpose()?;
    let listed_count = listed_views.as_ref().map(Vec::len).filter(|&count| count > 1);
    let jobs = names::plan(args, args.camera.views.map(|count| count as usize).or(listed_count))?;
    ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(INTERRUPTED_STATUS.into());
        }
        eprintln!("\nstopping after this round of samples; press Ctrl-C again to stop at once");
    })?;

    let (gpu, (batch, mut first_scene)) = gpu.open_during(|| {
        let mut hasher = twox_hash::XxHash64::default();
        hasher.write(format!("{:?}", (env!("CARGO_PKG_VERSION"), &args.picture, &args.camera, &args.look)).as_bytes());
        hasher.write(format!("{listed_views:?}").as_bytes());
        let sky = args.look.sky()?;
        hasher.write(&args.look.sky_file().map(std::fs::read).transpose()?.unwrap_or_default());
        let batch = Batch { args, sky, listed_views, hasher };
        let first_scene = (!args.skip_existing).then(|| batch.load(&jobs[0]));
        Ok((batch, first_scene))
    })?;
    let mut failures = 0;
    for job in &jobs {
        match batch.run(&gpu, job, first_scene.take()) {
            Err(error) if jobs.len() > 1 && !is_interrupted() && gpu.check().is_ok() => {
                messages::report(&error);
                failures += 1;
            }
            result => result?,
        }
    }
    ensure!(failures == 0, "{failures} of {} scenes failed", jobs.len());
    Ok(())
}

impl Batch<'_> {
    fn load(&self, job: &Job) -> Result<(Scene, Sky)> {
        let Some(path) = &job.scene else {
            let (scene, sky) = self.args.look.built_in().generate();
            return Ok((scene, self.sky.clone().unwrap_or(sky)));
        };
        let scene = timed("loading", || scene::load(path, self.args.look.time))?;
        if scene.triangle_count() == 0 {
            log::warn!("{} has no triangles, so its picture shows only the sky", path.display());
        }
        Ok((scene, self.sky.clone().unwrap_or_default()))
    }

    /// Stands for the options and the scene's file, and can be had without loading the scene.
    fn stamp(&self, job: &Job, settings: &Settings) -> String {
        let mut hasher = self.hasher.clone();
        hasher.write_u32(settings.samples.end);
        if let Some(path) = &job.scene {
            let file = path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
            hasher.write(format!("{:?}", (path.canonicalize().ok(), file)).as_bytes());
        }
        format!("{:016x}", hasher.finish())
    }

    fn run(&self, gpu: &Gpu, job: &Job, loaded: Option<Result<(Scene, Sky)>>) -> Result<()> {
        let settings = self.args.picture.settings(gpu.is_software())?;
        let stamp = self.stamp(job, &settings);
        let is_finished = |path: &Path| {
            let has_passes = !self.has_passes_beside(job) || passes_beside(path).is_file();
            self.args.skip_existing && has_passes && job.format.origin(path).is_some_and(|origin| origin.job == stamp)
        };
        let finished: Vec<bool> = job.pictures.iter().map(|path| is_finished(path)).collect();
        if !finished.contains(&false) && job.cameras.is_file() {
            return Ok(());
        }
        let (scene, sky) = loaded.unwrap_or_else(|| self.load(job))?;
        let name = job.scene.as_ref().map_or("the built-in scene".to_owned(), |path| path.display().to_string());
        let render = || {
            let views = self.listed_views.clone().map_or_else(|| cameras::choose(&self.args.camera, &scene), Ok)?;
            views.iter().try_for_each(|view| settings.check(view))?;
            if let Some(folder) = &job.folder {
                std::fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make the folder {}", folder.display()))?;
            }
            Output::claim(&job.pictures[0])?;
            let camera_file = Output::claim(&job.cameras)?;
            let look = Look { sky, up: self.args.camera.up(), clay: self.args.look.clay };
            let world = timed("preparing", || block_on(World::new(gpu, &scene, &look)))?;
            drop(scene);
            // One exposure serves all of a scene's views.
            let exposure = match (self.args.picture.exposure, job.format) {
                (None, Format::Png) => block_on(world.exposure(&views[0]))?,
                (exposure, _) => exposure.unwrap_or(0.0),
            };
            let shots = || job.pictures.iter().map(|path| path.as_path()).zip(&views);
            for ((path, view), _) in shots().zip(&finished).filter(|(_, finished)| !**finished) {
                ensure!(!is_interrupted(), "interrupted");
                let mut picture = timed("rendering", || render_with_bar(&world, view, &settings, path))?;
                picture.origin.job.clone_from(&stamp);
                timed("saving", || self.save(job, &picture, exposure, path))?;
            }
            cameras::write(&camera_file, shots())
        };
        render().context(name)
    }

    fn has_passes_beside(&self, job: &Job) -> bool {
        job.format == Format::Png && self.args.picture.has_passes()
    }

    /// A partial picture gets a name of its own, so that it neither replaces a finished one nor passes for one.
    fn save(&self, job: &Job, picture: &Picture, exposure: f32, path: &Path) -> Result<()> {
        let path = if picture.origin.partial { names::with_suffix(path, ".partial") } else { path.to_owned() };
        if self.has_passes_beside(job) {
            Format::Exr.write(picture, exposure, &Output::claim(passes_beside(&path))?)?;
        }
        job.format.write(picture, exposure, &Output::claim(&path)?)?;
        if picture.origin.partial {
            bail!("interrupted; the samples {:?} are in {}", picture.origin.samples, path.display());
        }
        Ok(())
    }
}

fn passes_beside(png: &Path) -> std::path::PathBuf {
    png.with_extension("aov.exr")
}

fn render_with_bar(world: &World, view: &View, settings: &Settings, path: &Path) -> Result<Picture> {
    log::debug!("starting {}", path.display());
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%, {eta} left")?)
        .with_message(path.display().to_string())
        .with_finish(ProgressFinish::AndClear);
    Ok(block_on(world.render_watched(view, settings, |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }))?)
}
