//! Choosing between a GPU's own ray tracing and anyray's traversal, and what each needs of a device.

use anyray_gpu::{Gpu, Tiers};
use wgpu::{BufferUsages, DeviceType, Features, Limits};

use crate::{Context, ContextOptions, Error};

/// The hardware path needs one of these.
const RAY_TRACING: Features = Features::EXPERIMENTAL_RAY_QUERY.union(Features::EXPERIMENTAL_RAY_TRACING_PIPELINES);
/// What the hardware path uses where the adapter has it. anyray's traversal always offers the same.
const HARDWARE_EXTRAS: Features = Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN
    .union(Features::EXTENDED_ACCELERATION_STRUCTURE_VERTEX_FORMATS)
    .union(Features::ACCELERATION_STRUCTURE_BINDING_ARRAY)
    .union(Features::EXPERIMENTAL_RAY_TRACING_PIPELINES_INDIRECT)
    .union(Features::PRIMITIVE_INDEX);

/// What traces a context's rays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Path {
    /// wgpu's own acceleration structures, ray queries and pipelines. It offers nothing that wgpu lacks, such as batch casts.
    Hardware,
    /// anyray's builder and traversal, which run on any device.
    Software,
}

impl Path {
    /// A driver that imitates a GPU on the CPU has no hardware to gain from, whatever features it lists. Nor has a GPU
    /// with pipelines but no ray queries, such as an H100: its driver traces in software, more slowly than anyray.
    fn preferred(device_type: DeviceType, features: Features, needed: Features) -> Self {
        let has_hardware =
            device_type != DeviceType::Cpu && features.contains(Features::EXPERIMENTAL_RAY_QUERY | needed);
        if has_hardware { Self::Hardware } else { Self::Software }
    }

    /// The forced path if the device can take it, or else the one that suits the device.
    pub(crate) fn choose(gpu: &Gpu, options: &ContextOptions) -> Result<Self, Error> {
        let features = gpu.device().features();
        match options.path {
            Some(Self::Hardware) if !features.intersects(RAY_TRACING) => Err(Error::NoHardware),
            Some(path) => Ok(path),
            None => Ok(Self::preferred(gpu.device().adapter_info().device_type, features, options.features)),
        }
    }
}

/// The features and limits to request a device with. Join them to your own with `|` and
/// [`Limits::or_better_values_from`].
///
/// wgpu's ray queries are experimental, so a device for [`Path::Hardware`] also needs its descriptor's
/// `experimental_features` enabled.
#[derive(Clone, Debug)]
pub struct Requirements {
    /// For the descriptor's `required_features`.
    pub features: Features,
    /// For the descriptor's `required_limits`.
    pub limits: Limits,
}

impl Requirements {
    /// The requirements of the path that suits the adapter. It can always meet them.
    pub fn new(adapter: &wgpu::Adapter) -> Self {
        Self::for_path(adapter, Path::preferred(adapter.get_info().device_type, adapter.features(), Features::empty()))
    }

    /// The requirements of a path that is to be forced.
    pub fn for_path(adapter: &wgpu::Adapter, path: Path) -> Self {
        let offered = adapter.limits();
        let limits = Limits {
            // The heap is one buffer, and takes a storage binding from the caller's shaders; a structure takes a uniform.
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_storage_buffers_per_shader_stage: offered.max_storage_buffers_per_shader_stage,
            max_uniform_buffers_per_shader_stage: offered.max_uniform_buffers_per_shader_stage,
            // A lowered ray tracing pipeline takes a bind group.
            max_bind_groups: offered.max_bind_groups,
            ..Limits::default().or_worse_values_from(&offered)
        };
        match path {
            Path::Software => Self { features: Tiers::ALL.features() & adapter.features(), limits },
            Path::Hardware => Self {
                // With the tiers, a context that falls back to the software path is as fast as any.
                features: (RAY_TRACING | HARDWARE_EXTRAS | Tiers::ALL.features()) & adapter.features(),
                limits: Limits {
                    max_ray_dispatch_count: offered.max_ray_dispatch_count,
                    max_ray_recursion_depth: offered.max_ray_recursion_depth,
                    max_binding_array_elements_per_shader_stage: offered.max_binding_array_elements_per_shader_stage,
                    max_binding_array_acceleration_structure_elements_per_shader_stage: offered
                        .max_binding_array_acceleration_structure_elements_per_shader_stage,
                    ..limits.using_acceleration_structure_values(offered)
                },
            },
        }
    }
}

impl Context {
    /// The path in use.
    pub fn path(&self) -> Path {
        self.path
    }

    /// The usage that geometry buffers need on this context's path, in place of wgpu's `BLAS_INPUT`.
    pub fn blas_input_usage(&self) -> BufferUsages {
        match self.path {
            Path::Hardware => BufferUsages::BLAS_INPUT,
            Path::Software => BufferUsages::STORAGE,
        }
    }

    /// Whether ray tracing pipelines are wgpu's own. On the hardware path of a back end that has only ray queries, they
    /// are lowered onto those.
    pub fn has_native_pipelines(&self) -> bool {
        self.path == Path::Hardware
            && self.gpu.device().features().contains(Features::EXPERIMENTAL_RAY_TRACING_PIPELINES)
    }

    /// Refuses `what`, which wgpu lacks, on the hardware path.
    pub(crate) fn require_software(&self, what: &'static str) -> Result<(), Error> {
        if self.path == Path::Software { Ok(()) } else { Err(Error::NeedsSoftware(what)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hardware_is_preferred_on_a_real_gpu_that_has_all_that_is_needed() {
        let (none, queries) = (Features::empty(), Features::EXPERIMENTAL_RAY_QUERY);
        let (pipelines, vertices) =
            (Features::EXPERIMENTAL_RAY_TRACING_PIPELINES, Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN);
        let cases = [
            (DeviceType::DiscreteGpu, queries, none, Path::Hardware),
            (DeviceType::IntegratedGpu, queries | vertices, vertices, Path::Hardware),
            (DeviceType::DiscreteGpu, queries, vertices, Path::Software),
            (DeviceType::DiscreteGpu, pipelines, none, Path::Software),
            (DeviceType::DiscreteGpu, none, none, Path::Software),
            (DeviceType::Cpu, queries | pipelines, none, Path::Software),
        ];
        for (device_type, features, needed, path) in cases {
            assert_eq!(Path::preferred(device_type, features, needed), path, "{device_type:?} {features:?} {needed:?}");
        }
    }
}
