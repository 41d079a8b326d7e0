//! Times an ordinary ray tracing pipeline that has been through the lowering pass.

use anyhow::Result;
use anyray::{RayTracingIntersectionDescriptor, RayTracingPipelineDescriptor, RayTracingStage};
use anyray_gpu::Gpu;

use crate::yardstick;

pub fn run(gpu: &Gpu, args: &yardstick::Args) -> Result<()> {
    yardstick::run(gpu, args, |context, tlas, set| {
        let module = &context.create_ray_tracing_module(set.shader(include_str!("shaders/pipeline.wgsl")))?;
        let stage = || RayTracingStage { module, entry_point: None, compilation_options: Default::default() };
        let pipeline = context.create_ray_tracing_pipeline(&RayTracingPipelineDescriptor {
            label: Some("pipeline"),
            layout: None,
            ray_generation: stage(),
            miss: stage(),
            intersections: &[RayTracingIntersectionDescriptor::Triangle { closest_hit: stage(), any_hit: None }],
            max_recursion_depth: 1,
            cache: None,
        })?;
        let bind_group = set.bind(context, &pipeline.get_bind_group_layout(0), tlas)?;
        Ok(Box::new(move |encoder| {
            let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind_group.current()?, &[]);
            Ok(pass.trace_rays(set.count, 1, 1)?)
        }))
    })
}
