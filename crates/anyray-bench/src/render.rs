//! `anyray-bench render`: the path tracer's GPU time, noise and efficiency on one scene.

use std::{collections::BTreeMap, path::PathBuf, time::Instant};

use anyhow::{Result, ensure};
use anyray_gpu::Gpu;
use anyray_render::{BuiltIn, Look, Settings, Sky, Up, View, World};
use anyray_scene::Scene;
use glam::Vec3;
use pollster::block_on;

use crate::timer::Timer;

/// A profile times no more dispatches than this.
const MAX_DISPATCHES: usize = 2048;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A scene file [default: the built-in scene]
    scene: Option<PathBuf>,
    /// Render it in clay of albedo 0.7 under an even sky of 1, with 5 bounces
    #[arg(long)]
    clay: bool,
    /// The eye and the target of a 60 degree view [default: the file's camera, else framed]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_delimiter = ',', allow_hyphen_values = true)]
    view: Vec<f32>,
    /// Pixels in a row
    #[arg(long, default_value_t = 1920)]
    width: u32,
    /// Rows
    #[arg(long, default_value_t = 1080)]
    height: u32,
    /// Samples in each pixel
    #[arg(long, default_value_t = 64)]
    spp: u32,
}

/// Prints one line of JSON. Variance is half the mean squared difference of two seeds' pictures.
pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let (scene, sky) = match &args.scene {
        Some(path) => (Scene::load(path)?, Sky::default()),
        None => BuiltIn::default().generate(),
    };
    let mut look = Look { sky, ..Look::default() };
    let mut settings = Settings { samples: 0..args.spp, ..Settings::default() };
    if args.clay {
        (look.sky, look.clay, settings.bounces) = (Sky::Color(Vec3::ONE), Some(Vec3::splat(0.7)), 5);
    }
    let size = [args.width, args.height];
    let view = match (args.view.as_chunks(), scene.cameras.first()) {
        ((&[eye, target], []), _) => {
            View::look_at(size, Vec3::from(eye), Vec3::from(target), Up::Y, 60f32.to_radians())?
        }
        (([], []), Some(camera)) => View::from_camera(size, camera),
        (([], []), None) => View::framing(size, &scene, Up::Y, 35f32.to_radians(), 1)[0],
        _ => anyhow::bail!("--view takes six numbers"),
    };
    let timer = Timer::new(gpu)?;
    let world = block_on(World::new(gpu, &scene, &look))?;
    timer.warm_up()?;

    let start = Instant::now();
    let first = block_on(world.render(&view, &settings))?;
    let wall_ms = start.elapsed().as_secs_f64() * 1e3;
    timer.warm_up()?;
    let mut second = None;
    let dispatches = block_on(gpu.profile(|_| {
        second = Some(block_on(world.render(&view, &Settings { seed: 1, ..settings.clone() }))?);
        anyhow::Ok(())
    }))?;
    ensure!(dispatches.len() < MAX_DISPATCHES, "the render has too many dispatches to time; lower --spp");

    let pairs = first.color.iter().zip(second.iter().flat_map(|second| &second.color));
    let squares: f64 = pairs.map(|(a, b)| f64::from(Vec3::from_slice(a).distance_squared(Vec3::from_slice(b)))).sum();
    let variance = squares / (2 * 3 * first.color.len()) as f64;
    let gpu_ms: f64 = dispatches.iter().map(|dispatch| dispatch.milliseconds).sum();
    let mut stage_ms = BTreeMap::new();
    for dispatch in &dispatches {
        *stage_ms.entry(dispatch.name.trim_start_matches("render_")).or_insert(0.0) += dispatch.milliseconds;
    }
    let report = serde_json::json!({
        "adapter": gpu.device().adapter_info().name,
        "gpu_ms": gpu_ms,
        "wall_ms": wall_ms,
        "pixel_variance": variance,
        "efficiency": 1.0 / (gpu_ms * variance),
        "longest_dispatch_ms": dispatches.iter().map(|dispatch| dispatch.milliseconds).fold(0.0, f64::max),
        "stage_ms": stage_ms,
    });
    println!("{report}");
    Ok(())
}
