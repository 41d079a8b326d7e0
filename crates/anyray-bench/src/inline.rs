//! Times an ordinary ray query shader that has been through the lowering pass.

use anyhow::Result;
use anyray_gpu::Gpu;

use crate::yardstick;

const WORKGROUP: u32 = 64;

pub fn run(gpu: &Gpu, args: &yardstick::Args) -> Result<()> {
    yardstick::run(gpu, args, |context, tlas, set| {
        let wgsl = format!("{}const WORKGROUP = {WORKGROUP}u;", include_str!("shaders/inline.wgsl"));
        let pipeline = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("inline"),
            layout: None,
            module: &context.create_shader_module(set.shader(&wgsl))?,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let bind_group = set.bind(context, &pipeline.get_bind_group_layout(0), tlas)?;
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
