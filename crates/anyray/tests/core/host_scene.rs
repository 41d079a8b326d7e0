//! `Scene`, which takes meshes and rays in host memory, and casts too large for one dispatch.

use anyray::{Gpu, Hit, HitIds, Hits, Instance, Mesh, MeshPart, Options, Query, Ray, Rays, Scene, Tiers};
use glam::Vec3;
use pollster::block_on;
use wgpu::{BufferUsages, util::DeviceExt};

use crate::common::{
    built::{Built, FAST, Found, Row, read},
    on_every_tier, on_tier, on_top_tier,
    rays::{aimed, ray},
    reference::Expected,
    seeded,
    shapes::{self, sheet},
    world::{Part, World},
};

/// A little more than one dispatch takes, and than the smallest storage binding holds.
const MANY_RAYS: usize = (1 << 22) + 1000;

pub fn meshes_of(world: &World) -> Vec<Mesh<'_>> {
    fn part(part: &Part) -> MeshPart<'_> {
        MeshPart { positions: bytemuck::cast_slice(&part.positions), triangles: &part.triangles, is_opaque: true }
    }
    world.meshes.iter().map(|parts| Mesh { parts: parts.iter().map(part).collect() }).collect()
}

fn scene_of(gpu: &Gpu, world: &World) -> Scene {
    let scene = Scene::build(gpu, &meshes_of(world), &world.instances).unwrap();
    block_on(scene.validate()).unwrap();
    scene
}

fn rows(hits: &Hits) -> Vec<Row> {
    let row = |i: usize| Row {
        hit: Hit { t: hits.t[i], uv: hits.uv[i], primitive: hits.primitive[i] },
        owner: HitIds { instance: hits.instance[i], geometry: hits.geometry[i] },
        normal: hits.normal[i],
    };
    (0..hits.t.len()).map(row).collect()
}

fn cast(scene: &Scene, rays: &[Ray]) -> Found {
    ask_everything(scene, || rays.into())
}

pub fn ask_everything<'a>(scene: &Scene, rays: impl Fn() -> Rays<'a>) -> Found {
    let crossings = block_on(scene.cast_all(rays())).unwrap();
    assert!(crossings.rays.is_sorted());
    let mut all = vec![Vec::new(); rays().count()];
    crossings.rays.iter().zip(rows(&crossings.rows)).for_each(|(&ray, row)| all[ray as usize].push(row));
    assert!(all.iter().all(|rows| rows.is_sorted_by_key(|row| (row.hit.t, row.ids()))));
    assert!(block_on(scene.count(rays())).unwrap().into_iter().eq(all.iter().map(|rows| rows.len() as u32)));
    Found {
        closest: rows(&block_on(scene.cast(rays())).unwrap()),
        any: rows(&block_on(scene.cast_any(rays())).unwrap()),
        all,
    }
}

#[test]
fn it_agrees_with_brute_force() {
    let rng = &mut seeded(1);
    let mut world = shapes::crowd(rng, 25);
    world.instances.extend_from_within(..5);
    let expected = Expected::with_hits(&world, &aimed(rng, &world, 500));
    on_every_tier(|gpu| expected.check(&cast(&scene_of(gpu, &world), &expected.rays)));
}

#[test]
fn it_may_be_empty_and_so_may_its_rays() {
    let nothing = World { meshes: vec![Vec::new(), vec![Part::default()]], instances: vec![Instance::of(1)] };
    on_every_tier(|gpu| {
        for world in [&World::default(), &nothing, &sheet(1).into()] {
            for rays in [&[][..], &[ray(Vec3::Z, Vec3::Z)]] {
                Expected::new(world, rays, 0xff).check(&cast(&scene_of(gpu, world), rays));
            }
        }
    });
}

/// Every seventh ray hits `sheet(1)`, at a distance that tells its index.
fn many_rays() -> Vec<Ray> {
    let numbered =
        |i: usize| ray(Vec3::new(0.5, 0.25, -1.0 - i as f32), if i.is_multiple_of(7) { Vec3::Z } else { Vec3::ZERO });
    (0..MANY_RAYS).map(numbered).collect()
}

#[test]
fn all_hits_of_more_rays_than_a_binding_holds() {
    let all = on_tier(0, |gpu| block_on(scene_of(gpu, &sheet(1).into()).cast_all(&many_rays()))).unwrap();
    assert!(all.rays.iter().copied().eq((0..MANY_RAYS as u64).step_by(7)));
    assert!(all.rows.t.iter().zip(&all.rays).all(|(&t, &ray)| t == 1.0 + ray as f32));
}

#[test]
fn one_cast_of_more_rays_than_a_dispatch_takes() {
    on_top_tier(|gpu| {
        let built = Built::new(gpu, &sheet(1).into(), FAST);
        let rays = gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(&many_rays()),
            usage: BufferUsages::STORAGE,
        });
        let counts = gpu.upload("counts", &vec![u32::MAX; MANY_RAYS + 1]).unwrap();
        built.submit(&rays, MANY_RAYS, 0xff, Query::Count(counts.slice(..)));
        let expected = (0..MANY_RAYS).map(|i| u32::from(i.is_multiple_of(7))).chain([u32::MAX]);
        assert!(read::<u32>(gpu, &counts, MANY_RAYS + 1).into_iter().eq(expected));
    });
}

#[test]
fn a_mesh_too_large_for_one_build_keeps_its_own_indices() {
    const SIDE: u32 = 900;
    let positions: Vec<_> =
        (0..(SIDE + 1).pow(2)).map(|i| [(i % (SIDE + 1)) as f32, (i / (SIDE + 1)) as f32, 0.0]).collect();
    let cell = |i: u32| [[0, 1, SIDE + 1], [1, SIDE + 2, SIDE + 1]].map(|corners| corners.map(|c| i + i / SIDE + c));
    let triangles: Vec<_> = (0..SIDE * SIDE).flat_map(cell).collect();
    let (first, second) = triangles.split_at(1000);
    let parts = [first, second].map(|triangles| MeshPart { positions: &positions, triangles, is_opaque: true }).into();
    let mut lowered = Instance::of(0);
    lowered.transform[11] = -1.0;
    let chosen: Vec<_> = (0..triangles.len() as u32).step_by(251).collect();
    let down_onto = |&triangle: &u32| {
        let within = [0.25, 0.75][triangle as usize % 2];
        Ray::new([(triangle / 2 % SIDE) as f32 + within, (triangle / 2 / SIDE) as f32 + within, 2.0], [0.0, 0.0, -1.0])
    };
    let rays: Vec<_> = chosen.iter().map(down_onto).collect();
    on_tier(0, |first| {
        // `ANYRAY_TIERS` may have left out the tier with the small bindings.
        let options = Options { tiers: Some(Tiers::BASELINE), ..Options::from_env().unwrap() };
        let gpu =
            &if first.tiers() == Tiers::BASELINE { first.clone() } else { block_on(Gpu::open(&options)).unwrap() };
        let scene = Scene::build(gpu, &[Mesh { parts }], &[lowered, Instance::of(0)]).unwrap();
        // Only a forced tier has larger ones.
        let pieces = if gpu.max_binding_bytes() <= 128 << 20 { 2 } else { 1 };
        assert_eq!((scene.meshes().count(), scene.context().heap_buffers().len()), (pieces, pieces));
        let hits = block_on(scene.cast(&rays)).unwrap();
        for (row, &triangle) in chosen.iter().enumerate() {
            let expected = if triangle < 1000 { (2.0, 1, 0, triangle) } else { (2.0, 1, 1, triangle - 1000) };
            assert_eq!((hits.t[row], hits.instance[row], hits.geometry[row], hits.primitive[row]), expected);
        }
        assert!(block_on(scene.count(&rays)).unwrap().iter().all(|&count| count == 2));
        gpu.release_scratch();
    });
}

#[test]
fn very_short_directions_along_an_axis_do_not_leak() {
    let rng = &mut seeded(22);
    let world = World::from(sheet(40));
    let ray = |index: i32| {
        let above = [rng.f32() - 0.5, rng.f32() - 0.5, 50.0];
        Ray::new(above, [0.0, 0.0, -(10f32.powi(-12 - index % 5))])
    };
    let rays: Vec<_> = (0..3000).map(ray).collect();
    on_every_tier(|gpu| assert_eq!(block_on(scene_of(gpu, &world).count(&rays)).unwrap(), [1; 3000]));
}
