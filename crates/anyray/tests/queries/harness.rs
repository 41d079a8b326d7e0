//! A context on each path, and running a shader on one.

use std::sync::LazyLock;

use anyray::{
    BindGroup, BindGroupDescriptor, BindGroupEntry, BindingResource, Context, ContextOptions, Gpu, Options, Path,
    Requirements, Tlas,
};
use anyray_gpu::testing::every_tier;
use bytemuck::Pod;
use pollster::block_on;
use wgpu::Features;

use crate::rays::Ray;

/// A device for the hardware path, lacking the features in `without`.
pub fn native_gpu(without: Features) -> Gpu {
    let adapter = block_on(Options::from_env().unwrap().choose_adapter()).unwrap();
    let Requirements { features, limits } = Requirements::for_path(&adapter, Path::Hardware);
    let descriptor = wgpu::DeviceDescriptor {
        required_features: features - without,
        required_limits: limits,
        // SAFETY: the tests use these features as wgpu documents them.
        #[expect(unsafe_code)]
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        ..Default::default()
    };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).expect("the adapter has its own ray tracing");
    Gpu::baseline(&device, &queue)
}

pub fn forced(gpu: &Gpu, path: Path) -> Context {
    let context = Context::with_options(gpu, &ContextOptions { path: Some(path), ..Default::default() }).unwrap();
    assert_eq!(context.path(), path);
    context
}

/// A new context on the adapter's own ray tracing.
pub fn native() -> Context {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| native_gpu(Features::empty()));
    forced(&GPU, Path::Hardware)
}

/// A new context on a device that would refuse any shader or structure that took the other path.
pub fn lowered_on(gpu: &Gpu) -> Context {
    let ray_features = Features::EXPERIMENTAL_RAY_QUERY | Features::EXPERIMENTAL_RAY_TRACING_PIPELINES;
    assert!(!gpu.device().features().intersects(ray_features));
    forced(gpu, Path::Software)
}

/// [`lowered_on`] plain WebGPU, under its default limits.
pub fn lowered() -> Context {
    lowered_on(&every_tier()[0])
}

/// What `work` gives natively, and then lowered.
pub fn on_both<T>(work: impl Fn(&Context) -> T) -> (T, T) {
    (work(&native()), work(&lowered()))
}

/// `wgsl` after the declarations that all of these tests' query shaders share.
pub fn module(context: &Context, wgsl: &str) -> wgpu::ShaderModule {
    let parts = [include_str!("shaders/queries.wgsl"), include_str!("shaders/world.wgsl"), wgsl];
    let source = wgpu::ShaderSource::Wgsl(parts.concat().into());
    context.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }).unwrap()
}

/// A bind group with the resources at bindings 0, 1 and so on.
pub fn bind(context: &Context, layout: &wgpu::BindGroupLayout, resources: &[BindingResource]) -> BindGroup {
    let entry = |(binding, resource)| BindGroupEntry { binding, resource };
    let entries = &(0..).zip(resources.iter().cloned()).map(entry).collect::<Vec<_>>();
    context.create_bind_group(&BindGroupDescriptor { label: None, layout, entries }).unwrap()
}

/// Uploads the rays, submits what `record` records with them and a buffer for a `T` each, and reads that back.
pub fn exchange<T: Pod>(
    context: &Context,
    rays: &[Ray],
    record: impl FnOnce(&mut wgpu::CommandEncoder, [BindingResource; 2]),
) -> Vec<T> {
    let gpu = context.gpu();
    let results = gpu.buffer("results", (rays.len() * size_of::<T>()) as u64).unwrap();
    let rays = gpu.upload("rays", rays).unwrap();
    gpu.submit(|encoder| record(encoder, [&rays, &results].map(|buffer| buffer.as_entire_binding().into())));
    block_on(gpu.read(&results, ..)).unwrap()
}

/// A compute shader that has its rays and results in group 0, and its structures in the groups after that.
pub struct Program {
    context: Context,
    pipeline: wgpu::ComputePipeline,
}

impl Program {
    pub fn new(context: &Context, wgsl: &str) -> Self {
        Self::with(context, wgsl, None, &[])
    }

    pub fn with(
        context: &Context,
        wgsl: &str,
        layout: Option<&wgpu::PipelineLayout>,
        constants: &[(&str, f64)],
    ) -> Self {
        let pipeline = context.gpu().device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout,
            module: &module(context, wgsl),
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        });
        Self { context: context.clone(), pipeline }
    }

    /// The same pipeline for another context like its own.
    pub fn in_context(&self, context: &Context) -> Self {
        Self { context: context.clone(), pipeline: self.pipeline.clone() }
    }

    pub fn bind(&self, group: u32, resources: &[BindingResource]) -> BindGroup {
        bind(&self.context, &self.pipeline.get_bind_group_layout(group), resources)
    }

    /// Runs it with `structures[0]` in group 1, and so on.
    pub fn run<T: Pod>(&self, rays: &[Ray], structures: &[&[&Tlas]]) -> Vec<T> {
        let bind = |(group, tlases): (_, &&[&Tlas])| {
            self.bind(group, &tlases.iter().map(|tlas| tlas.as_binding()).collect::<Vec<_>>())
        };
        self.run_bound(rays, &(1..).zip(structures).map(bind).collect::<Vec<_>>())
    }

    pub fn run_bound<T: Pod>(&self, rays: &[Ray], groups: &[BindGroup]) -> Vec<T> {
        exchange(&self.context, rays, |encoder, buffers| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            for (index, group) in (0..).zip([self.bind(0, &buffers)].iter().chain(groups)) {
                pass.set_bind_group(index, &group.current().unwrap(), &[]);
            }
            pass.dispatch_workgroups((rays.len() as u32).div_ceil(32), 1, 1);
        })
    }
}

/// Both paths round in f32, and an oblique hit magnifies that by up to the 20 that `World::is_clear` allows. Whole
/// numbers below 1,000 must be equal to pass.
const TOLERANCE: f32 = 2e-4;

pub fn are_close(native: &[f32], lowered: &[f32]) -> bool {
    native.len() == lowered.len()
        && native.iter().zip(lowered).all(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(1.0))
}

/// What `brief` in the shaders keeps of a hit: kind, t, instance and primitive.
pub type Brief = [f32; 4];

#[track_caller]
pub fn assert_agree<const N: usize>(rays: &[Ray], native: &[[Brief; N]], lowered: &[[Brief; N]]) {
    assert_eq!((native.len(), lowered.len()), (rays.len(), rays.len()));
    for ((ray, native), lowered) in rays.iter().zip(native).zip(lowered) {
        for (index, (native, lowered)) in native.iter().zip(lowered).enumerate() {
            assert!(are_close(native, lowered), "brief {index} is {lowered:?}, not {native:?}, for {ray:?}");
        }
    }
}

/// Guards against agreeing on nothing: each of the briefs must be a hit for some rays and a miss for others.
#[track_caller]
pub fn assert_varied<const N: usize>(results: &[[Brief; N]]) {
    for index in 0..N {
        let hits = results.iter().filter(|briefs| briefs[index][0] != 0.0).count();
        assert!(hits > results.len() / 50 && hits < results.len(), "brief {index} has {hits} hits");
    }
}
