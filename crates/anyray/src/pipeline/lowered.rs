//! A pipeline as one compute shader, with the bind group that it adds.

use std::sync::{Mutex, OnceLock, PoisonError};

use anyray_gpu::Gpu;
use anyray_lower::pipeline::{Faults, HitGroup, Launch, Pipeline};
use wgpu::{BindGroup, Buffer, BufferBindingType, BufferUsages, ComputePipeline};

use super::{RayTracingPipelineDescriptor, RayTracingStage};
use crate::{Context, Error, Path, shader_module::library};

#[derive(Debug)]
pub struct Lowered {
    gpu: Gpu,
    pub pipeline: ComputePipeline,
    pub launch_group: u32,
    faults: Buffer,
    /// The bind group of the last launch, so that a steady frame makes none.
    last_launch: Mutex<Option<(Launch, BindGroup)>>,
    planner: OnceLock<Planner>,
    max_recursion_depth: u32,
    hit_groups: usize,
}

/// Turns the size of an indirect launch into a [`Launch`] on the GPU.
#[derive(Debug)]
pub struct Planner {
    pub pipeline: ComputePipeline,
    pub plan: Buffer,
    /// The lowered pipeline's own group, with the plan as its launch.
    pub launch_group: BindGroup,
}

impl Lowered {
    pub fn new(context: &Context, descriptor: &RayTracingPipelineDescriptor<'_>) -> Result<Self, Error> {
        let &RayTracingPipelineDescriptor { label, layout, max_recursion_depth, cache, .. } = descriptor;
        let (gpu, device) = (&context.gpu, context.gpu.device());
        let group = |(closest_hit, any_hit)| HitGroup { closest_hit, any_hit };
        let groups = descriptor.hit_stages(RayTracingStage::wgsl).map(|stages| stages.map(group));
        let stages = Pipeline {
            ray_generation: descriptor.ray_generation.wgsl()?,
            miss: descriptor.miss.wgsl()?,
            hit_groups: &groups.collect::<Result<Vec<_>, _>>()?,
            max_recursion_depth,
            launch_group: layout.map(|layout| layout.bind_group_layouts.len() as u32),
        };
        let library: &dyn Fn(u32) -> String = &library(gpu.tiers(), context.heap.layout);
        let shader = stages.lower((context.path == Path::Software).then_some(library))?;
        let own_groups = device.limits().max_bind_groups.saturating_sub(1);
        Error::check_limit("the number of bind groups of a lowered pipeline", shader.launch_group, own_groups)?;

        let constants: Vec<_> = shader.constants.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: layout.map(|layout| with_launch_group(device, layout)).as_ref(),
            module: &context.compile(wgsl(label, &shader.wgsl))?,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() },
            cache,
        });
        Ok(Self {
            gpu: gpu.clone(),
            pipeline,
            launch_group: shader.launch_group,
            faults: gpu.buffer("a pipeline's faults", 4)?,
            last_launch: Mutex::default(),
            planner: OnceLock::new(),
            max_recursion_depth,
            hit_groups: descriptor.intersections.len(),
        })
    }

    fn bind(&self, pipeline: &ComputePipeline, group: u32, buffers: &[&Buffer]) -> BindGroup {
        let resources = (0..).zip(buffers.iter().map(|buffer| buffer.as_entire_binding()));
        let entries =
            &resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect::<Vec<_>>();
        let layout = &pipeline.get_bind_group_layout(group);
        self.gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: Some("launch"), layout, entries })
    }

    pub fn bind_launch(&self, launch: Launch) -> BindGroup {
        let mut last = self.last_launch.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|(last, _)| *last != launch);
        let bind =
            || self.bind(&self.pipeline, self.launch_group, &[&self.gpu.constant(&launch.uniform), &self.faults]);
        last.get_or_insert_with(|| (launch, bind())).1.clone()
    }

    /// The planner, and its bind group for the size that starts at this word of `sizes`.
    pub fn planner(&self, sizes: &Buffer, first_word: u32) -> (&Planner, BindGroup) {
        let planner = self.planner.get_or_init(|| {
            let (device, label) = (self.gpu.device(), Some("indirect launch"));
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &device.create_shader_module(wgsl(label, &Launch::planner())),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            let (size, usage) =
                (Launch::PLAN_BYTES, BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::INDIRECT);
            let plan = device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false });
            Planner {
                launch_group: self.bind(&self.pipeline, self.launch_group, &[&plan, &self.faults]),
                pipeline,
                plan,
            }
        });
        (planner, self.bind(&planner.pipeline, 0, &[sizes, &self.gpu.constant(&first_word), &planner.plan]))
    }

    pub async fn check(&self) -> Result<(), Error> {
        let faults = Faults(self.gpu.read(&self.faults, ..).await?[0]);
        if faults == Faults(0) {
            return Ok(());
        }
        self.gpu.submit(|encoder| encoder.clear_buffer(&self.faults, 0, None));
        Err(match faults.has(Faults::TOO_DEEP) {
            true => Error::RecursionTooDeep(self.max_recursion_depth),
            false => Error::NoHitGroup(self.hit_groups),
        })
    }
}

fn wgsl<'a>(label: wgpu::Label<'a>, text: &'a str) -> wgpu::ShaderModuleDescriptor<'a> {
    wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(text.into()) }
}

fn with_launch_group(device: &wgpu::Device, layout: &wgpu::PipelineLayoutDescriptor<'_>) -> wgpu::PipelineLayout {
    let entry = |binding, ty| {
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
    };
    let entries = &[entry(0, BufferBindingType::Uniform), entry(1, BufferBindingType::Storage { read_only: false })];
    let launch = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
    let bind_group_layouts = &[layout.bind_group_layouts, &[Some(&launch)]].concat();
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..*layout })
}
