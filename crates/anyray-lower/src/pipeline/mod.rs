//! Turns the stages of a ray tracing pipeline into one compute shader.
//!
//! The stages' shaders are joined, the stages become plain functions, and `traceRay` becomes a scheduler that runs a
//! ray query and calls them. WGSL has no recursion, so a hit or miss stage that traces is rewritten to stop at each
//! `traceRay`, push what it still needs onto the lane's stack of frames, and resume from there.

mod join;
mod launch;
mod resumable;
mod scheduler;
mod stages;
mod template;

pub use launch::{Faults, Launch};

use crate::{Error, module, source::Source};

/// The start of every name that is declared here.
const PREFIX: &str = "anyray_pipeline_";

/// One entry point of a shader with `enable wgpu_ray_tracing_pipeline`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stage<'a> {
    /// The whole shader.
    pub wgsl: &'a str,
    /// Its name, which may be left out if the shader has only one entry point of the kind.
    pub entry_point: Option<&'a str>,
    /// Values for the shader's overrides, by `@id` or else by name.
    pub constants: &'a [(&'a str, f64)],
}

/// The stages for the instances that have one intersection index.
#[derive(Clone, Copy, Debug)]
pub struct HitGroup<'a> {
    /// Runs for a ray's closest hit.
    pub closest_hit: Stage<'a>,
    /// Runs for each triangle that is not opaque, as it is hit.
    pub any_hit: Option<Stage<'a>>,
}

/// The stages of a ray tracing pipeline.
#[derive(Clone, Copy, Debug)]
pub struct Pipeline<'a> {
    /// Runs once for each invocation.
    pub ray_generation: Stage<'a>,
    /// Runs for a ray that hits nothing.
    pub miss: Stage<'a>,
    /// One for each intersection index.
    pub hit_groups: &'a [HitGroup<'a>],
    /// The most calls of `traceRay` that may be in progress at once.
    pub max_recursion_depth: u32,
    /// The bind group for the [`Launch`] and the [`Faults`]. The default is the one after the last that a stage uses.
    pub launch_group: Option<u32>,
}

/// A pipeline as a shader with one compute entry point.
#[derive(Clone, Debug)]
pub struct ComputeShader {
    /// The whole shader.
    pub wgsl: String,
    /// The stages' constants, under the names that their overrides have here.
    pub constants: Vec<(String, f64)>,
    /// The bind group with the [`Launch`] as a uniform at binding 0, and the [`Faults`] as storage at binding 1.
    pub launch_group: u32,
}

impl<'a> Pipeline<'a> {
    /// The compute shader. Its ray queries are lowered onto `library`, which is as for [`lower`](crate::lower), or are
    /// left for ray tracing hardware if there is none.
    pub fn lower(&self, library: Option<&dyn Fn(u32) -> String>) -> Result<ComputeShader, Error> {
        let joined = join::Joined::of(self)?;
        let lower = || {
            let source = Source::new(&joined.wgsl);
            let (module, info) = module::load(&source)?;
            let stages = stages::Stages::find(self, &joined, &source, &module, &info)?;
            let launch_group = self.launch_group.unwrap_or(stages.group_count());
            let wgsl = stages.as_functions() + &scheduler::write(&stages, self.max_recursion_depth, launch_group)?;
            let checked = match library {
                Some(library) => crate::lower(&wgsl, library).map(|lowered| lowered.wgsl),
                None => module::load(&Source::new(&wgsl)).map(|_| wgsl),
            };
            let wgsl = checked.map_err(|error| error.after_lowering(&source))?;
            Ok(ComputeShader { wgsl, constants: joined.constants.clone(), launch_group })
        };
        lower().map_err(|error| joined.trace_back(error))
    }
}
