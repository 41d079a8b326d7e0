//! `anyray-bench build`: how the builder scales with the triangles, their order, and the number of meshes.

use std::time::Instant;

use anyhow::{Result, ensure};
use anyray::BlasBuildEntry;
use anyray_gpu::Gpu;
use pollster::block_on;
use wgpu::{AccelerationStructureFlags as Flags, CommandEncoder};

use crate::{
    timer::Timer,
    yardstick::{Build, context_for, print_stages},
};

const WALL_RUNS: usize = 15;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The cases, each [MESHES*]TRIANGLES[:shuffled]. The meshes of a case share two buffers and one call
    #[arg(default_values = ["1000000", "2000000", "10000*200", "2000000:shuffled", "4000000", "8000000", "16000000", "30000000"])]
    cases: Vec<Case>,
    /// Which build to use
    #[arg(long, default_value = "fast")]
    build: Build,
    /// Also print the time of each stage
    #[arg(long)]
    stages: bool,
}

#[derive(Clone, Copy, Debug)]
struct Case {
    meshes: u32,
    triangles: u32,
    is_shuffled: bool,
}

impl std::str::FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let counts = text.strip_suffix(":shuffled");
        let (meshes, triangles) = counts.unwrap_or(text).split_once('*').unwrap_or(("1", counts.unwrap_or(text)));
        let case = Self { meshes: meshes.parse()?, triangles: triangles.parse()?, is_shuffled: counts.is_some() };
        let corners = case.meshes.checked_mul(case.triangles).and_then(|triangles| triangles.checked_mul(3));
        ensure!(corners.is_some_and(|corners| corners > 0), "a case has from 1 to {} triangles", u32::MAX / 3);
        Ok(case)
    }
}

impl Case {
    /// A square of rolling ground for each mesh: the vertices of them all, and the triangles of them all.
    fn generate(self) -> (Vec<[f32; 3]>, Vec<[u32; 3]>) {
        let side = (f64::from(self.triangles) / 2.0).sqrt().ceil() as u32;
        let mut random = fastrand::Rng::with_seed(1);
        let vertex = |index: u32| {
            let [x, z] = [index % (side + 1), index / (side + 1) % (side + 1)].map(|at| at as f32 + random.f32() / 2.0);
            [x, 0.1 * side as f32 * (x * 9.0 / side as f32).sin() * (z * 7.0 / side as f32).cos(), z]
        };
        let vertices = (0..self.meshes * (side + 1).pow(2)).map(vertex).collect();
        let triangle = |index: u32| {
            let corner = index / 2 + index / 2 / side;
            [[0, side + 1, 1], [1, side + 1, side + 2]][index as usize % 2].map(|offset| corner + offset)
        };
        let mut triangles: Vec<_> = (0..self.triangles).map(triangle).collect();
        if self.is_shuffled {
            random.shuffle(&mut triangles);
        }
        (vertices, triangles.repeat(self.meshes as usize))
    }
}

pub fn run(gpu: &Gpu, args: &Args) -> Result<()> {
    let timer = Timer::new(gpu)?;
    println!("{}. Wall time runs from the call to the end of the GPU's work.", gpu.device().adapter_info().name);
    println!(
        "meshes  triangles  shuffled   GPU ms  host ms  wall ms  ns/triangle  bytes/triangle: used  reserved  scratch"
    );
    args.cases.iter().try_for_each(|&case| time_case(gpu, &timer, args, case))
}

fn time_case(gpu: &Gpu, timer: &Timer, args: &Args, case: Case) -> Result<()> {
    let (vertices, triangles) = case.generate();
    let size = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: vertices.len() as u32 / case.meshes,
        index_format: Some(wgpu::IndexFormat::Uint32),
        index_count: Some(3 * case.triangles),
        flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
    };
    let (vertex_buffer, index_buffer) =
        (&gpu.upload("the vertices", &vertices)?, &gpu.upload("the indices", &triangles)?);
    let flags: Flags = args.build.into();
    let descriptor =
        wgpu::CreateBlasDescriptor { label: None, flags, update_mode: wgpu::AccelerationStructureUpdateMode::Build };
    let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![size.clone()] };
    let reserved = context_for(gpu, 0)?.blas_sizes(&descriptor, &sizes)?.reserved_bytes * u64::from(case.meshes);
    let context = context_for(gpu, reserved)?;
    let blases =
        (0..case.meshes).map(|_| context.create_blas(&descriptor, sizes.clone())).collect::<Result<Vec<_>, _>>()?;
    let entry = |(mesh, blas)| {
        let geometry = wgpu::BlasTriangleGeometry {
            size: &size,
            vertex_buffer,
            first_vertex: mesh * size.vertex_count,
            vertex_stride: 12,
            index_buffer: Some(index_buffer),
            first_index: Some(mesh * 3 * case.triangles),
            transform_buffer: None,
            transform_buffer_offset: None,
        };
        BlasBuildEntry { blas, geometry: wgpu::BlasGeometries::TriangleGeometries(vec![geometry]) }
    };
    let entries: Vec<_> = (0..).zip(&blases).map(entry).collect();
    let build =
        |encoder: &mut CommandEncoder| anyhow::Ok(context.build_acceleration_structures(encoder, &entries, [])?);

    gpu.release_scratch();
    let gpu_ms = timer.median(build)?;
    let (mut host_ms, mut wall_ms) = (Vec::new(), Vec::new());
    for _ in 0..WALL_RUNS {
        let start = Instant::now();
        gpu.submit(build)?;
        host_ms.push(start.elapsed().as_secs_f64() * 1e3);
        block_on(gpu.finish())?;
        wall_ms.push(start.elapsed().as_secs_f64() * 1e3);
    }
    let [host_ms, wall_ms] =
        [host_ms, wall_ms].map(|mut times| *times.select_nth_unstable_by(WALL_RUNS / 2, f64::total_cmp).1);
    let summary = block_on(context.blas_summary(&blases[0]))?;
    ensure!((summary.primitives, summary.dropped) == (case.triangles, 0), "the build lost triangles: {summary:?}");
    let each = |amount: f64| amount / triangles.len() as f64;
    println!(
        "{:6} {:10} {:>9} {gpu_ms:8.3} {host_ms:8.3} {wall_ms:8.3} {:12.3} {:21.1} {:9.1} {:8.1}",
        case.meshes,
        case.triangles,
        case.is_shuffled,
        each(gpu_ms * 1e6),
        summary.bytes as f64 / f64::from(case.triangles),
        each(reserved as f64),
        each(gpu.scratch_bytes() as f64),
    );
    if args.stages {
        print_stages(gpu, build)?;
    }
    Ok(())
}
