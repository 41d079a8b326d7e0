//! Ray-traced shadows in a rasterised scene: the fragment shader asks whether anything hides the sun.

#[path = "../common/mod.rs"]
mod common;

use anyhow::Result;
use anyray::Context;
use common::{canvas, geometry};
use glam::{Mat4, Quat, Vec3};
use image::RgbaImage;
use wgpu::{AccelerationStructureGeometryFlags, BufferUsages, TextureFormat, TextureUsages};

const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

fn main() -> Result<()> {
    common::save("shadows.png", render)
}

/// The ground, and a ring of pillars with a lintel on each pair.
fn blocks() -> Vec<Mat4> {
    let arch = |index| {
        let turn = Mat4::from_rotation_y(0.3 + index as f32 * std::f32::consts::TAU / 7.0);
        let pillar = |x| geometry::place(Vec3::new(0.2, 0.8, 0.2), Quat::IDENTITY, Vec3::new(x, 0.8, 2.8));
        let lintel = geometry::place(Vec3::new(0.9, 0.15, 0.25), Quat::IDENTITY, Vec3::new(0.0, 1.75, 2.8));
        [pillar(-0.55), pillar(0.55), lintel].map(|block| turn * block)
    };
    [geometry::ground()].into_iter().chain((0..7).flat_map(arch)).collect()
}

fn create_pipeline(context: &Context) -> Result<wgpu::RenderPipeline> {
    let module = &context.create_shader_module(common::shader(include_str!("shadows.wgsl")))?;
    let corners = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vec3>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x3],
    };
    Ok(context.gpu().device().create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(corners)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(canvas::FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }))
}

fn render(context: &Context, size: [u32; 2]) -> Result<RgbaImage> {
    let (cube, blocks) = (geometry::cube(), blocks());
    let blas = geometry::build_triangles(context, &cube, AccelerationStructureGeometryFlags::OPAQUE)?;
    let tlas = geometry::build_top(context, blocks.iter().map(|&block| geometry::instance(&blas, block)))?;

    let pipeline = create_pipeline(context)?;
    let corners = geometry::upload(context, &cube, BufferUsages::VERTEX);
    let transforms = geometry::upload(context, &blocks, BufferUsages::STORAGE);
    let resources = [tlas.as_binding(), transforms.as_entire_binding().into()];
    let bind_group = canvas::bind(context, &pipeline.get_bind_group_layout(0), resources)?.current()?;

    let colour = canvas::new(context, size);
    let depth = canvas::texture(context, size, DEPTH_FORMAT, TextureUsages::RENDER_ATTACHMENT);
    let sky = wgpu::LoadOp::Clear(wgpu::Color { r: 0.8, g: 0.87, b: 0.95, a: 1.0 });
    let descriptor = wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &colour,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: sky, store: wgpu::StoreOp::Store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth,
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store: wgpu::StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..Default::default()
    };
    context.gpu().submit(|encoder| {
        let mut pass = encoder.begin_render_pass(&descriptor);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.set_vertex_buffer(0, corners.slice(..));
        pass.draw(0..cube.len() as u32, 0..blocks.len() as u32);
    });
    canvas::read(context, &colour)
}

#[test]
fn both_paths_shadow_the_ground() {
    let picture = common::on_both_paths(render);
    let is_shadowed_ground = |red, green, blue| (red, green, blue) == (83, 93, 113);
    assert!((0.02..0.2).contains(&common::share(&picture, is_shadowed_ground)));
}
