//! `anyray-bench mip`: the time of a mip chain, beside that of a copy and of one pass a level.

mod cases;
mod per_level;

use std::{fmt::Display, time::Instant};

use anyhow::Result;
use anyray_gpu::{Gpu, Module, Plan, Shader, WORKGROUP_INDEX};
use anyray_mip::Batch;
use wgpu::CommandEncoder;

use self::{
    cases::{Case, STANDARD_CASES},
    per_level::{ComputeLevels, RenderLevels},
};
use crate::timer::Timer;

static COPY: Module = Module::new("copy", &[&WORKGROUP_INDEX], include_str!("shaders/copy.wgsl"));
const COPY_WORKGROUP_BYTES: u64 = 256 * 16;
/// Far more than any cache holds, so that the copy runs at the speed of memory.
const COPY_BYTES: u64 = 1 << 30;
/// Work that takes the host longer than this has too many passes to be repeated in one submission.
const SLOW_HOST_MS: f64 = 5.0;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The cases, each [COUNT*]WxH[xDEPTH|+LAYERS]:FORMAT[:OPTION]. FORMAT is rgba8, srgb-data (in Rgba8Unorm), srgb,
    /// r8, rgba16f, r32f or rgba32f; OPTION is weighted, normals, min or coverage
    #[arg(default_values = STANDARD_CASES)]
    cases: Vec<Case>,
    /// Leave out the methods of one pass a level
    #[arg(long)]
    no_peers: bool,
}

/// Something that records GPU work.
type Work<'a> = &'a dyn Fn(&mut CommandEncoder);

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let timer = Timer::new(gpu)?;
    let bytes_per_ms = copy_rate(gpu, &timer)?;
    let adapter = gpu.device().adapter_info().name;
    println!("{adapter}: a copy moves {:.0} GB/s, read plus written. Times are in µs.", bytes_per_ms / 1e6);
    println!("Timing nothing takes {:.1}.", gpu_time(&timer, &|_| ())? * 1e3);
    println!("Copying 2048x2048 sRGB texels from a buffer takes {:.1}.", copy_into_texture(gpu, &timer)? * 1e3);
    let heads = ["copy", "anyray", "/ copy", "host: new", "host: again", "compute", "host", "render", "host"];
    print_row("case", &heads[..if args.no_peers { 5 } else { heads.len() }]);
    for case in &args.cases {
        let textures = case.textures(gpu)?;
        let prepare = || {
            let mut batch = Batch::new(gpu);
            textures.iter().try_for_each(|texture| batch.add(texture, &case.options).map(drop)).map(|()| batch)
        };
        let batch = prepare()?;
        let [own, again] = times(gpu, &timer, &|encoder| batch.record(encoder))?;
        let new = host_time(gpu, &|encoder| prepare().expect("it was prepared before").record(encoder))?;
        let copy = case.chain_bytes() as f64 / bytes_per_ms;
        let mut milliseconds = vec![copy, own, new, again];
        if !args.no_peers {
            let (compute, render) = (ComputeLevels::new(gpu, case), RenderLevels::new(gpu, case));
            milliseconds.extend(times(gpu, &timer, &|encoder| compute.record(encoder, &textures))?);
            milliseconds.extend(times(gpu, &timer, &|encoder| render.record(encoder, &textures))?);
        }
        let mut cells: Vec<_> = milliseconds.iter().map(|time| format!("{:.1}", time * 1e3)).collect();
        cells.insert(2, format!("{:.2}", own / copy));
        print_row(&case.name, &cells);
    }
    Ok(())
}

fn print_row(name: &str, cells: &[impl Display]) {
    println!("{name:<28}{}", cells.iter().map(|cell| format!("{cell:>12}")).collect::<String>());
}

/// The milliseconds that the work takes on the GPU, and on the host.
fn times(gpu: &Gpu, timer: &Timer, work: Work<'_>) -> Result<[f64; 2]> {
    let host = host_time(gpu, work)?;
    if host < SLOW_HOST_MS {
        return Ok([gpu_time(timer, work)?, host]);
    }
    let once = || {
        timer.warm_up()?;
        pollster::block_on(gpu.time(|encoder| {
            work(encoder);
            Ok(())
        }))
    };
    Ok([median_of_three(once)?, host])
}

fn gpu_time(timer: &Timer, work: Work<'_>) -> Result<f64> {
    timer.median(|encoder| {
        work(encoder);
        Ok(())
    })
}

/// The bytes that a copy reads and writes in a millisecond.
fn copy_rate(gpu: &Gpu, timer: &Timer) -> Result<f64> {
    let workgroups = COPY_BYTES.min(gpu.max_binding_bytes()) / COPY_WORKGROUP_BYTES;
    let bytes = workgroups * COPY_WORKGROUP_BYTES;
    let (from, to) = (gpu.buffer("the copy", bytes)?, gpu.buffer("the copy", bytes)?);
    let mut plan = Plan::new(gpu);
    plan.dispatch(Shader::new(&COPY), [from.into(), to.into()], workgroups as u32);
    Ok(2.0 * bytes as f64 / gpu_time(timer, &|encoder| plan.record(encoder))?)
}

/// The milliseconds of the largest copy in a chain of 4096² texels that cannot be storage.
fn copy_into_texture(gpu: &Gpu, timer: &Timer) -> Result<f64> {
    let case: Case = "2048x2048:srgb".parse()?;
    let texture = case.texture(gpu, case.format);
    let buffer = gpu.buffer("the copy", case.chain_bytes())?;
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * texture.width()), ..Default::default() };
    let source = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
    gpu_time(timer, &|encoder| encoder.copy_buffer_to_texture(source, texture.as_image_copy(), texture.size()))
}

/// The median milliseconds that the CPU takes to record the work and finish its encoder.
fn host_time(gpu: &Gpu, work: Work<'_>) -> Result<f64> {
    median_of_three(|| {
        let start = Instant::now();
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        work(&mut encoder);
        let _commands = encoder.finish();
        Ok(start.elapsed().as_secs_f64() * 1e3)
    })
}

fn median_of_three(time: impl Fn() -> Result<f64>) -> Result<f64> {
    let mut times = [time()?, time()?, time()?];
    times.sort_by(f64::total_cmp);
    Ok(times[1])
}
