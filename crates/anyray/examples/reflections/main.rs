//! A ray tracing pipeline whose hit stages trace reflections and shadow rays of their own. It also times a frame.

#[path = "../common/mod.rs"]
mod common;

use std::time::{Duration, Instant};

use anyhow::Result;
use anyray::{
    BindGroup, Context, RayTracingIntersectionDescriptor, RayTracingPipeline, RayTracingPipelineDescriptor,
    RayTracingStage, Tlas,
};
use common::{canvas, geometry};
use glam::{Quat, Vec3};
use image::RgbaImage;
use pollster::block_on;
use wgpu::AccelerationStructureGeometryFlags as GeometryFlags;

/// The camera's ray, six reflections, and the shadow ray from the last of them.
const MAX_RECURSION_DEPTH: u32 = 8;
/// The hit group of the balls. The ground has group 0.
const MIRROR: u32 = 1;
/// Long enough for a GPU to reach its full clocks.
const TIMING: Duration = Duration::from_secs(2);

/// The unit sphere, as the cube with each triangle split in four several times.
fn ball() -> Vec<Vec3> {
    let split = |&[a, b, c]: &[Vec3; 3]| {
        let [ab, bc, ca] = [a + b, b + c, c + a].map(Vec3::normalize);
        [a, ab, ca, ab, b, bc, ca, bc, c, ab, bc, ca]
    };
    let cube = geometry::cube().into_iter().map(Vec3::normalize).collect();
    (0..5).fold(cube, |corners: Vec<_>, _| corners.as_chunks().0.iter().flat_map(split).collect())
}

fn build_scene(context: &Context) -> Result<Tlas> {
    let cube = geometry::build_triangles(context, &geometry::cube(), GeometryFlags::OPAQUE)?;
    let ball = geometry::build_triangles(context, &ball(), GeometryFlags::OPAQUE)?;
    let mirror = |index: u32| {
        let [x, z] = [index % 7, index / 7].map(|cell| 1.5 * (cell as f32 - 3.0));
        let radius = 0.55 + 0.15 * (2.4 * index as f32).sin();
        let mut mirror =
            geometry::instance(&ball, geometry::place(Vec3::splat(radius), Quat::IDENTITY, Vec3::new(x, radius, z)));
        mirror.intersection_index = MIRROR;
        mirror
    };
    geometry::build_top(context, (0..42).map(mirror).chain([geometry::instance(&cube, geometry::ground())]))
}

struct Tracer {
    pipeline: RayTracingPipeline,
    bind_group: BindGroup,
    canvas: wgpu::TextureView,
}

impl Tracer {
    fn new(context: &Context, size: [u32; 2]) -> Result<Self> {
        let module = &context.create_ray_tracing_module(common::shader(include_str!("reflections.wgsl")))?;
        let stage = |name| RayTracingStage { module, entry_point: Some(name), compilation_options: Default::default() };
        let group = |name| RayTracingIntersectionDescriptor::Triangle { closest_hit: stage(name), any_hit: None };
        let pipeline = context.create_ray_tracing_pipeline(&RayTracingPipelineDescriptor {
            label: None,
            layout: None,
            ray_generation: stage("camera"),
            miss: stage("escape"),
            intersections: &[group("ground"), group("mirror")],
            max_recursion_depth: MAX_RECURSION_DEPTH,
            cache: None,
        })?;
        let (tlas, canvas) = (build_scene(context)?, canvas::new(context, size));
        let resources = [tlas.as_binding(), wgpu::BindingResource::TextureView(&canvas).into()];
        Ok(Self { bind_group: canvas::bind(context, &pipeline.get_bind_group_layout(0), resources)?, pipeline, canvas })
    }

    /// Draws a frame and waits for it.
    fn draw(&self, context: &Context) -> Result<()> {
        let size = self.canvas.texture().size();
        context.gpu().submit(|encoder| {
            let mut pass = context.begin_ray_tracing_pass(encoder, &Default::default());
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &self.bind_group.current()?, &[]);
            pass.trace_rays(size.width, size.height, 1)
        })?;
        Ok(block_on(context.gpu().finish())?)
    }

    fn picture(&self, context: &Context) -> Result<RgbaImage> {
        block_on(self.pipeline.check())?;
        canvas::read(context, &self.canvas)
    }
}

fn main() -> Result<()> {
    common::save("reflections.png", |context, size| {
        let tracer = Tracer::new(context, size)?;
        let (start, mut fastest) = (Instant::now(), Duration::MAX);
        while start.elapsed() < TIMING {
            let frame_start = Instant::now();
            tracer.draw(context)?;
            fastest = fastest.min(frame_start.elapsed());
        }
        println!("the fastest frame took {fastest:.2?}");
        tracer.picture(context)
    })
}

#[test]
fn both_paths_show_reflections() {
    let picture = common::on_both_paths(|context, size| {
        let tracer = Tracer::new(context, size)?;
        tracer.draw(context)?;
        tracer.picture(context)
    });
    assert!((0.02..0.3).contains(&common::share(&picture, |red, green, _| red > green + 20)));
}
