//! Each misuse of a query that wgpu defines.

use fastrand::Rng;
use glam::{Affine3A, Vec3};

use crate::{
    harness::{Brief, Program, assert_agree, lowered, on_both},
    rays::Ray,
    world::{Geometry, Model, Placement, World},
};

/// After each of ten steps: the candidate, the committed hit, and what Proceed and the vertex functions returned.
type Steps = [Brief; 30];

/// A ray that meets nothing, a box, a triangle or an opaque triangle at t = 2.5, by its `lane`. With one primitive
/// on its way, candidates have only one order.
fn ray(lane: u32, script: u32) -> Ray {
    let origin = Vec3::new(10.0 * lane as f32 + 0.2, 0.3, -2.5);
    Ray { origin, t_min: 0.0, direction: Vec3::Z, t_max: 9.0, flags: 0, cull_mask: 0xff, acceptance: 0, seed: script }
}

fn run(context: &anyray::Context, rays: &[Ray]) -> Vec<Steps> {
    let model = |has_boxes, is_opaque, corners| Model { has_boxes, geometries: vec![Geometry { is_opaque, corners }] };
    let triangle = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    let models = vec![
        model(true, false, vec![-Vec3::ONE, Vec3::ONE]),
        model(false, false, triangle.clone()),
        model(false, true, triangle),
    ];
    let place = |model| Some(Placement::plain(model, Affine3A::from_translation(10.0 * (model + 1) as f32 * Vec3::X)));
    let tlas = World { models, slots: (0..3).map(place).collect() }.build(context);
    Program::new(context, include_str!("shaders/misuse.wgsl")).run(rays, &[&[&tlas]])
}

/// Initialise, proceed, confirm, generate, proceed.
const ORDINARY_SCRIPT: u32 = 0o24321;

fn terminates_before_proceeding(script: u32) -> bool {
    let calls: Vec<_> = (0..10).map(|step| script >> (3 * step) & 7).filter(|call| matches!(call, 1 | 2 | 6)).collect();
    calls.array_windows().any(|pair| *pair == [1, 6])
}

/// wgpu promises that the next Proceed returns false, but on Vulkan it drops a Terminate that comes before the first.
#[test]
fn terminating_before_proceeding_ends_the_query() {
    let rays: Vec<_> = (0..32).map(|lane| ray(lane % 4, 0o2261)).collect();
    assert!(run(&lowered(), &rays).iter().all(|steps| *steps == Steps::default()));
}

#[test]
fn calls_in_any_order_agree() {
    let rng = &mut Rng::with_seed(1);
    // Every script of up to four calls that ends in a Proceed, and then random long ones.
    let short = (0..0o10000).map(|script| 0o20000 | script);
    let mut rays: Vec<_> = short.flat_map(|script| [1, 2].map(|lane| ray(lane, script))).collect();
    for _ in 0..4096 {
        // A distance may be before the ray's start, or past its end or its committed hit.
        let (t_min, t_max) = [(0.0, 9.0), (2.2, 9.0), (0.0, 2.8)][rng.usize(..3)];
        let flags = [0, naga::RayFlag::TERMINATE_ON_FIRST_HIT.bits()][rng.usize(..2)];
        rays.push(Ray { t_min, t_max, flags, ..ray(rng.u32(..4), rng.u32(..) << 6 | 0o21) });
    }
    for ray in rays.iter_mut().filter(|ray| terminates_before_proceeding(ray.seed)) {
        ray.seed = 0;
    }
    let (native, lowered) = on_both(|context| run(context, &rays));
    for kind in [1.0, 2.0] {
        assert!(native.iter().any(|steps| steps[28][0] == kind));
    }
    assert_agree(&rays, &native, &lowered);
}

#[test]
fn invalid_rays_are_ignored() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let invalid = |good: Ray| {
        let mut rays = vec![
            Ray { t_min: -1.0, ..good },
            Ray { t_min: nan, ..good },
            Ray { t_min: 3.0, t_max: 2.0, ..good },
            Ray { t_max: -1.0, ..good },
            Ray { t_max: nan, ..good },
        ];
        for (axis, value) in (0..3).flat_map(|axis| [nan, infinity, -infinity].map(|value| (axis, value))) {
            let (mut origin, mut direction) = (good.origin, good.direction);
            (origin[axis], direction[axis]) = (value, value);
            rays.extend([Ray { origin, ..good }, Ray { direction, ..good }]);
        }
        rays
    };
    let mut rays: Vec<_> = (1..4).flat_map(|lane| invalid(ray(lane, ORDINARY_SCRIPT))).collect();
    rays.resize(96, ray(0, 0));
    let (native, ours) = on_both(|context| run(context, &rays));
    assert_agree(&rays, &native, &ours);
    assert!(ours.iter().all(|steps| *steps == Steps::default()));

    // wgpu calls these invalid too, but passes them on to the driver.
    let good = ray(1, ORDINARY_SCRIPT);
    let mut rays = [good; 32];
    rays[0] = Ray { origin: Vec3::new(10.0, 0.0, 0.0), direction: Vec3::ZERO, ..good };
    rays[1] = Ray { t_min: infinity, t_max: infinity, ..good };
    let ours = run(&lowered(), &rays);
    assert_eq!(ours[..2], [Steps::default(); 2]);
    assert_eq!(ours[2][28], [2.0, 3.0, 0.0, 0.0]);
}
