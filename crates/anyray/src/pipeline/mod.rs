//! Ray tracing pipelines: wgpu's own, or one compute shader that runs all the stages.

mod lowered;
mod pass;

use std::sync::Arc;

use anyray_lower::pipeline::Stage;
pub use pass::RayTracingPass;
use wgpu::{BindGroupLayout, ShaderModuleDescriptor, ShaderSource};

use self::lowered::Lowered;
use crate::{Context, Error};

/// Twice the 31 that GPUs offer. Each level costs every invocation a frame of private memory.
const MAX_RECURSION_DEPTH: u32 = 64;

/// A shader with stages of a ray tracing pipeline.
#[derive(Clone, Debug)]
pub struct RayTracingModule(Source);

#[derive(Clone, Debug)]
enum Source {
    Native(wgpu::ShaderModule),
    Wgsl(Arc<str>),
}

/// One stage of a [`RayTracingPipelineDescriptor`].
#[derive(Clone, Debug)]
pub struct RayTracingStage<'a> {
    /// From [`Context::create_ray_tracing_module`].
    pub module: &'a RayTracingModule,
    /// Its name, which may be left out if the module has only one entry point of the kind.
    pub entry_point: Option<&'a str>,
    /// The values of the module's overrides, for this stage.
    pub compilation_options: wgpu::PipelineCompilationOptions<'a>,
}

/// The stages for the instances that have one intersection index.
#[derive(Clone, Debug)]
pub enum RayTracingIntersectionDescriptor<'a> {
    /// For instances of triangles.
    Triangle {
        /// Runs for a ray's closest hit.
        closest_hit: RayTracingStage<'a>,
        /// Runs for each triangle that is not opaque, as it is hit.
        any_hit: Option<RayTracingStage<'a>>,
    },
}

/// The stages and layout of a [`RayTracingPipeline`].
#[derive(Clone, Debug)]
pub struct RayTracingPipelineDescriptor<'a> {
    /// Its name in debuggers and error messages.
    pub label: wgpu::Label<'a>,
    /// The layouts from [`Context::create_bind_group_layout`], or none to derive them from the stages. This is a
    /// descriptor because a lowered pipeline adds a bind group of its own after them.
    pub layout: Option<&'a wgpu::PipelineLayoutDescriptor<'a>>,
    /// Runs once for each invocation.
    pub ray_generation: RayTracingStage<'a>,
    /// Runs for a ray that hits nothing.
    pub miss: RayTracingStage<'a>,
    /// The hit group for each [`TlasInstance::intersection_index`](crate::TlasInstance::intersection_index).
    pub intersections: &'a [RayTracingIntersectionDescriptor<'a>],
    /// The most calls of `traceRay` that may be in progress at once.
    pub max_recursion_depth: u32,
    /// A cache of compiled shaders.
    pub cache: Option<&'a wgpu::PipelineCache>,
}

/// Stages that a [`RayTracingPass`] runs. Clones are the same pipeline.
#[derive(Clone, Debug)]
pub struct RayTracingPipeline(Compiled);

#[derive(Clone, Debug)]
enum Compiled {
    Native(wgpu::RayTracingPipeline),
    Lowered(Arc<Lowered>),
}

impl RayTracingStage<'_> {
    fn native(&self) -> Result<wgpu::RayTracingStage<'_>, Error> {
        let Source::Native(module) = &self.module.0 else { return Err(OTHER_PATH) };
        let compilation_options = self.compilation_options.clone();
        Ok(wgpu::RayTracingStage { module, entry_point: self.entry_point, compilation_options })
    }

    fn wgsl(&self) -> Result<Stage<'_>, Error> {
        let Source::Wgsl(wgsl) = &self.module.0 else { return Err(OTHER_PATH) };
        Ok(Stage { wgsl, entry_point: self.entry_point, constants: self.compilation_options.constants })
    }
}

const OTHER_PATH: Error = Error::Mismatch("the module or pipeline was made by a context on another path");

impl RayTracingPipelineDescriptor<'_> {
    /// The closest-hit and any-hit stage of each hit group, converted.
    fn hit_stages<'s, T>(
        &'s self,
        convert: impl Fn(&'s RayTracingStage<'s>) -> Result<T, Error>,
    ) -> impl Iterator<Item = Result<(T, Option<T>), Error>> {
        self.intersections.iter().map(move |RayTracingIntersectionDescriptor::Triangle { closest_hit, any_hit }| {
            Ok((convert(closest_hit)?, any_hit.as_ref().map(&convert).transpose()?))
        })
    }
}

impl Context {
    /// Creates a module from WGSL with `enable wgpu_ray_tracing_pipeline`. Where pipelines are lowered, its errors are
    /// reported by [`Self::create_ray_tracing_pipeline`].
    pub fn create_ray_tracing_module(&self, descriptor: ShaderModuleDescriptor<'_>) -> Result<RayTracingModule, Error> {
        Ok(RayTracingModule(match descriptor.source {
            _ if self.has_native_pipelines() => Source::Native(self.compile(descriptor)?),
            ShaderSource::Wgsl(wgsl) => Source::Wgsl(wgsl.into()),
            _ => return Err(Error::Mismatch("only WGSL can be lowered")),
        }))
    }

    /// Creates a pipeline, as wgpu's call of this name does.
    pub fn create_ray_tracing_pipeline(
        &self,
        descriptor: &RayTracingPipelineDescriptor<'_>,
    ) -> Result<RayTracingPipeline, Error> {
        let is_native = self.has_native_pipelines();
        let limit = if is_native { self.gpu.device().limits().max_ray_recursion_depth } else { MAX_RECURSION_DEPTH };
        Error::check_limit("max_recursion_depth", descriptor.max_recursion_depth, limit)?;
        Ok(RayTracingPipeline(match is_native {
            true => Compiled::Native(self.pass_on(descriptor)?),
            false => Compiled::Lowered(Arc::new(Lowered::new(self, descriptor)?)),
        }))
    }

    fn pass_on(&self, descriptor: &RayTracingPipelineDescriptor<'_>) -> Result<wgpu::RayTracingPipeline, Error> {
        let device = self.gpu.device();
        let group = |(closest_hit, any_hit)| wgpu::RayTracingIntersectionDescriptor::Triangle { closest_hit, any_hit };
        let groups = descriptor.hit_stages(RayTracingStage::native).map(|stages| stages.map(group));
        Ok(device.create_ray_tracing_pipeline(&wgpu::RayTracingPipelineDescriptor {
            label: descriptor.label,
            layout: descriptor.layout.map(|layout| device.create_pipeline_layout(layout)).as_ref(),
            ray_generation: descriptor.ray_generation.native()?,
            miss: descriptor.miss.native()?,
            intersections: &groups.collect::<Result<Vec<_>, _>>()?,
            max_recursion_depth: descriptor.max_recursion_depth,
            cache: descriptor.cache,
        }))
    }
}

impl RayTracingPipeline {
    /// The layout of one of its bind groups, for [`Context::create_bind_group`].
    pub fn get_bind_group_layout(&self, index: u32) -> BindGroupLayout {
        match &self.0 {
            Compiled::Native(pipeline) => pipeline.get_bind_group_layout(index),
            Compiled::Lowered(lowered) => lowered.pipeline.get_bind_group_layout(index),
        }
    }

    /// Waits for all submitted work, then reports whether a lowered pipeline has gone past its recursion depth or its
    /// hit groups since the last check. wgpu's own pipelines cannot tell, so for them this does nothing.
    pub async fn check(&self) -> Result<(), Error> {
        match &self.0 {
            Compiled::Native(_) => Ok(()),
            Compiled::Lowered(lowered) => lowered.check().await,
        }
    }
}
