//! Ray tracing pipelines, lowered and native.

mod built_ins;
mod launches;
mod recursion;

use anyray::{
    Context, Error, RayTracingIntersectionDescriptor, RayTracingModule, RayTracingPipeline,
    RayTracingPipelineDescriptor, RayTracingStage, Tlas,
};
use bytemuck::Pod;

use crate::{
    harness::{bind, exchange},
    rays::Ray,
};

/// `wgsl` with the declarations that all of these tests' shaders share.
fn module(context: &Context, wgsl: &str) -> RayTracingModule {
    let parts = ["enable wgpu_ray_tracing_pipeline, primitive_index;", wgsl, include_str!("../shaders/world.wgsl")];
    let source = wgpu::ShaderSource::Wgsl(parts.concat().into());
    context.create_ray_tracing_module(wgpu::ShaderModuleDescriptor { label: None, source }).unwrap()
}

fn stage<'a>(module: &'a RayTracingModule, entry_point: &'a str) -> RayTracingStage<'a> {
    let entry_point = Some(entry_point).filter(|name| !name.is_empty());
    RayTracingStage { module, entry_point, compilation_options: Default::default() }
}

/// A pipeline of `module`'s only ray generation and miss stages, with no hit groups.
fn descriptor(module: &RayTracingModule, max_recursion_depth: u32) -> RayTracingPipelineDescriptor<'_> {
    let (ray_generation, miss) = (stage(module, ""), stage(module, ""));
    let intersections = &[];
    RayTracingPipelineDescriptor {
        label: None,
        layout: None,
        ray_generation,
        miss,
        intersections,
        max_recursion_depth,
        cache: None,
    }
}

/// A pipeline of one shader. Each hit group is the name of a closest-hit stage, and perhaps of an any-hit stage.
fn create(context: &Context, wgsl: &str, groups: &[&[&str]], depth: u32) -> Result<RayTracingPipeline, Error> {
    let module = &module(context, wgsl);
    let groups = groups.iter().map(|names| RayTracingIntersectionDescriptor::Triangle {
        closest_hit: stage(module, names[0]),
        any_hit: names.get(1).map(|name| stage(module, name)),
    });
    let intersections = &groups.collect::<Vec<_>>();
    context.create_ray_tracing_pipeline(&RayTracingPipelineDescriptor { intersections, ..descriptor(module, depth) })
}

/// Launches a pipeline that has its rays and a `T` for each in group 0, and its structures in group 1.
fn launch<T: Pod>(
    context: &Context,
    pipeline: &RayTracingPipeline,
    [x, y, z]: [u32; 3],
    rays: &[Ray],
    tlases: &[Tlas],
) -> Vec<T> {
    exchange(context, rays, |encoder, buffers| {
        let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default());
        pass.set_pipeline(pipeline);
        let structures: Vec<_> = tlases.iter().map(Tlas::as_binding).collect();
        for (index, resources) in (0..).zip([&buffers[..], &structures]).filter(|(_, resources)| !resources.is_empty())
        {
            let group = bind(context, &pipeline.get_bind_group_layout(index), resources);
            pass.set_bind_group(index, &group.current().unwrap(), &[]);
        }
        pass.trace_rays(x, y, z).unwrap();
    })
}
