//! No ray leaks through a closed mesh, and each edge and vertex has one owner.
//!
//! `ANYRAY_TEST_RAYS` raises the number of rays that are aimed at edges, on each tier.

use anyray::{Query, Ray};
use anyray_gpu::{Module, Plan, Shader};
use glam::{Affine3A, Vec3, Vec4, vec3};

use crate::common::{
    built::{BUILDS, Built, RowBuffers, read},
    check_against, on_every_tier,
    rays::ray,
    reference::Expected,
    seeded,
    shapes::{self, blob, cube, sphere},
    world::{Draw, Part, World, placed},
};

static AIM: Module = Module::new("aim_at_edges", &[], include_str!("shaders/aim_at_edges.wgsl"));
static TALLY: Module = Module::new("tally_crossings", &[], include_str!("shaders/tally_crossings.wgsl"));

const WORKGROUP: usize = 256;
const MAX_RAYS_AT_ONCE: usize = 1 << 22;

/// A closed mesh, placed, with points on both sides of it.
struct Solid {
    name: &'static str,
    world: World,
    origins: Vec<Vec4>,
    corners: Vec<Vec4>,
    is_convex: bool,
}

impl Solid {
    /// `part` is between 0.6 and 2 from the origin until it is `deformed`, and is then placed by `transform`.
    fn new(name: &'static str, part: Part, is_convex: bool, deformed: Affine3A, transform: Affine3A) -> Self {
        let rng = &mut seeded(1);
        let origin = |i: usize| {
            let is_inside = i.is_multiple_of(2);
            let point = if is_inside { rng.point() * 0.3 } else { rng.direction() * rng.magnitude(1.5, 10.0) };
            // Points of a lattice give rays that meet edges exactly, and rays that run in faces.
            let point = if i % 4 < 2 { (point * 4.0).round() / 4.0 } else { point };
            (transform * deformed).transform_point3(point).extend(f32::from(is_inside))
        };
        let origins = (0..1 << 16).map(origin).collect();
        let part = part.map(|v| deformed.transform_point3(v)).shuffled(rng);
        let corners = part.active().flatten().map(|v| transform.transform_point3(v).extend(0.0)).collect();
        let world = World { meshes: vec![vec![part]], instances: vec![placed(0, transform)] };
        Self { name, world, origins, corners, is_convex }
    }

    /// Makes, casts and judges the rays wholly on the GPU, so that there can be billions.
    fn check(&self, built: &Built, rays: usize) {
        let (gpu, workgroups) = (built.gpu(), rays.min(MAX_RAYS_AT_ONCE).div_ceil(WORKGROUP));
        let (count, rounds) = (workgroups * WORKGROUP, rays.div_ceil(workgroups * WORKGROUP));
        let [origins, corners] = [&self.origins, &self.corners].map(|points| gpu.upload("points", points).unwrap());
        let [rays, counts, tally] =
            [size_of::<Ray>() * count, 4 * count, 16].map(|bytes| gpu.buffer("rays", bytes as u64).unwrap());
        let rows = RowBuffers::new(gpu, count);
        let run = |module, buffers: [&wgpu::Buffer; 4]| {
            let mut plan = Plan::new(gpu);
            plan.dispatch(Shader::new(module), buffers.map(Into::into), workgroups as u32);
            gpu.submit(|encoder| plan.record(encoder));
        };
        for round in 0..rounds {
            run(&AIM, [&gpu.constant(&((round * count) as u32)), &origins, &corners, &rays]);
            built.submit(&rays, count, 0xff, Query::Count(counts.slice(..)));
            built.submit(&rays, count, 0xff, Query::Closest(rows.outputs()));
            run(&TALLY, [&origins, &counts, &rows.0[0], &tally]);
        }
        let [wrong_parity, contradicted, several, ran] = read::<[u32; 4]>(gpu, &tally, 1)[0];
        assert_eq!((wrong_parity, contradicted), (0, 0), "of {} rays at {}", rounds * count, self.name);
        assert!(several == 0 || !self.is_convex, "{several} rays leave {} more than once", self.name);
        assert_eq!(ran as usize, rounds * workgroups);
    }
}

/// A cube whose cells crowd toward its edges, so that most are slivers, which the quality build splits.
fn slivered_cube() -> Part {
    cube(12).map(|v| v.map(|x| (1.0 - (1.0 - x.abs()).powi(6)).copysign(x)))
}

#[test]
fn rays_at_edges_and_vertices_cross_an_odd_number_of_times_just_when_they_start_inside() {
    let rng = &mut seeded(2);
    let same = Affine3A::IDENTITY;
    let needle = Affine3A::from_quat(rng.rotation()) * Affine3A::from_scale(vec3(300.0, 1.0, 0.02));
    let slanted = Affine3A::from_quat(rng.rotation());
    let solids = [
        Solid::new("a cube", cube(8), true, same, same),
        Solid::new("an octahedron", shapes::octahedron().map(|v| v * 2.0), true, same, same),
        Solid::new("a sphere", sphere(12), true, same, same),
        Solid::new("a blob", blob(12), false, same, same),
        Solid::new("a needle", sphere(4), true, needle, same),
        Solid::new("a slanted box of slivers", slivered_cube(), true, slanted, same),
        Solid::new("a far blob", blob(8), false, Affine3A::from_translation(vec3(3e4, -1e3, 0.0)), same),
        Solid::new("a tiny cube", cube(4), true, Affine3A::from_scale(Vec3::splat(2f32.powi(-30))), same),
        Solid::new("a sheared instance", blob(8), false, same, rng.transform(100.0)),
    ];
    let total = std::env::var("ANYRAY_TEST_RAYS").map_or(1 << 16, |count| count.parse::<usize>().unwrap());
    on_every_tier(|gpu| {
        for (solid, flags) in solids.iter().flat_map(|solid| BUILDS.map(|flags| (solid, flags))) {
            solid.check(&Built::new(gpu, &solid.world, flags), total.div_ceil(solids.len() * BUILDS.len()));
        }
    });
}

fn crossing_times(part: Part, rays: &[Ray]) -> impl Iterator<Item = Vec<f32>> {
    let world = part.into();
    let found = check_against(&world, &Expected::new(&world, rays, 0xff));
    found.into_iter().flat_map(|(_, found)| found.all).map(|rows| rows.iter().map(|row| row.hit.t).collect())
}

#[test]
fn a_ray_through_diagonals_or_vertices_crosses_twice() {
    let rays = Vec3::AXES.map(|axis| [ray(axis * -5.0, axis), ray(axis * 5.0, -axis)]);
    for part in [cube(1), cube(2), shapes::octahedron()] {
        crossing_times(part, rays.as_flattened()).for_each(|times| assert_eq!(times, [4.0, 6.0]));
    }
}

#[test]
fn a_ray_that_only_touches_crosses_twice_or_not_at_all() {
    let mut rays = Vec::new();
    for (axis, side) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, along, across] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3]);
        for direction in [along, across, along + across, along - across] {
            rays.extend([
                ray(out * side - direction * 3.0, direction),
                ray(out * side + along - direction * 3.0, direction),
            ]);
        }
    }
    for part in [cube(1), cube(2), shapes::octahedron()] {
        crossing_times(part, &rays).for_each(|times| assert!(matches!(times.len(), 0 | 2), "{times:?}"));
    }
}

#[test]
fn an_edge_between_two_geometries_has_one_owner() {
    let faces = cube(2).active().map(|corners| [corners].into_iter().collect()).collect();
    let world = World::of_mesh(faces);
    let rays: Vec<_> =
        cube(4).positions.into_iter().map(|target| ray(vec3(0.25, 0.0, 0.0), target - Vec3::X / 4.0)).collect();
    for (_, found) in check_against(&world, &Expected::new(&world, &rays, 0xff)) {
        assert!(found.all.iter().all(|rows| rows.len() == 1));
    }
}
