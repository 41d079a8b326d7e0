//! Every crossing once and in order, ties by index, and the same bits however the work is scheduled.

use anyray::{Gpu, Instance, Ray};
use anyray_gpu::{Module, Plan, Shader, testing::top_tier};
use glam::{Vec3, vec3};

use crate::common::{
    built::{BUILDS, Built, Row, least_refilled, read},
    check, on_every_tier,
    rays::{self, aimed, ray},
    seeded,
    shapes::{self, sheet},
    world::{Draw, Part, World},
};

#[test]
fn every_sheet_is_crossed_once() {
    let rng = &mut seeded(1);
    for count in [30, 1000] {
        // The last two are at one depth.
        let depths: Vec<_> = (1..count).chain([count - 1]).map(|depth| depth as f32).collect();
        let sheets = depths.iter().map(|&depth| sheet(1).map(|v| v + Vec3::Z * depth));
        let world = sheets.fold(Part::default(), Part::join).into();
        let on_the_diagonal = vec3(0.5, 0.5, 0.0);
        let origins = [on_the_diagonal, Vec3::ZERO, rng.point().with_z(0.0), rng.point().with_z(0.0)];
        for (_, found) in check(&world, &origins.map(|origin| ray(origin, Vec3::Z))) {
            for rows in found.all {
                assert!(rows.iter().map(|row| row.hit.t).eq(depths.iter().copied()));
                assert!(rows.iter().map(|row| row.hit.primitive / 2).eq(0..count));
            }
        }
    }
}

#[test]
fn a_tie_goes_to_the_lowest_instance_then_geometry_then_primitive() {
    let rng = &mut seeded(2);
    // All lie in one plane across the rays, so their distances are equal to the bit.
    let mut patches = |count| shapes::soup(rng, count, 0.6).map(|v| v.with_z(0.0));
    let meshes = vec![vec![patches(5), patches(40), patches(300)], vec![patches(20), patches(20)]];
    let shifted = |mesh, x| {
        let mut instance = Instance::of(mesh);
        instance.transform[3] = x;
        instance
    };
    let instances = (0..12).map(|i| shifted(usize::from(i % 4 != 3), 3.0 - i as f32 / 2.0)).collect();
    let draw = |_| {
        let side = if rng.bool() { 1.0 } else { -1.0 };
        ray((rng.point() * vec3(3.0, 1.0, 0.0)).with_z(side), (rng.point() * 0.2).with_z(-side))
    };
    let rays: Vec<_> = (0..400).map(draw).collect();
    for (_, found) in check(&World { meshes, instances }, &rays) {
        assert!(found.all.iter().filter(|rows| rows.len() > 1).count() > 300);
        for (closest, rows) in found.closest.iter().zip(&found.all).filter(|(_, rows)| !rows.is_empty()) {
            assert!(rows.iter().all(|row| row.hit.t == 1.0));
            assert_eq!(Some(closest.ids()), rows.iter().map(Row::ids).min());
        }
    }
}

#[test]
fn a_split_triangle_is_crossed_once_even_where_it_is_cut() {
    let rng = &mut seeded(5);
    // Small triangles leave room for the pieces of the large ones, whose cuts fall on multiples of powers of two.
    let slanted = sheet(1).map(|v| v.with_z(0.5 * v.x + 0.25 * v.y) * 4.0);
    let world = World::of_mesh(vec![slanted, shapes::slivers(rng, 30, 0.05), shapes::soup(rng, 1500, 0.002)]);
    let at_a_cut = |_| {
        let target = (rng.point() * 15.0).round() / 4.0;
        let direction = Vec3::Z + (rng.point() * 2.0).round().with_z(0.0) / 4.0;
        ray(target.with_z(0.5 * target.x + 0.25 * target.y) - direction * 8.0, direction)
    };
    let mut rays: Vec<_> = (0..1000).map(at_a_cut).collect();
    rays.extend(aimed(rng, &world.meshes[0][1].clone().into(), 1000));
    for [(fast, _), (quality, found)] in check(&world, &rays).as_chunks().0 {
        assert!(quality.statistics(0).leaves > fast.statistics(0).leaves + 100);
        assert!(found.all[..1000].iter().all(|rows| rows.iter().filter(|row| row.owner.geometry == 0).count() == 1));
    }
}

fn fuses_fma(gpu: &Gpu) -> bool {
    static RESIDUAL: Module = Module::new(
        "residual",
        &[],
        "@group(0) @binding(0) var<storage, read_write> x: vec2f;
        @compute @workgroup_size(1) fn main() { x.x = fma(x.x, x.x, -x.y); }",
    );
    let numbers = gpu.upload("numbers", &[1.1f32, 1.1 * 1.1]).unwrap();
    gpu.submit(|encoder| Plan::new(gpu).dispatch(Shader::new(&RESIDUAL), [(&numbers).into()], 1).record(encoder));
    read::<f32>(gpu, &numbers, 1) != [0.0]
}

/// Rounding decides which of these is first, and their boxes are flat, so no box may be culled a moment too soon.
#[test]
fn the_closest_of_overlapping_coplanar_triangles_is_the_first_of_all_hits() {
    let rng = &mut seeded(3);
    // `docs/exactness.md` promises this of the thinnest slivers only where the driver fuses.
    let thinnest = if fuses_fma(top_tier()) { 1e-4 } else { 1e-2 };
    for width in [1.0, 0.1, thinnest] {
        let flat = shapes::slivers(rng, 40, width).map(|v| v.with_y(0.0));
        let copies = vec![flat; 12].into_iter().fold(Part::default(), Part::join);
        let world = copies.shuffled(rng).into();
        check(&world, &aimed(rng, &world, 400));
    }
}

/// Whether the last large cast chose the refilled schedule, by leaving the plain one no workgroups.
fn was_refilled(gpu: &Gpu) -> bool {
    let schedule = gpu.scratch("the cast's schedule", 16).unwrap();
    let [workgroups, one, ..] = read::<[u32; 4]>(gpu, &schedule, 1)[0];
    assert_eq!(one, 1, "no schedule was chosen");
    gpu.submit(|encoder| encoder.clear_buffer(&schedule, 0, None));
    workgroups == 0
}

#[test]
fn answers_have_the_same_bits_under_either_schedule_and_on_any_tier() {
    let rng = &mut seeded(4);
    let world = shapes::crowd(rng, 60);
    let count = least_refilled(top_tier());
    // In this order most rays travel together, and in any other few do.
    let views = [vec3(9.0, 4.0, 7.0), vec3(-9.0, 1.0, 0.0), vec3(0.0, -8.0, -5.0)];
    let mut rays = views.map(|eye| rays::camera(eye, (count * 3 / 10).isqrt())).concat();
    rays.extend(aimed(rng, &world, count - rays.len()));
    let mut order: Vec<_> = (0..count).collect();
    rng.shuffle(&mut order);
    let shuffled: Vec<Ray> = order.iter().map(|&index| rays[index]).collect();
    for flags in BUILDS {
        let tiers = on_every_tier(|gpu| {
            let [found, again] = [(&rays, false), (&shuffled, true)].map(|(rays, is_unrelated)| {
                let found = Built::new(gpu, &world, flags).cast(rays, 0xff);
                assert!(!gpu.tiers().subgroups || was_refilled(gpu) == is_unrelated);
                found
            });
            for (place, &index) in order.iter().enumerate() {
                assert_eq!((found.closest[index], &found.all[index]), (again.closest[place], &again.all[place]));
            }
            found
        });
        assert!(tiers[0].all.iter().filter(|rows| rows.len() > 2).count() > count / 4);
        assert!(tiers.iter().all(|found| found.closest == tiers[0].closest && found.all == tiers[0].all));
    }
}

#[test]
fn the_thinnest_slivers_lose_no_crossing_to_their_cuts() {
    let rng = &mut seeded(30);
    let (mut positions, mut rays) = (Vec::new(), Vec::new());
    for index in 0..60 {
        let (start, end) = (rng.point() * 0.5, rng.point() * 0.5);
        let corners = [start, end, end + rng.point().normalize() * 10f32.powi(-5 - index % 3)];
        positions.extend(corners);
        for _ in 0..200 {
            let target = start.lerp(corners[1].midpoint(corners[2]), rng.f32());
            let origin = target + rng.point() * 0.01;
            rays.push(Ray::new(origin.into(), (target - origin).into()));
        }
    }
    let triangles = (0..60).map(|index| [3 * index, 3 * index + 1, 3 * index + 2]).collect();
    // Small triangles out of the way leave the slivers all of the budget for cuts.
    let filler = shapes::soup(rng, 3000, 1e-3).map(|point| point + 100.0);
    let world = World::of_mesh(vec![Part { positions, triangles }, filler]);
    on_every_tier(|gpu| {
        let [whole, cut] = BUILDS.map(|flags| Built::new(gpu, &world, flags));
        assert!(cut.statistics(0).leaves > whole.statistics(0).leaves + 500);
        let [whole, cut] =
            [whole, cut].map(|built| built.cast(&rays, 0xff).all.iter().map(Vec::len).collect::<Vec<_>>());
        assert!(whole.iter().sum::<usize>() > rays.len() / 4);
        assert_eq!(whole.iter().zip(&cut).filter(|(a, b)| a != b).count(), 0);
    });
}
