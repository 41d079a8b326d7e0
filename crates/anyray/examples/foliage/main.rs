//! Alpha-tested foliage: each leaf is a card that is not opaque, and the shader confirms only hits inside its outline.

#[path = "../common/mod.rs"]
mod common;

use anyhow::Result;
use anyray::Context;
use common::{canvas, geometry};
use glam::{Mat4, Quat, Vec3};
use image::RgbaImage;
use wgpu::AccelerationStructureGeometryFlags as GeometryFlags;

fn main() -> Result<()> {
    common::save("foliage.png", render)
}

/// Cards at all angles, in a ball above the origin.
fn crown() -> Vec<Vec3> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut point = || Vec3::from_array([(); 3].map(|()| 2.0 * rng.f32() - 1.0));
    let card = |_| {
        let (centre, turn) = (point().clamp_length_max(1.0), Quat::from_scaled_axis(3.0 * point()));
        geometry::quad(centre + 2.0 * Vec3::Y, turn * (0.2 * Vec3::X), turn * (0.12 * Vec3::Y))
    };
    (0..400).flat_map(card).collect()
}

fn render(context: &Context, size: [u32; 2]) -> Result<RgbaImage> {
    let cube = geometry::build_triangles(context, &geometry::cube(), GeometryFlags::OPAQUE)?;
    let crown = geometry::build_triangles(context, &crown(), GeometryFlags::empty())?;
    let trunk = geometry::place(Vec3::new(0.07, 1.0, 0.07), Quat::IDENTITY, Vec3::Y);
    let tree = |(x, z)| {
        let spot = Mat4::from_translation(Vec3::new(x, 0.0, z)) * Mat4::from_rotation_y(x);
        [geometry::instance(&cube, spot * trunk), geometry::instance(&crown, spot)]
    };
    let trees = [(-3.2, 0.0), (-0.4, 2.0), (2.6, -0.5)].into_iter().flat_map(tree);
    let tlas = geometry::build_top(context, [geometry::instance(&cube, geometry::ground())].into_iter().chain(trees))?;
    canvas::paint(context, include_str!("foliage.wgsl"), &tlas, size)
}

#[test]
fn both_paths_show_leaves() {
    let picture = common::on_both_paths(render);
    assert!((0.05..0.3).contains(&common::share(&picture, |red, green, blue| green > red.max(blue) + 20)));
}
