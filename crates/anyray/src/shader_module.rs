//! Shaders with ray queries: lowered onto the traversal library, or passed to the hardware as they are.

use anyray_gpu::{Module, Shader, Tiers};
use anyray_lower::Lowered;
use wgpu::{Features, ShaderModuleDescriptor, ShaderSource};

use crate::{
    Context, Error, Path,
    heap::{Layout, MAX_PAGES},
    traversal,
};

/// The first binding of the heap, in each bind group that has a structure. The heap's bindings end at WebGPU's last.
pub const HEAP_BINDING: u32 = wgpu::Limits::defaults().max_bindings_per_bind_group - MAX_PAGES;

/// The extensions that the hardware path may lack.
const EXTENSIONS: [(&str, Features, &str); 2] = [
    ("wgpu_ray_query", Features::EXPERIMENTAL_RAY_QUERY, "ray queries on this device"),
    ("wgpu_ray_query_vertex_return", Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN, "vertex return on this device"),
];

static RAY_QUERY: Module = Module::new("anyray_ray_query", &[], include_str!("shaders/ray_query.wgsl"));

/// Rewrites a shader's ray queries as plain WGSL, for a context with these tiers and one heap binding. It needs no GPU.
///
/// [`Context::create_shader_module`] does this itself. The text for [`Tiers::BASELINE`] runs on every device.
pub fn lower(wgsl: &str, tiers: Tiers) -> Result<Lowered, anyray_lower::Error> {
    anyray_lower::lower(wgsl, library(tiers, Layout::ONE_PAGE))
}

/// The text that queries are lowered onto, for any bind group.
pub(crate) fn library(tiers: Tiers, heap: Layout) -> impl Fn(u32) -> String {
    move |group| {
        traversal::include(Shader::new(&RAY_QUERY), tiers, heap, traversal::Levels::Two, group, HEAP_BINDING).source()
    }
}

impl Context {
    /// What a shader becomes on the software path with this context's tiers and heap, and what that costs it.
    pub fn lower(&self, wgsl: &str) -> Result<Lowered, Error> {
        Ok(anyray_lower::lower(wgsl, library(self.gpu.tiers(), self.heap.layout))?)
    }

    /// Creates a module from WGSL that may use `enable wgpu_ray_query`. Pipelines are made from it as usual.
    pub fn create_shader_module(&self, descriptor: ShaderModuleDescriptor<'_>) -> Result<wgpu::ShaderModule, Error> {
        let source = match (self.path, descriptor.source) {
            (Path::Software, ShaderSource::Wgsl(wgsl)) => ShaderSource::Wgsl(self.lower(&wgsl)?.wgsl.into()),
            (Path::Software, _) => return Err(Error::Mismatch("only WGSL can be lowered")),
            (Path::Hardware, source) => source,
        };
        self.compile(ShaderModuleDescriptor { label: descriptor.label, source })
    }

    /// Hands a shader that needs no more lowering to wgpu.
    pub(crate) fn compile(&self, mut descriptor: ShaderModuleDescriptor<'_>) -> Result<wgpu::ShaderModule, Error> {
        if let ShaderSource::Wgsl(wgsl) = &mut descriptor.source {
            for (extension, feature, what) in EXTENSIONS {
                if anyray_lower::enables(wgsl, extension) {
                    self.require_feature(feature, what)?;
                }
            }
            if cfg!(not(target_arch = "wasm32")) {
                *wgsl = anyray_lower::for_naga(wgsl).into_owned().into();
            }
        }
        Ok(self.gpu.device().create_shader_module(descriptor))
    }
}
