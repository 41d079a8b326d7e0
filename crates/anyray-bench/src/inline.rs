//! Times an ordinary ray query shader that has been through the lowering pass.

use anyhow::Result;
use anyray::{BindGroupDescriptor, BindGroupEntry};
use anyray_gpu::Gpu;

use crate::yardstick;

const WORKGROUP: u32 = 64;

pub fn run(gpu: &Gpu, args: &yardstick::Args) -> Result<()> {
    yardstick::run(gpu, args, |context, tlas, set| {
        let flags = if set.any_hit { "RAY_FLAG_TERMINATE_ON_FIRST_HIT" } else { "RAY_FLAG_NONE" };
        let wgsl = format!(
            "{}const FLAGS = RAY_FLAG_FORCE_OPAQUE | {flags}; const WORKGROUP = {WORKGROUP}u;",
            include_str!("shaders/inline.wgsl")
        );
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        let pipeline = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("inline"),
            layout: None,
            module: &context.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("inline"), source })?,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let bind_group = context.create_bind_group(&BindGroupDescriptor {
            label: Some("inline"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                BindGroupEntry { binding: 0, resource: tlas.as_binding() },
                BindGroupEntry { binding: 1, resource: set.rays.as_entire_binding().into() },
                BindGroupEntry { binding: 2, resource: set.hits.as_entire_binding().into() },
            ],
        })?;
        let workgroups = set.count.div_ceil(WORKGROUP);
        let rows = workgroups.div_ceil(gpu.device().limits().max_compute_workgroups_per_dimension);
        Ok(Box::new(move |encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind_group.current()?, &[]);
            pass.dispatch_workgroups(workgroups.div_ceil(rows.max(1)), rows, 1);
            Ok(())
        }))
    })
}
