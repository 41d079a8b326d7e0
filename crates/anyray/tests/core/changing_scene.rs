//! A `Scene` that changes, has many worlds and carries sensors. The Python package's tests go further, on one tier.

use std::ops::ControlFlow;

use anyray::{Columns, Error, Gpu, Instance, Mesh, Pose, Ray, Rays, Scene, SceneOptions, Sensor, WorldRay};
use anyray_gpu::testing::{every_tier, top_tier};
use glam::Vec3;
use pollster::block_on;

use crate::{
    common::{
        on_every_tier,
        rays::{aimed, ray},
        reference::Expected,
        seeded,
        shapes::{self, sheet},
        world::World,
    },
    host_scene::{ask_everything, meshes_of},
};

/// The reference works in the scene's own coordinates.
fn scene_with(gpu: &Gpu, worlds: u32, world: &World) -> Scene {
    let mut scene = Scene::new(gpu, &SceneOptions { worlds, recentre: false, ..SceneOptions::default() }).unwrap();
    for mesh in meshes_of(world) {
        scene.add_mesh(&mesh).unwrap();
    }
    scene.add_instances(&world.instances).unwrap();
    scene.commit().unwrap();
    scene
}

fn in_world(rays: &[Ray], world: u32) -> Rays<'_> {
    Rays::from_fn(rays.len(), move |first, run| {
        run.iter_mut().zip(&rays[first..]).for_each(|(wide, &ray)| *wide = WorldRay { world, ..ray.into() });
    })
}

#[test]
fn moved_worlds_agree_with_brute_force_through_rays_and_sensors() {
    let rng = &mut seeded(1);
    let mut before = shapes::crowd(rng, 24);
    before.instances.iter_mut().zip([2, 0].repeat(12)).for_each(|(instance, world)| instance.world = world);
    let mut after = before.clone();
    after
        .instances
        .iter_mut()
        .zip(shapes::crowd(rng, 24).instances)
        .for_each(|(old, new)| old.transform = new.transform);
    after.meshes[1].iter_mut().flat_map(|part| &mut part.positions).for_each(|p| *p += Vec3::Y * p.x * p.x);
    let moved: Vec<_> = after.meshes[1].iter().flat_map(|part| &part.positions).map(Vec3::to_array).collect();
    let (ids, transforms): (Vec<_>, Vec<_>) = (0..).zip(after.instances.iter().map(|placed| placed.transform)).unzip();

    let rays = aimed(rng, &after, 300);
    let expected = [0, 1, 2].map(|world| {
        let mut alone = after.clone();
        alone.instances.iter_mut().filter(|instance| instance.world != world).for_each(|instance| instance.mask = 0);
        Expected::new(&alone, &rays, 0xff)
    });
    on_every_tier(|gpu| {
        let mut scene = scene_with(gpu, 3, &before);
        // The first move builds a tree that can be refitted, and the second refits it.
        for positions in [&vec![[0.0; 3]; moved.len()], &moved] {
            scene.set_vertices(1, positions).unwrap();
            scene.set_transforms(&ids, &transforms).unwrap();
            scene.commit().unwrap();
        }
        block_on(scene.validate()).unwrap();
        let sensor = Sensor::beams(gpu, &rays).unwrap();
        for (world, expected) in (0..).zip(&expected) {
            let pose = [Pose { transform: Instance::of(0).transform.map(f64::from), world }];
            expected.check(&ask_everything(&scene, || in_world(&rays, world)));
            expected.check(&ask_everything(&scene, || Rays::from_sensor(&sensor, &pose)));
        }
    });
}

#[test]
fn a_scene_that_outgrows_one_binding_keeps_what_it_had() {
    let mut scene = scene_with(&every_tier()[0], 1, &sheet(1).into());
    // Triangles with no area are quick to build, and reserve as much as any others.
    let filler = vec![[0; 3]; 100_000];
    while scene.context().heap_buffers().len() == 1 {
        scene.add_mesh(&Mesh::new(&[[0.0_f32; 3]], &filler)).unwrap();
    }
    let behind =
        scene.add_mesh(&Mesh::new(&[[0.0, 0.0, 2.0], [9.0, 0.0, 2.0], [0.0, 9.0, 2.0]], &[[0, 1, 2]])).unwrap();
    scene.add_instances(&[Instance::of(behind)]).unwrap();
    scene.commit().unwrap();
    let hits = block_on(scene.cast_all(&[ray(Vec3::new(0.5, 0.25, -1.0), Vec3::Z)])).unwrap().rows;
    assert_eq!((hits.t, hits.instance), (vec![1.0, 3.0], vec![0, 1]));
}

#[test]
fn misuse_is_refused() {
    let (mut scene, rays) = (scene_with(top_tier(), 2, &sheet(1).into()), [ray(Vec3::ZERO, Vec3::Z); 3]);
    assert_eq!(block_on(scene.count(in_world(&rays, 2))), Err(Error::NoSuch { what: "world", index: 2, count: 2 }));
    assert_eq!(block_on(scene.count(in_world(&rays, 1).watch(&|| ControlFlow::Break(())))), Err(Error::Interrupted));
    let short = block_on(scene.cast_into(&rays, Columns { t: &mut [0.0; 2], ..Columns::default() }));
    assert!(matches!(short, Err(Error::WrongLength { given: 2, needed: 3, .. })));
    let (foreign, pose) = (Sensor::beams(&every_tier()[0], &rays).unwrap(), [Pose { transform: [0.0; 12], world: 0 }]);
    assert_eq!(block_on(scene.count(Rays::from_sensor(&foreign, &pose))).is_err(), every_tier().len() > 1);

    assert!(matches!(scene.set_masks(&[0, 1], &[0, 0]), Err(Error::NoSuch { what: "instance", .. })));
    assert!(matches!(scene.set_vertices(0, &[[0.0; 3]]), Err(Error::WrongLength { what: "vertices", .. })));
    assert!(scene.is_committed() && scene.instances()[0].mask == 0xff);
    scene.set_masks(&[0], &[0]).unwrap();
    assert_eq!(block_on(scene.count(&rays)), Err(Error::Uncommitted));
}
