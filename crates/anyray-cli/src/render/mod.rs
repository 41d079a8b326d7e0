//! `anyray render`: pictures of many scenes and views in one process.
//!
//! While the GPU renders, the next scene is loaded and the last picture is saved.

mod args;
mod cameras;
mod inputs;
mod names;
mod stamp;

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, bail, ensure};
use anyray_gpu::Gpu;
use anyray_render::{Look, Picture, Settings, Sky, View, World};
use anyray_scene::Scene;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pollster::block_on;

pub use self::{
    args::Args,
    names::{Format, distinct_names, save_picture},
};
use self::{
    inputs::Inputs,
    names::{Job, passes_beside},
    stamp::Stamper,
};
use crate::{
    gpu_args::GpuArgs,
    messages::{self, timed},
    output::Output,
    scene,
    threads::side_by_side,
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
    gpu: Gpu,
    settings: Settings,
    sky: Option<Sky>,
    listed_views: Option<Vec<View>>,
    stamper: Stamper,
    inputs: Inputs,
}

/// A job that has work left.
struct Loaded {
    scene: Scene,
    sky: Sky,
    /// For each of its pictures, whether it can stay.
    finished: Vec<bool>,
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

    // What can be skipped depends on the adapter, which sets the default number of samples.
    let (gpu, (sky, first)) = gpu.open_during(|| {
        let sky = args.look.sky()?;
        let unfinished = vec![false; jobs[0].pictures.len()];
        let first = (!args.skip_existing).then(|| load(args, sky.as_ref(), &jobs[0], unfinished).map(Some));
        Ok((sky, first))
    })?;
    let stamper = Stamper::new(args, listed_views.as_deref(), gpu.is_software());
    let batch = Batch {
        args,
        settings: args.picture.settings(gpu.is_software())?,
        gpu,
        sky,
        listed_views,
        stamper,
        inputs: Inputs::new(args),
    };
    let mut current = first.unwrap_or_else(|| batch.load_unless_finished(&jobs[0]));
    let mut failures = 0;
    for (index, job) in jobs.iter().enumerate() {
        let load_next = || jobs.get(index + 1).map_or(Ok(None), |next| batch.load_unless_finished(next));
        let render = || current?.map_or(Ok(()), |loaded| batch.render(job, loaded).with_context(|| job.name()));
        let result;
        (current, result) = side_by_side(load_next, render);
        match result {
            Err(error) if jobs.len() > 1 && !is_interrupted() && batch.gpu.check().is_ok() => {
                messages::report(&error);
                failures += 1;
            }
            result => result?,
        }
    }
    ensure!(failures == 0, "{failures} of {} scenes failed", jobs.len());
    Ok(())
}

fn load(args: &Args, sky: Option<&Sky>, job: &Job, finished: Vec<bool>) -> Result<Loaded> {
    let Some(path) = &job.scene else {
        let (scene, own_sky) = args.look.built_in().generate();
        return Ok(Loaded { scene, sky: sky.cloned().unwrap_or(own_sky), finished });
    };
    let scene = timed("loading", || scene::load(path, args.look.time))?;
    if scene.triangle_count() == 0 {
        log::warn!("{} has no triangles, so its picture shows only the sky", path.display());
    }
    Ok(Loaded { scene, sky: sky.cloned().unwrap_or_default(), finished })
}

impl Batch<'_> {
    fn load_unless_finished(&self, job: &Job) -> Result<Option<Loaded>> {
        let is_finished = |path: &PathBuf| {
            let is_current = |origin: anyray_render::Origin| self.stamper.is_current(job.scene.as_deref(), &origin.job);
            let has_passes = || !self.has_passes_beside(job) || passes_beside(path).is_file();
            self.args.skip_existing && has_passes() && job.format.origin(path).is_some_and(is_current)
        };
        let finished: Vec<bool> = job.pictures.iter().map(is_finished).collect();
        let has_work = finished.contains(&false) || !job.cameras.is_file();
        has_work.then(|| load(self.args, self.sky.as_ref(), job, finished)).transpose()
    }

    fn render(&self, job: &Job, Loaded { scene, sky, finished }: Loaded) -> Result<()> {
        ensure!(!is_interrupted(), "interrupted");
        self.inputs.check(job, &scene.side_files)?;
        let stamp = self.stamper.stamp(job.scene.as_deref(), &scene.side_files);
        let views = self.listed_views.clone().map_or_else(|| cameras::choose(&self.args.camera, &scene), Ok)?;
        views.iter().try_for_each(|view| self.settings.check(view))?;
        if let Some(folder) = &job.folder {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        Output::claim(&job.pictures[0])?;
        let camera_file = Output::claim(&job.cameras)?;
        let look = Look { sky, up: self.args.camera.up(), clay: self.args.look.clay };
        let world = timed("preparing", || block_on(World::new(&self.gpu, &scene, &look)))?;
        drop(scene);
        // One exposure serves all of a scene's views.
        let exposure = self.args.picture.exposure.map_or_else(|| block_on(world.exposure(&views[0])), Ok)?;
        log::info!("the exposure is {exposure} stops");
        let keep = |unsaved: Option<(Picture, &Path)>| {
            let Some((mut picture, path)) = unsaved else { return Ok(()) };
            (picture.origin.job, picture.origin.exposure) = (stamp.clone(), exposure);
            timed("saving", || save(&picture, path))
        };
        let shots = || job.pictures.iter().map(PathBuf::as_path).zip(&views);
        let mut unsaved = None;
        for ((path, view), _) in shots().zip(&finished).filter(|(_, finished)| !**finished) {
            if is_interrupted() {
                keep(unsaved)?;
                bail!("interrupted");
            }
            let render = || timed("rendering", || render_with_bar(&world, view, &self.settings, path));
            let (saved, picture) = side_by_side(|| keep(unsaved), render);
            unsaved = Some((saved.and(picture)?, path));
        }
        keep(unsaved)?;
        if self.inputs.are_the_cameras(&job.cameras) {
            return Ok(());
        }
        let cropped = |view: View| self.settings.crop.map_or(view, |crop| view.cropped(crop));
        cameras::write(&camera_file, shots().map(|(path, &view)| (path, cropped(view))))
    }

    fn has_passes_beside(&self, job: &Job) -> bool {
        job.format == Format::Png && self.args.picture.has_passes()
    }
}

/// A partial picture gets a name of its own, so that it neither replaces a finished one nor passes for one.
fn save(picture: &Picture, path: &Path) -> Result<()> {
    let (origin, partial) = (&picture.origin, names::with_suffix(path, ".partial"));
    names::save_picture(picture, origin.exposure, if origin.partial { &partial } else { path })?;
    ensure!(!origin.partial, "interrupted; the samples {:?} are in {}", origin.samples, partial.display());
    for earlier in [passes_beside(&partial), partial] {
        if Format::required(&earlier)?.origin(&earlier).is_some_and(|old| old.job == origin.job) {
            std::fs::remove_file(&earlier).with_context(|| format!("cannot remove {}", earlier.display()))?;
        }
    }
    Ok(())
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
