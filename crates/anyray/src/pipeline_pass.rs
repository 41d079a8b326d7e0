//! Passes that run ray tracing pipelines.

use std::collections::BTreeMap;

use anyray_lower::pipeline::Launch;
use wgpu::DynamicOffset;

use crate::{
    Context, Error, RayTracingPipeline,
    pipeline::{Compiled, OTHER_PATH},
};

/// Records launches of ray tracing pipelines, as wgpu's type of this name does. It ends when it is dropped.
#[derive(Debug)]
pub struct RayTracingPass<'encoder> {
    pass: Pass<'encoder>,
    pipeline: Option<Compiled>,
    /// They are set at each launch, because a lowered pipeline's own group may have taken the place of one.
    bind_groups: BTreeMap<u32, (wgpu::BindGroup, Vec<DynamicOffset>)>,
}

#[derive(Debug)]
enum Pass<'encoder> {
    Native(wgpu::RayTracingPass<'encoder>),
    Lowered(wgpu::ComputePass<'encoder>),
}

impl Context {
    /// Begins a pass in `encoder`.
    pub fn begin_ray_tracing_pass<'encoder>(
        &self,
        encoder: &'encoder mut wgpu::CommandEncoder,
        descriptor: &wgpu::RayTracingPassDescriptor<'_>,
    ) -> RayTracingPass<'encoder> {
        let pass = if self.has_native_pipelines() {
            Pass::Native(encoder.begin_ray_tracing_pass(descriptor))
        } else {
            let descriptor = wgpu::ComputePassDescriptor { label: descriptor.label, timestamp_writes: None };
            Pass::Lowered(encoder.begin_compute_pass(&descriptor))
        };
        RayTracingPass { pass, pipeline: None, bind_groups: BTreeMap::new() }
    }
}

impl RayTracingPass<'_> {
    /// Sets the pipeline that later launches run.
    pub fn set_pipeline(&mut self, pipeline: &RayTracingPipeline) {
        match (&mut self.pass, &pipeline.0) {
            (Pass::Native(pass), Compiled::Native(pipeline)) => pass.set_pipeline(pipeline),
            (Pass::Lowered(pass), Compiled::Lowered(lowered)) => pass.set_pipeline(&lowered.pipeline),
            // The launch reports this.
            _ => {}
        }
        self.pipeline = Some(pipeline.0.clone());
    }

    /// Sets a bind group, such as one from [`BindGroup::current`](crate::BindGroup::current).
    pub fn set_bind_group<'a>(
        &mut self,
        index: u32,
        bind_group: impl Into<Option<&'a wgpu::BindGroup>>,
        offsets: &[DynamicOffset],
    ) {
        match (&mut self.pass, bind_group.into()) {
            (Pass::Native(pass), group) => pass.set_bind_group(index, group, offsets),
            (Pass::Lowered(_), Some(group)) => _ = self.bind_groups.insert(index, (group.clone(), offsets.to_vec())),
            (Pass::Lowered(pass), None) => {
                self.bind_groups.remove(&index);
                pass.set_bind_group(index, None, &[]);
            }
        }
    }

    /// Writes immediate data, on a device with [`wgpu::Features::IMMEDIATES`].
    pub fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        match &mut self.pass {
            Pass::Native(pass) => pass.set_immediates(offset, data),
            Pass::Lowered(pass) => pass.set_immediates(offset, data),
        }
    }

    /// Runs the ray generation stage once for each point of a grid, which may have up to 2³⁰ points.
    pub fn trace_rays(&mut self, x: u32, y: u32, z: u32) -> Result<(), Error> {
        let launch = Launch::new([x, y, z]).ok_or(Error::OverLimit {
            what: "the number of invocations in a launch",
            value: (u64::from(x) * u64::from(y)).saturating_mul(z.into()),
            limit: Launch::MAX_INVOCATIONS.into(),
        })?;
        match (&mut self.pass, &self.pipeline) {
            (Pass::Native(pass), Some(Compiled::Native(_))) => pass.trace_rays(x, y, z),
            (Pass::Lowered(pass), Some(Compiled::Lowered(lowered))) => {
                for (&index, (group, offsets)) in self.bind_groups.range(..lowered.launch_group) {
                    pass.set_bind_group(index, group, offsets);
                }
                pass.set_bind_group(lowered.launch_group, &lowered.bind(launch), &[]);
                pass.dispatch_workgroups(launch.workgroups[0], launch.workgroups[1], 1);
            }
            (_, Some(_)) => return Err(OTHER_PATH),
            (_, None) => return Err(Error::Mismatch("a pass needs a pipeline before it traces rays")),
        }
        Ok(())
    }
}
