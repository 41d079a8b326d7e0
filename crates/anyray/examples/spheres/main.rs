//! Procedural spheres: the structure holds only a box, and the shader generates the hit inside each instance of it.

#[path = "../common/mod.rs"]
mod common;

use anyhow::Result;
use anyray::{Blas, BlasBuildEntry, Context};
use common::{canvas, geometry};
use glam::{Quat, Vec3};
use image::RgbaImage;
use wgpu::AccelerationStructureGeometryFlags as GeometryFlags;

fn main() -> Result<()> {
    common::save("spheres.png", render)
}

/// The box round the unit sphere.
fn build_box(context: &Context) -> Result<Blas> {
    let size = wgpu::BlasAABBGeometrySizeDescriptor { primitive_count: 1, flags: GeometryFlags::OPAQUE };
    let sizes = wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors: vec![size.clone()] };
    let blas = context.create_blas(&geometry::STATIC_BLAS, sizes)?;
    let aabb_buffer = &geometry::upload(context, &[-Vec3::ONE, Vec3::ONE], context.blas_input_usage());
    let boxes = wgpu::BlasAabbGeometry { size: &size, stride: 24, aabb_buffer, primitive_offset: 0 };
    let entry = BlasBuildEntry { blas: &blas, geometry: wgpu::BlasGeometries::AabbGeometries(vec![boxes]) };
    context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [&entry], []))?;
    Ok(blas)
}

fn render(context: &Context, size: [u32; 2]) -> Result<RgbaImage> {
    let cube = geometry::build_triangles(context, &geometry::cube(), GeometryFlags::OPAQUE)?;
    let bounds = build_box(context)?;
    // A sunflower's spiral, whose spheres shrink outwards.
    let sphere = |index| {
        let (distance, radius) = (0.95 * (index as f32).powf(0.4), 0.6 / (1.0 + index as f32).powf(0.25));
        let centre = Quat::from_rotation_y(2.4 * index as f32) * Vec3::new(distance, radius, 0.0);
        geometry::instance(&bounds, geometry::place(Vec3::splat(radius), Quat::IDENTITY, centre))
    };
    let ground = geometry::instance(&cube, geometry::ground());
    let tlas = geometry::build_top(context, (0..140).map(sphere).chain([ground]))?;
    canvas::paint(context, include_str!("spheres.wgsl"), &tlas, size)
}

#[test]
fn both_paths_show_spheres() {
    let picture = common::on_both_paths(render);
    assert!((0.02..0.2).contains(&common::share(&picture, |red, green, _| red > green + 40)));
}
