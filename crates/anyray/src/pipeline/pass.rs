//! Passes that run ray tracing pipelines.

use std::collections::BTreeMap;

use anyray_lower::pipeline::Launch;
use wgpu::{BufferUsages, DynamicOffset};

use super::{Compiled, OTHER_PATH, RayTracingPipeline, lowered::Lowered};
use crate::{Context, Error};

/// Records launches of ray tracing pipelines, as wgpu's type of this name does. It ends when it is dropped.
#[derive(Debug)]
pub struct RayTracingPass<'encoder> {
    pass: Pass<'encoder>,
    pipeline: Option<Compiled>,
    bind_groups: BindGroups,
}

/// A lowered pipeline's are set at each launch, because anyray's own groups may have taken their places.
type BindGroups = BTreeMap<u32, (Option<wgpu::BindGroup>, Vec<DynamicOffset>)>;

#[derive(Debug)]
enum Pass<'encoder> {
    Native(wgpu::RayTracingPass<'encoder>),
    Lowered(wgpu::ComputePass<'encoder>),
}

/// Calls a method that both kinds of pass have.
macro_rules! on_either {
    ($self:ident.$($call:tt)*) => {
        match &mut $self.pass {
            Pass::Native(pass) => pass.$($call)*,
            Pass::Lowered(pass) => pass.$($call)*,
        }
    };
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
        if let (Pass::Native(pass), Compiled::Native(pipeline)) = (&mut self.pass, &pipeline.0) {
            pass.set_pipeline(pipeline);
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
        match &mut self.pass {
            Pass::Native(pass) => pass.set_bind_group(index, bind_group.into(), offsets),
            Pass::Lowered(_) => _ = self.bind_groups.insert(index, (bind_group.into().cloned(), offsets.to_vec())),
        }
    }

    /// Writes immediate data, on a device with [`wgpu::Features::IMMEDIATES`].
    pub fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        on_either!(self.set_immediates(offset, data));
    }

    /// Marks this point for debuggers.
    pub fn insert_debug_marker(&mut self, label: &str) {
        on_either!(self.insert_debug_marker(label));
    }

    /// Starts a group of commands for debuggers.
    pub fn push_debug_group(&mut self, label: &str) {
        on_either!(self.push_debug_group(label));
    }

    /// Ends the last group that was started.
    pub fn pop_debug_group(&mut self) {
        on_either!(self.pop_debug_group());
    }

    /// Stops borrowing the encoder, which it is then a run-time error to use before this pass is dropped.
    pub fn forget_lifetime(self) -> RayTracingPass<'static> {
        let pass = match self.pass {
            Pass::Native(pass) => Pass::Native(pass.forget_lifetime()),
            Pass::Lowered(pass) => Pass::Lowered(pass.forget_lifetime()),
        };
        RayTracingPass { pass, pipeline: self.pipeline, bind_groups: self.bind_groups }
    }

    /// Runs the ray generation stage once for each point of a grid, which may have up to 2³⁰ points.
    pub fn trace_rays(&mut self, x: u32, y: u32, z: u32) -> Result<(), Error> {
        let launch = Launch::new([x, y, z]).ok_or(Error::OverLimit {
            what: "the number of invocations in a launch",
            value: (u64::from(x) * u64::from(y)).saturating_mul(z.into()),
            limit: Launch::MAX_INVOCATIONS.into(),
        })?;
        match (&mut self.pass, self.pipeline.as_ref().ok_or(NO_PIPELINE)?) {
            (Pass::Native(pass), Compiled::Native(_)) => pass.trace_rays(x, y, z),
            (Pass::Lowered(pass), Compiled::Lowered(lowered)) => {
                prepare(pass, lowered, &self.bind_groups, &lowered.bind_launch(launch));
                pass.dispatch_workgroups(launch.workgroups[0], launch.workgroups[1], 1);
            }
            _ => return Err(OTHER_PATH),
        }
        Ok(())
    }

    /// [`Self::trace_rays`] with the three `u32` at an offset of a buffer, which needs the usages `INDIRECT` and
    /// `STORAGE`. A grid with too many points runs nothing.
    pub fn trace_rays_indirect(&mut self, buffer: &wgpu::Buffer, offset: wgpu::BufferAddress) -> Result<(), Error> {
        Error::check_usage("indirect", buffer, BufferUsages::INDIRECT | BufferUsages::STORAGE)?;
        Error::check_alignment("the offset of an indirect launch", offset, 4)?;
        Error::check_limit("the offset of an indirect launch", offset, u32::MAX)?;
        Error::check_size("indirect", buffer.size(), offset + size_of::<[u32; 3]>() as u64)?;
        match (&mut self.pass, self.pipeline.as_ref().ok_or(NO_PIPELINE)?) {
            (Pass::Native(pass), Compiled::Native(_)) => pass.trace_rays_indirect(buffer, offset),
            (Pass::Lowered(pass), Compiled::Lowered(lowered)) => {
                let (planner, inputs) = lowered.planner(buffer, offset as u32 / 4);
                pass.set_pipeline(&planner.pipeline);
                pass.set_bind_group(0, &inputs, &[]);
                pass.dispatch_workgroups(1, 1, 1);
                prepare(pass, lowered, &self.bind_groups, &planner.launch_group);
                pass.dispatch_workgroups_indirect(&planner.plan, Launch::PLAN_WORKGROUPS_OFFSET);
            }
            _ => return Err(OTHER_PATH),
        }
        Ok(())
    }
}

const NO_PIPELINE: Error = Error::Mismatch("a pass needs a pipeline before it traces rays");

fn prepare(pass: &mut wgpu::ComputePass<'_>, lowered: &Lowered, groups: &BindGroups, launch: &wgpu::BindGroup) {
    pass.set_pipeline(&lowered.pipeline);
    for (&index, (group, offsets)) in groups.range(..lowered.launch_group) {
        pass.set_bind_group(index, group.as_ref(), offsets);
    }
    pass.set_bind_group(lowered.launch_group, launch, &[]);
}
