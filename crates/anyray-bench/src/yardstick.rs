//! The protocol that lets a script time ray tracing engines side by side: raw arrays in, hits and one JSON line out.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use anyray::{Blas, BlasBuildEntry, Context, ContextOptions, Hit, Ray, Tlas, TlasInstance};
use anyray_gpu::Gpu;
use pollster::block_on;
use wgpu::{AccelerationStructureFlags, AccelerationStructureUpdateMode, Buffer, CommandEncoder};

use crate::timer::Timer;

/// The files are raw little-endian arrays.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Which build to use
    build: Build,
    /// Three f32 for each vertex
    vertices: PathBuf,
    /// Three u32 for each triangle
    indices: PathBuf,
    /// A row-major 3x4 matrix of f32 for each instance
    transforms: PathBuf,
    /// Any number of `closest|any RAYS HITS`. A ray is eight f32: origin, t_min, direction, t_max. A hit is four: t, u, v
    /// and the bits of the triangle's index
    ray_sets: Vec<PathBuf>,
    /// Also print the time of each stage of the builds
    #[arg(long)]
    stages: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Build {
    Fast,
    Quality,
}

impl From<Build> for AccelerationStructureFlags {
    fn from(build: Build) -> Self {
        match build {
            Build::Fast => Self::PREFER_FAST_BUILD,
            Build::Quality => Self::PREFER_FAST_TRACE,
        }
    }
}

/// One set of rays on the GPU, and the buffer for their hits.
pub struct RaySet {
    pub any_hit: bool,
    pub count: u32,
    pub rays: Buffer,
    pub hits: Buffer,
}

/// Records the tracing of a ray set.
pub type Tracer<'a> = Box<dyn Fn(&mut CommandEncoder) -> Result<()> + 'a>;

fn read<T: bytemuck::Pod>(path: &Path) -> Result<Vec<T>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(
        bytes.len().is_multiple_of(size_of::<T>()),
        "{} is not whole {}-byte items",
        path.display(),
        size_of::<T>()
    );
    Ok(bytemuck::pod_collect_to_vec(&bytes))
}

/// A context on anyray's own path, with just enough heap bindings for structures that reserve `bytes`.
pub fn context_for(gpu: &Gpu, bytes: u64) -> Result<Context> {
    let heap_bindings = (bytes + (1 << 20)).div_ceil(gpu.max_binding_bytes().min(1 << 31)).try_into()?;
    Ok(Context::with_options(
        gpu,
        &ContextOptions { heap_bindings, path: Some(anyray::Path::Software), ..Default::default() },
    )?)
}

/// A mesh in GPU memory.
struct Mesh {
    size: wgpu::BlasTriangleGeometrySizeDescriptor,
    vertices: Buffer,
    indices: Buffer,
}

impl Mesh {
    fn load(gpu: &Gpu, args: &Args) -> Result<Self> {
        let (vertices, triangles) = (read::<[f32; 3]>(&args.vertices)?, read::<[u32; 3]>(&args.indices)?);
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: vertices.len().try_into()?,
            index_format: Some(wgpu::IndexFormat::Uint32),
            index_count: Some((3 * triangles.len()).try_into()?),
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        Ok(Self {
            size,
            vertices: gpu.upload("the vertices", &vertices)?,
            indices: gpu.upload("the indices", &triangles)?,
        })
    }

    /// A bottom level for it, in a context of its own that also has room for a top level.
    fn create(&self, gpu: &Gpu, flags: AccelerationStructureFlags, top_bytes: u64) -> Result<(Context, Blas)> {
        let descriptor =
            wgpu::CreateBlasDescriptor { label: None, flags, update_mode: AccelerationStructureUpdateMode::Build };
        let sizes = wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![self.size.clone()] };
        let context =
            context_for(gpu, context_for(gpu, 0)?.blas_sizes(&descriptor, &sizes)?.reserved_bytes + top_bytes)?;
        let blas = context.create_blas(&descriptor, sizes)?;
        Ok((context, blas))
    }

    fn entry<'a>(&'a self, blas: &'a Blas) -> BlasBuildEntry<'a> {
        let geometry = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
            size: &self.size,
            vertex_buffer: &self.vertices,
            first_vertex: 0,
            vertex_stride: 12,
            index_buffer: Some(&self.indices),
            first_index: Some(0),
            transform_buffer: None,
            transform_buffer_offset: None,
        }]);
        BlasBuildEntry { blas, geometry }
    }

    fn build(&self, context: &Context, encoder: &mut CommandEncoder, blas: &Blas) -> Result<()> {
        Ok(context.build_acceleration_structures(encoder, [&self.entry(blas)], [])?)
    }
}

/// Builds the scene, then times the tracer that `prepare` makes for each ray set.
pub fn run(
    gpu: &Gpu,
    args: &Args,
    prepare: impl for<'a> Fn(&'a Context, &'a Tlas, &'a RaySet) -> Result<Tracer<'a>>,
) -> Result<()> {
    let (sets, []) = args.ray_sets.as_chunks::<3>() else { bail!("a ray set is `closest|any RAYS HITS`") };
    let mesh = Mesh::load(gpu, args)?;
    let transforms = read::<[f32; 12]>(&args.transforms)?;
    let load = |[mode, rays, _]: &[PathBuf; 3]| {
        ensure!(mode == "any" || mode == "closest", "`{}` is neither `closest` nor `any`", mode.display());
        let rays = read::<Ray>(rays)?;
        let hits = gpu.buffer("the hits", (rays.len() * size_of::<Hit>()) as u64)?;
        Ok(RaySet { any_hit: mode == "any", count: rays.len().try_into()?, rays: gpu.upload("the rays", &rays)?, hits })
    };
    let loaded = sets.iter().map(load).collect::<Result<Vec<_>>>()?;
    let (flags, update_mode) = (args.build.into(), AccelerationStructureUpdateMode::Build);
    let max_instances = transforms.len().try_into()?;
    let top = wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode };
    let (context, blas) = mesh.create(gpu, flags, context_for(gpu, 0)?.tlas_sizes(&top)?.reserved_bytes)?;
    let (context, tlas) = (&context, context.create_tlas(&top)?);
    let (refits, updatable) = mesh.create(gpu, flags | AccelerationStructureFlags::ALLOW_UPDATE, 0)?;
    let place = |&transform| TlasInstance::from_blas_transformed(&blas, transform).to_raw();
    let instances = gpu.upload("the instances", &transforms.iter().map(place).collect::<Result<Vec<_>, _>>()?)?;

    let build_blas = |encoder: &mut CommandEncoder| mesh.build(context, encoder, &blas);
    let build_tlas = |encoder: &mut CommandEncoder| {
        anyhow::Ok(context.build_tlas_from_buffer(encoder, &tlas, instances.slice(..), max_instances)?)
    };
    let timer = Timer::new(gpu)?;
    let blas_ms = timer.median(build_blas)?;
    let scratch_bytes = gpu.scratch_bytes();
    let tlas_ms = timer.median(build_tlas)?;
    let bytes = block_on(context.blas_summary(&blas))?.bytes;
    gpu.submit(|encoder| mesh.build(&refits, encoder, &updatable))?;
    let refit = |encoder: &mut CommandEncoder| {
        anyhow::Ok(refits.refit_acceleration_structures(encoder, [&mesh.entry(&updatable)], [])?)
    };
    let refit_ms = timer.median(refit)?;
    if args.stages {
        print_stages(gpu, build_blas)?;
        print_stages(gpu, refit)?;
        print_stages(gpu, build_tlas)?;
    }
    let trace_ms = loaded.iter().map(|set| timer.median(prepare(context, &tlas, set)?)).collect::<Result<Vec<_>>>()?;
    let adapter = gpu.device().adapter_info().name;
    let report = serde_json::json!({
        "adapter": adapter, "blas_ms": blas_ms, "refit_ms": refit_ms, "tlas_ms": tlas_ms, "bytes": bytes,
        "scratch_bytes": scratch_bytes, "trace_ms": trace_ms,
    });
    for ([_, _, path], set) in sets.iter().zip(&loaded) {
        let hits = block_on(gpu.read::<u8>(&set.hits, ..u64::from(set.count) * size_of::<Hit>() as u64))?;
        std::fs::write(path, hits).with_context(|| format!("cannot write {}", path.display()))?;
    }
    println!("{report}");
    Ok(())
}

pub fn print_stages(gpu: &Gpu, work: impl FnOnce(&mut CommandEncoder) -> Result<()>) -> Result<()> {
    let stages = block_on(gpu.profile(work))?;
    let stages: Vec<_> = stages.iter().map(|stage| format!("{} {:.0}", stage.name, stage.milliseconds * 1e3)).collect();
    eprintln!("µs: {}", stages.join(", "));
    Ok(())
}
