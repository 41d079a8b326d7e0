//! What the examples share: a device, simple geometry, a picture to draw in, and their command line.
#![allow(dead_code, reason = "each example uses a part of this")]

pub mod canvas;
pub mod geometry;

use anyhow::Result;
use anyray::{Context, ContextOptions, Gpu, Path, Requirements};
use clap::Parser;
use image::RgbaImage;
use pollster::block_on;

/// The width and height of an example's picture.
pub const SIZE: [u32; 2] = [960, 540];
/// The camera, sky and sun, to go after an example's own WGSL.
const SCENERY: &str = include_str!("scenery.wgsl");

#[derive(Parser)]
struct Args {
    /// Force the GPU's own ray tracing
    #[arg(long, conflicts_with = "software")]
    hardware: bool,
    /// Force anyray's traversal
    #[arg(long)]
    software: bool,
}

/// A context on the path that the command line forces, or else on the one that suits the adapter.
pub fn open_from_args() -> Result<Context> {
    let args = Args::parse();
    let context = open(args.hardware.then_some(Path::Hardware).or(args.software.then_some(Path::Software)))?;
    println!("{}, {:?} path", context.gpu().device().adapter_info().name, context.path());
    Ok(context)
}

fn open(path: Option<Path>) -> Result<Context> {
    let adapter = block_on(anyray::Options::from_env()?.choose_adapter())?;
    let needs = path.map_or_else(|| Requirements::new(&adapter), |path| Requirements::for_path(&adapter, path));
    let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: needs.features,
        required_limits: needs.limits,
        // SAFETY: this accepts that wgpu's ray tracing, which only the hardware path uses, may have bugs.
        #[expect(unsafe_code)]
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    }))?;
    let gpu = block_on(Gpu::new(&device, &queue))?;
    Ok(Context::with_options(&gpu, &ContextOptions { path, ..Default::default() })?)
}

/// An example's shader, with the scenery.
pub fn shader(wgsl: &str) -> wgpu::ShaderModuleDescriptor<'static> {
    wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl([wgsl, SCENERY].concat().into()) }
}

/// The whole of an example that writes one picture.
pub fn save(name: &str, render: impl Fn(&Context, [u32; 2]) -> Result<RgbaImage>) -> Result<()> {
    render(&open_from_args()?, SIZE)?.save(name)?;
    println!("wrote {name}");
    Ok(())
}

/// Renders on both paths, checks that they differ only in the few pixels whose rays graze an edge, and returns one.
#[cfg(test)]
pub fn on_both_paths(render: impl Fn(&Context, [u32; 2]) -> Result<RgbaImage>) -> RgbaImage {
    let [hardware, software] =
        [Path::Hardware, Path::Software].map(|path| render(&open(Some(path)).unwrap(), [192, 108]).unwrap());
    let pairs = hardware.pixels().zip(software.pixels());
    let differing = pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > 1)).count();
    assert!(differing <= 4, "{differing} pixels differ");
    software
}

/// The share of the pixels whose red, green and blue pass a test.
#[cfg(test)]
pub fn share(picture: &RgbaImage, test: impl Fn(i32, i32, i32) -> bool) -> f32 {
    let passing = picture.pixels().filter(|pixel| test(pixel[0].into(), pixel[1].into(), pixel[2].into()));
    passing.count() as f32 / picture.pixels().len() as f32
}
