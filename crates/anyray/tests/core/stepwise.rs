//! The traversal library in a shader of the caller's own: candidates, procedural boxes, opacity and facing.

use anyray::{
    BlasBuildEntry, Context, Mode, NONE, Ray, TlasInstance,
    traversal::{ANYRAY_CULL_BACK_FACING, ANYRAY_CULL_FRONT_FACING, ANYRAY_FORCE_OPAQUE, ANYRAY_SKIP_AABBS},
};
use anyray_gpu::{Binding, Module, Plan, Shader};
use glam::{Affine3A, Vec3, vec3};
use wgpu::{AccelerationStructureFlags, AccelerationStructureGeometryFlags};

use crate::common::{
    built::{BUILDS, Built, Uploaded, blas_descriptor, context, read, tlas_descriptor},
    on_every_tier,
    rays::{self, ray},
    reference::Expected,
    seeded, shapes,
    world::{Draw, World, placed},
};

static WALK: Module = Module::new("walk", &[], include_str!("shaders/walk.wgsl"));
const BOXES: wgpu::BlasAABBGeometrySizeDescriptor =
    wgpu::BlasAABBGeometrySizeDescriptor { primitive_count: 256, flags: AccelerationStructureGeometryFlags::empty() };

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Walked {
    steps: u32,
    candidates: u32,
    offered: [u32; 8],
    committed: u32,
}

impl Walked {
    /// The primitives that were candidates, each of which must have been one just once.
    pub fn offered(&self) -> Vec<u32> {
        let offered: Vec<_> = (0..256).filter(|i| self.offered[*i as usize / 32] >> (i % 32) & 1 == 1).collect();
        assert_eq!(offered.len(), self.candidates as usize, "a primitive is offered twice");
        offered
    }
}

pub fn walk(built: &Built, rays: &[Ray], flags: u32) -> Vec<Walked> {
    let (gpu, context) = (built.gpu(), &built.context);
    let params = gpu.constant(&[context.tlas_address(&built.tlas).unwrap(), flags, rays.len() as u32]);
    let results = gpu.buffer("results", (rays.len() * size_of::<Walked>()) as u64).unwrap();
    let buffers =
        [params, gpu.upload("rays", rays).unwrap(), results.clone()].into_iter().chain(context.heap_buffers());
    let mut plan = Plan::new(gpu);
    let shader = context.with_traversal(Shader::new(&WALK), 0, 3);
    plan.dispatch(shader, buffers.map(Binding::from), rays.len().div_ceil(64) as u32);
    gpu.submit(|encoder| plan.record(encoder));
    read(gpu, &results, rays.len())
}

/// The work of finding a closest hit, which shows a poor tree without timing anything.
pub fn mean_steps(built: &Built, rays: &[Ray]) -> f64 {
    let walked = walk(built, rays, ANYRAY_FORCE_OPAQUE);
    walked.iter().map(|ray| f64::from(ray.steps)).sum::<f64>() / rays.len() as f64
}

/// Builds or refits over pairs of corners, with a word of padding before each.
fn record_boxes(built: &Built, boxes: &[[Vec3; 2]], mode: Mode) {
    let words: Vec<_> = boxes.iter().flat_map(|[a, b]| [f32::NAN, a.x, a.y, a.z, b.x, b.y, b.z]).collect();
    let buffer = built.gpu().upload("boxes", &words).unwrap();
    let geometry = wgpu::BlasAabbGeometry { size: &BOXES, stride: 28, aabb_buffer: &buffer, primitive_offset: 4 };
    let entry =
        BlasBuildEntry { blas: &built.blases[0], geometry: wgpu::BlasGeometries::AabbGeometries(vec![geometry]) };
    let record = |encoder: &mut _| match mode {
        Mode::Build => built.context.build_acceleration_structures(encoder, [&entry], [&built.tlas]),
        Mode::Refit => built.context.refit_acceleration_structures(encoder, [&entry], [&built.tlas]),
    };
    built.gpu().submit(record).unwrap();
}

/// With `ALLOW_UPDATE`, they are built in another order and then refitted.
fn build_boxes(context: Context, boxes: &[[Vec3; 2]], flags: AccelerationStructureFlags) -> Built {
    let sizes = wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors: vec![BOXES] };
    let blas = context.create_blas(&blas_descriptor(flags), sizes).unwrap();
    let mut tlas = context.create_tlas(&tlas_descriptor(1, flags)).unwrap();
    tlas[0] = Some(TlasInstance::from_blas_untransformed(&blas));
    let built = Built { context, blases: vec![blas], tlas };
    if flags.contains(AccelerationStructureFlags::ALLOW_UPDATE) {
        record_boxes(&built, &[&boxes[9..], &boxes[..9]].concat(), Mode::Build);
        record_boxes(&built, boxes, Mode::Refit);
    } else {
        record_boxes(&built, boxes, Mode::Build);
    }
    built
}

/// Whether the ray touches the box between two corners, grown by `margin`.
fn touches(ray: &Ray, [a, b]: [Vec3; 2], margin: f64) -> bool {
    let (origin, direction) = (Vec3::from(ray.origin).as_dvec3(), Vec3::from(ray.direction).as_dvec3());
    let low = (a.min(b).as_dvec3() - margin - origin) / direction;
    let high = (a.max(b).as_dvec3() + margin - origin) / direction;
    a.is_finite() && b.is_finite() && low.min(high).max_element().max(0.0) <= low.max(high).min_element()
}

#[test]
fn each_box_that_a_ray_touches_is_offered_once() {
    let rng = &mut seeded(1);
    // Corners come in any order, and are on a lattice, so that some boxes are flat and some rays run in their faces.
    let on_lattice = |point: Vec3| (point * 16.0).round() / 16.0;
    let draw = |_| {
        let corner = rng.point();
        [corner, corner + rng.point() * 0.4].map(on_lattice)
    };
    let mut boxes: Vec<_> = (0..256).map(draw).collect();
    (boxes[3][0].x, boxes[70][1].y, boxes[255][1].z) = (f32::NAN, f32::INFINITY, f32::NEG_INFINITY);
    let mut rays = rays::scattered(rng, 300, 1.0);
    rays.extend((0..300).map(|i| ray(on_lattice(rng.point()), Vec3::AXES[i % 3] * rng.between(-1.0, 1.0))));
    on_every_tier(|gpu| {
        for flags in BUILDS.into_iter().chain([AccelerationStructureFlags::ALLOW_UPDATE]) {
            let built = build_boxes(context(gpu), &boxes, flags);
            assert_eq!((built.statistics(0).primitives, built.statistics(0).dropped), (253, 3));
            let walked = walk(&built, &rays, 0);
            assert!(walked.iter().filter(|ray| ray.candidates > 0).count() > 300);
            for (ray, offered) in rays.iter().zip(walked.iter().map(Walked::offered)) {
                for (index, &corners) in (0..).zip(&boxes) {
                    let allowed = touches(ray, corners, 1e-12)..=touches(ray, corners, 1e-4);
                    assert!(allowed.contains(&offered.contains(&index)), "{ray:?} and {corners:?}: {allowed:?}");
                }
            }
            assert!(walk(&built, &rays, ANYRAY_SKIP_AABBS).iter().all(|ray| ray.candidates == 0));
            assert!(built.cast(&rays[..50], 0xff).all.iter().all(Vec::is_empty), "a cast sees only triangles");
        }
    });
}

#[test]
fn each_triangle_of_a_pair_has_its_own_facing_which_a_mirror_does_not_change() {
    let rng = &mut seeded(2);
    // Crumpled, so that rays cross both triangles of some pairs.
    let part = shapes::sheet(11).map(|v| v + rng.point() * vec3(0.1, 0.1, 0.2)).shuffled(rng);
    let mirror = Affine3A::from_scale(vec3(1.0, -1.0, 1.0));
    let world = World { meshes: vec![vec![part]], instances: vec![placed(0, mirror)] };
    let expected = Expected::with_hits(&world, &rays::aimed(rng, &world, 1000));
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let mut meshes = Uploaded::all(gpu, &world);
            meshes[0][0].size.flags = AccelerationStructureGeometryFlags::empty();
            let built = Built::from_buffers(&context(gpu), &world, &meshes, flags);
            for (culling, keeps_anticlockwise) in [(ANYRAY_CULL_BACK_FACING, true), (ANYRAY_CULL_FRONT_FACING, false)] {
                for (walked, crossings) in walk(&built, &expected.rays, culling).iter().zip(&expected.crossings) {
                    if crossings.iter().all(|crossing| crossing.is_certain) {
                        let kept = crossings.iter().filter(|crossing| crossing.is_anticlockwise == keeps_anticlockwise);
                        assert_eq!(walked.offered(), kept.map(|crossing| crossing.ids[2]).collect::<Vec<_>>());
                    }
                }
            }
        }
    });
}

#[test]
fn each_geometry_has_its_own_opacity() {
    // Geometry i has i + 1 triangles, and only the last of them is in the rays' way. They share edges with their neighbours'.
    let strip = shapes::sheet(4);
    let part = |(i, corners)| std::iter::repeat_n([Vec3::splat(9.0); 3], i).chain([corners]).collect();
    let world = World::of_mesh(strip.active().enumerate().map(part).collect());
    let rays: Vec<_> = strip.active().map(|[a, b, c]| ray((a + b + c) / 3.0 - Vec3::Z, Vec3::Z)).collect();
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let mut meshes = Uploaded::all(gpu, &world);
            meshes[0]
                .iter_mut()
                .step_by(3)
                .for_each(|part| part.size.flags = AccelerationStructureGeometryFlags::empty());
            let built = Built::from_buffers(&context(gpu), &world, &meshes, flags);
            for (index, walked) in (0u32..).zip(walk(&built, &rays, 0)) {
                let expected = if index.is_multiple_of(3) { (vec![index], NONE) } else { (Vec::new(), index) };
                assert_eq!((walked.offered(), walked.committed), expected);
            }
        }
    });
}
