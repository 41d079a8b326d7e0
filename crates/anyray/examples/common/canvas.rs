//! A picture on the GPU, and a compute shader that fills it.

use anyhow::{Context as _, Result};
use anyray::{BindGroup, BindGroupDescriptor, BindGroupEntry, BindingResource, Context, Tlas};
use image::RgbaImage;
use wgpu::{TextureFormat, TextureUsages, TextureView};

pub const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

pub fn texture(
    context: &Context,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: TextureUsages,
) -> TextureView {
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    context.gpu().device().create_texture(&descriptor).create_view(&Default::default())
}

pub fn new(context: &Context, size: [u32; 2]) -> TextureView {
    let usage = TextureUsages::STORAGE_BINDING | TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    texture(context, size, FORMAT, usage)
}

/// Waits for the GPU.
pub fn read(context: &Context, canvas: &TextureView) -> Result<RgbaImage> {
    let texture = canvas.texture();
    let bytes = pollster::block_on(context.gpu().read_texture(texture, 0))?;
    RgbaImage::from_raw(texture.width(), texture.height(), bytes).context("the canvas is not RGBA")
}

/// A bind group with the resources at bindings 0, 1 and so on.
pub fn bind<const N: usize>(
    context: &Context,
    layout: &wgpu::BindGroupLayout,
    resources: [BindingResource<'_>; N],
) -> Result<BindGroup> {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
    Ok(context.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })?)
}

/// Draws with a shader that has a top level at binding 0 and declares `fn radiance(direction: vec3f) -> vec3f`.
pub struct Painter {
    pipeline: wgpu::ComputePipeline,
    bind_group: BindGroup,
    canvas: TextureView,
}

impl Painter {
    pub fn new(context: &Context, wgsl: &str, tlas: &Tlas, size: [u32; 2]) -> Result<Self> {
        let pipeline = context.gpu().device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &context.create_shader_module(super::shader(&[wgsl, include_str!("paint.wgsl")].concat()))?,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let canvas = new(context, size);
        let resources = [tlas.as_binding(), wgpu::BindingResource::TextureView(&canvas).into()];
        Ok(Self { bind_group: bind(context, &pipeline.get_bind_group_layout(0), resources)?, pipeline, canvas })
    }

    /// Draws after whatever `encoder` holds, and waits for the picture.
    pub fn paint(&self, context: &Context, mut encoder: wgpu::CommandEncoder) -> Result<RgbaImage> {
        let size = self.canvas.texture().size();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group.current()?, &[]);
        pass.dispatch_workgroups(size.width.div_ceil(8), size.height.div_ceil(8), 1);
        drop(pass);
        context.gpu().queue().submit([encoder.finish()]);
        read(context, &self.canvas)
    }
}

/// One picture from a [`Painter`].
pub fn paint(context: &Context, wgsl: &str, tlas: &Tlas, size: [u32; 2]) -> Result<RgbaImage> {
    let encoder = context.gpu().device().create_command_encoder(&Default::default());
    Painter::new(context, wgsl, tlas, size)?.paint(context, encoder)
}
