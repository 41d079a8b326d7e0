//! An animated scene in a window: each frame moves the instances and builds the top level again. Escape closes it.

#[path = "../common/mod.rs"]
mod common;

use std::time::Instant;

use anyhow::Result;
use anyray::{Blas, Context, Tlas};
use common::{canvas::Painter, geometry};
use glam::{Quat, Vec3};
use image::RgbaImage;
use minifb::{Key, Window};

/// The number of cubes along each side of the field.
const SIDE: usize = 16;

struct Animation {
    cube: Blas,
    tlas: Tlas,
    painter: Painter,
}

impl Animation {
    fn new(context: &Context, size: [u32; 2]) -> Result<Self> {
        let flags = wgpu::AccelerationStructureGeometryFlags::OPAQUE;
        let cube = geometry::build_triangles(context, &geometry::cube(), flags)?;
        let mut tlas = context.create_tlas(&wgpu::CreateTlasDescriptor {
            label: None,
            max_instances: (1 + SIDE * SIDE) as u32,
            flags: wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD,
            update_mode: wgpu::AccelerationStructureUpdateMode::Build,
        })?;
        tlas[0] = Some(geometry::instance(&cube, geometry::ground()));
        // The bind group is made once, before the first build, and shows each later one.
        let painter = Painter::new(context, include_str!("animated.wgsl"), &tlas, size)?;
        Ok(Self { cube, tlas, painter })
    }

    fn frame(&mut self, context: &Context, seconds: f32) -> Result<RgbaImage> {
        for index in 0..SIDE * SIDE {
            let [x, z] = [index % SIDE, index / SIDE].map(|cell| 0.45 * (cell as f32 - 0.5 * (SIDE - 1) as f32));
            let phase = 2.0 * seconds - 1.5 * x.hypot(z);
            let (turn, height) = (Quat::from_scaled_axis(Vec3::splat(0.3 * phase)), 0.9 + 0.5 * phase.sin());
            let transform = geometry::place(Vec3::splat(0.13), turn, Vec3::new(x, height, z));
            self.tlas[1 + index] = Some(geometry::instance(&self.cube, transform));
        }
        let mut encoder = context.gpu().device().create_command_encoder(&Default::default());
        context.build_acceleration_structures(&mut encoder, [], [&self.tlas])?;
        self.painter.paint(context, encoder)
    }
}

fn main() -> Result<()> {
    let context = common::open_from_args()?;
    let mut animation = Animation::new(&context, common::SIZE)?;
    let [width, height] = common::SIZE.map(|length| length as usize);
    let mut window = Window::new("anyray", width, height, Default::default())?;
    window.set_target_fps(60);
    let start = Instant::now();
    while window.is_open() && !window.is_key_down(Key::Escape) {
        let frame = animation.frame(&context, start.elapsed().as_secs_f32())?;
        let pixels: Vec<_> = frame.pixels().map(|rgba| u32::from_be_bytes(rgba.0) >> 8).collect();
        window.update_with_buffer(&pixels, width, height)?;
    }
    Ok(())
}

#[test]
fn both_paths_show_each_frame() {
    common::on_both_paths(|context, size| {
        let mut animation = Animation::new(context, size)?;
        let [first, later, again] = [0.0, 1.0, 0.0].map(|seconds| animation.frame(context, seconds).unwrap());
        assert!(first != later && first == again);
        Ok(later)
    });
}
