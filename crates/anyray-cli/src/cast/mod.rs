//! `anyray cast`: a file of rays against a scene.
//!
//! The GPU is far faster than the files, so several threads each read and cast their own chunks.

mod hits;
mod rays;

use std::{path::PathBuf, sync::mpsc};

use anyhow::{Context, Result, ensure};
use anyray::{AllHits, Scene};
use anyray_scene::Bounds;
use glam::{DVec3, Vec3, Vec3A};
use pollster::block_on;

use self::{hits::HitFile, rays::RayFile};
use crate::{gpu_args::GpuArgs, messages::timed, output::Output, scene};

/// Enough to fill a GPU, and few enough that a chunk's buffers stay in the processor's cache.
const RAYS_PER_CHUNK: u64 = 1 << 17;
/// A scene is far if it is this many times its size from zero. Its instances are then close enough together for the
/// differences of their translations to be exact.
const FAR_SIZES: f32 = 16.0;
const MAX_THREADS: usize = 6;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY or STL file
    scene: PathBuf,
    /// An N×6 (origin, direction) or N×8 (origin, t_min, direction, t_max) array of float32 or float64
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// Gets the arrays t, primitive, geometry, instance, uv and normal
    #[arg(short, long, value_name = "HITS.npz")]
    output: PathBuf,
    /// Find some hit of each ray instead of the closest, which is enough for visibility
    #[arg(long)]
    any_hit: bool,
    /// Find every crossing, a row each, ordered by the added array `ray` and then by t
    #[arg(long, conflicts_with = "any_hit")]
    all_hits: bool,
    /// Pose the scene as its animation has it at this time
    #[arg(long, value_name = "SECONDS", value_parser = crate::values::finite, allow_hyphen_values = true)]
    time: Option<f32>,
}

pub fn run(args: &Args, gpu: &GpuArgs) -> Result<()> {
    let is_npz = args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"));
    ensure!(is_npz, "{} must end in .npz", args.output.display());
    let output = Output::claim(&args.output)?;
    let mut rays = RayFile::open(&args.rays)?;
    let (gpu, mut loaded) = gpu.open_during(|| Ok(scene::load_geometry(&args.scene, args.time)?))?;
    rays.origin = recentre(&mut loaded);
    let scene = timed("building", || anyray_render::build_scene(&gpu, &loaded, rays.count, |_, _| true));
    let scene = scene.with_context(|| args.scene.display().to_string())?;
    drop(loaded);

    let chunks = rays.count.div_ceil(RAYS_PER_CHUNK) as usize;
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut hits = HitFile::new(&output.folder()?, args.all_hits);
    let cast_all = || {
        std::thread::scope(|scope| {
            let start = |first_chunk| {
                let (sender, receiver) = mpsc::sync_channel(1);
                let (scene, rays) = (&scene, &rays);
                let mine = (first_chunk..chunks).step_by(threads);
                scope.spawn(move || {
                    mine.map(|chunk| cast(args, scene, rays, chunk)).all(|hits| sender.send(hits).is_ok())
                });
                receiver
            };
            let receivers: Vec<_> = (0..threads).map(start).collect();
            for receiver in receivers.iter().cycle().take(chunks) {
                hits.append(&receiver.recv()??).with_context(|| output.failure())?;
            }
            anyhow::Ok(())
        })
    };
    timed("casting", cast_all)?;
    timed("saving", || output.write(|file| hits.write(file)))
}

/// Moves a scene that is far from zero next to it, so that float64 rays keep their precision. Returns where it was.
fn recentre(scene: &mut anyray_scene::Scene) -> DVec3 {
    let origin = scene.instances.first().map_or(Vec3A::ZERO, |instance| instance.transform.translation);
    let is_far = |Bounds { min, max }| {
        let (origin, size) = (Vec3::from(origin), (max - min).max_element());
        origin.length() > FAR_SIZES * (size + origin.distance(min))
    };
    if origin == Vec3A::ZERO || !scene.bounds().is_some_and(is_far) {
        return DVec3::ZERO;
    }
    scene.instances.iter_mut().for_each(|instance| instance.transform.translation -= origin);
    origin.as_dvec3()
}

fn cast(args: &Args, scene: &Scene, file: &RayFile, chunk: usize) -> Result<AllHits> {
    let first = chunk as u64 * RAYS_PER_CHUNK;
    let rays = file.read(first..file.count.min(first + RAYS_PER_CHUNK))?;
    if args.all_hits {
        let mut all = block_on(scene.cast_all(&rays))?;
        all.rays.iter_mut().for_each(|ray| *ray += first);
        return Ok(all);
    }
    let hits = if args.any_hit { block_on(scene.cast_any(&rays)) } else { block_on(scene.cast(&rays)) };
    Ok(AllHits { rays: Vec::new(), rows: hits? })
}
