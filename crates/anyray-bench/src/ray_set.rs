//! What the shaders that trace one ray an invocation share.

use anyhow::Result;
use anyray::{BindGroup, BindGroupDescriptor, BindGroupEntry, Context, Tlas};

use crate::yardstick::RaySet;

impl RaySet {
    /// `wgsl` with the bindings, and with the ray flags that the driver's benchmark gives this set.
    pub fn shader(&self, wgsl: &str) -> wgpu::ShaderModuleDescriptor<'static> {
        let flags =
            if self.any_hit { "RAY_FLAG_TERMINATE_ON_FIRST_HIT | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER" } else { "0u" };
        let wgsl =
            format!("{wgsl}{}const FLAGS = RAY_FLAG_FORCE_OPAQUE | {flags};", include_str!("shaders/ray_set.wgsl"));
        wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(wgsl.into()) }
    }

    pub fn bind(&self, context: &Context, layout: &wgpu::BindGroupLayout, tlas: &Tlas) -> Result<BindGroup> {
        let entries = &[
            BindGroupEntry { binding: 0, resource: tlas.as_binding() },
            BindGroupEntry { binding: 1, resource: self.rays.as_entire_binding().into() },
            BindGroupEntry { binding: 2, resource: self.hits.as_entire_binding().into() },
        ];
        Ok(context.create_bind_group(&BindGroupDescriptor { label: None, layout, entries })?)
    }
}
