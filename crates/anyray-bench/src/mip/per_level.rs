//! The usual method, one pass a level, in its compute and render forms. Both filter and decode sRGB in the sampler.

use anyray_gpu::Gpu;
use wgpu::{BindingResource, CommandEncoder, Texture, TextureDimension, TextureFormat, TextureUsages, TextureView};

use super::cases::Case;

/// What both forms need.
struct Sampling {
    device: wgpu::Device,
    sampler: wgpu::Sampler,
    module: wgpu::ShaderModule,
    view_format: TextureFormat,
}

impl Sampling {
    fn new(gpu: &Gpu, case: &Case) -> Self {
        let (kind, sample_at, store_at, size, depth) = match case.dimension {
            TextureDimension::D3 => ("3d", "uvw", "at", "textureDimensions(level)", "textureDimensions(source).z / 2"),
            _ => (
                "2d_array",
                "uvw.xy, layer",
                "at.xy, at.z",
                "vec3(textureDimensions(level), textureNumLayers(level))",
                "1",
            ),
        };
        let storage = format!("{:?}", case.format.remove_srgb_suffix()).to_lowercase();
        let source = format!(
            "const ENCODE_SRGB = {};
             @group(0) @binding(1) var source: texture_{kind}<f32>;
             @group(0) @binding(2) var level: texture_storage_{kind}<{storage}, write>;
             fn sample_source(uvw: vec3f, layer: u32) -> vec4f {{
                 return textureSampleLevel(source, linear, {sample_at}, 0.0);
             }}
             fn write_level(at: vec3u, texel: vec4f) {{ textureStore(level, {store_at}, texel); }}
             fn level_size() -> vec3u {{ return {size}; }}
             fn slice_centre(slice: u32) -> f32 {{ return (f32(slice) + 0.5) / f32({depth}); }}
             {}",
            case.view_format().has_srgb_suffix(),
            include_str!("../shaders/per_level.wgsl"),
        );
        let device = gpu.device().clone();
        let filter = wgpu::FilterMode::Linear;
        Self {
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
            module: device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: None,
                source: wgpu::ShaderSource::Wgsl(source.into()),
            }),
            view_format: case.view_format(),
            device,
        }
    }

    /// Binds a level of `texture` for sampling, and the storage texture that is written, if any.
    fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        texture: &Texture,
        level: u32,
        target: Option<&TextureView>,
    ) -> wgpu::BindGroup {
        let source = view(texture, level, None, self.view_format, TextureUsages::TEXTURE_BINDING);
        let resources = [BindingResource::Sampler(&self.sampler), BindingResource::TextureView(&source)];
        let resources = resources.into_iter().chain(target.map(BindingResource::TextureView));
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

/// One level of one layer, or of them all.
fn view(texture: &Texture, level: u32, layer: Option<u32>, format: TextureFormat, usage: TextureUsages) -> TextureView {
    let array = texture.dimension() == TextureDimension::D2 && layer.is_none();
    texture.create_view(&wgpu::TextureViewDescriptor {
        format: Some(format),
        dimension: Some(match texture.dimension() {
            TextureDimension::D3 => wgpu::TextureViewDimension::D3,
            _ if array => wgpu::TextureViewDimension::D2Array,
            _ => wgpu::TextureViewDimension::D2,
        }),
        usage: Some(usage),
        base_mip_level: level,
        mip_level_count: Some(1),
        base_array_layer: layer.unwrap_or(0),
        array_layer_count: layer.map(|_| 1),
        ..Default::default()
    })
}

/// A dispatch a level. An sRGB texture cannot be storage, so its levels are made in a twin and then copied.
pub struct ComputeLevels {
    sampling: Sampling,
    pipeline: wgpu::ComputePipeline,
    twin: Option<Texture>,
}

impl ComputeLevels {
    pub fn new(gpu: &Gpu, case: &Case) -> Self {
        let sampling = Sampling::new(gpu, case);
        let pipeline = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &sampling.module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let twin = case.format.has_srgb_suffix().then(|| case.texture(gpu, case.format.remove_srgb_suffix()));
        Self { sampling, pipeline, twin }
    }

    pub fn record(&self, encoder: &mut CommandEncoder, textures: &[Texture]) {
        let layout = self.pipeline.get_bind_group_layout(0);
        for texture in textures {
            let target = self.twin.as_ref().unwrap_or(texture);
            let levels = (1..texture.mip_level_count())
                .map(|level| (level, texture.size().mip_level_size(level, texture.dimension())));
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&self.pipeline);
            for (level, size) in levels.clone() {
                let written = view(target, level, None, target.format(), TextureUsages::STORAGE_BINDING);
                let source = if level == 1 { texture } else { target };
                pass.set_bind_group(0, &self.sampling.bind(&layout, source, level - 1, Some(&written)), &[]);
                pass.dispatch_workgroups(size.width.div_ceil(16), size.height.div_ceil(8), size.depth_or_array_layers);
            }
            drop(pass);
            for (mip_level, size) in levels.filter(|_| self.twin.is_some()) {
                let [from, to] =
                    [target, texture].map(|end| wgpu::TexelCopyTextureInfo { mip_level, ..end.as_image_copy() });
                encoder.copy_texture_to_texture(from, to, size);
            }
        }
    }
}

/// A render pass for each level of each layer or slice.
pub struct RenderLevels {
    sampling: Sampling,
    pipeline: wgpu::RenderPipeline,
}

impl RenderLevels {
    pub fn new(gpu: &Gpu, case: &Case) -> Self {
        let sampling = Sampling::new(gpu, case);
        let module = &sampling.module;
        let pipeline = gpu.device().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(sampling.view_format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        Self { sampling, pipeline }
    }

    pub fn record(&self, encoder: &mut CommandEncoder, textures: &[Texture]) {
        let layout = self.pipeline.get_bind_group_layout(0);
        for texture in textures {
            let volume = texture.dimension() == TextureDimension::D3;
            for level in 1..texture.mip_level_count() {
                let source = self.sampling.bind(&layout, texture, level - 1, None);
                for slice in 0..texture.size().mip_level_size(level, texture.dimension()).depth_or_array_layers {
                    let layer = (!volume).then_some(slice);
                    let attachment = wgpu::RenderPassColorAttachment {
                        view: &view(texture, level, layer, self.sampling.view_format, TextureUsages::RENDER_ATTACHMENT),
                        depth_slice: volume.then_some(slice),
                        resolve_target: None,
                        ops: Default::default(),
                    };
                    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                        color_attachments: &[Some(attachment)],
                        ..Default::default()
                    });
                    pass.set_pipeline(&self.pipeline);
                    pass.set_bind_group(0, &source, &[]);
                    pass.draw(0..3, slice..slice + 1);
                }
            }
        }
    }
}
