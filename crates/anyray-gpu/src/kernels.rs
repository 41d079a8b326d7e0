//! Compiling shaders into compute pipelines, once each.

use std::collections::HashMap;

use crate::{Gpu, Shader, gpu::lock};

pub(crate) type Kernels = HashMap<Shader, Kernel>;

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
}

impl Gpu {
    /// Compiles those of `shaders` that are new, side by side. A plan does this itself when it is recorded.
    pub fn compile<'a>(&self, shaders: impl IntoIterator<Item = &'a Shader>) {
        let mut new: Vec<&Shader> = Vec::new();
        let known = lock(&self.shared.kernels);
        for shader in shaders {
            if !known.contains_key(shader) && !new.contains(&shader) {
                new.push(shader);
            }
        }
        drop(known);
        #[cfg(not(target_arch = "wasm32"))]
        std::thread::scope(|scope| {
            for shader in new {
                scope.spawn(|| self.kernel(shader));
            }
        });
        #[cfg(target_arch = "wasm32")]
        for shader in new {
            self.kernel(shader);
        }
    }

    pub(crate) fn kernel(&self, shader: &Shader) -> Kernel {
        if let Some(kernel) = lock(&self.shared.kernels).get(shader) {
            return kernel.clone();
        }
        let label = Some(shader.name());
        let source = wgpu::ShaderSource::Wgsl(shader.source().into());
        // wgpu's guard against endless loops keeps drivers from unrolling, which leaves small arrays in slow memory.
        let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        #[expect(unsafe_code)]
        // SAFETY: every loop of a `Module` ends, and all bounds checks stay on.
        let module = unsafe {
            self.device().create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
        };
        // wgpu's own error leaves out what is wrong with the shader.
        #[cfg(all(debug_assertions, not(target_arch = "wasm32")))]
        for message in pollster::block_on(module.get_compilation_info()).messages {
            assert!(message.message_type != wgpu::CompilationMessageType::Error, "{}", message.message);
        }
        let pipeline = self.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let kernel = Kernel { layout: pipeline.get_bind_group_layout(0), pipeline };
        lock(&self.shared.kernels).entry(shader.clone()).or_insert(kernel).clone()
    }
}
