//! Renders scenes whose pictures are known, and checks what the scheduler promises.

mod files;
mod lights;
mod passes;
mod refusals;
mod scheduling;
mod surfaces;
mod textures;

use anyray_gpu::{Gpu, testing::top_tier};
use anyray_render::{BuiltIn, Look, Picture, Settings, Sky, Up, View, World};
use anyray_scene::{Geometry, Material, Scene};
use glam::{Affine3A, Vec3, Vec4, vec2, vec3};
use pollster::block_on;

/// The square from -1 to 1 in X and Y, facing +Z, with (0, 0) of its texture at the top left.
fn square() -> Geometry {
    let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)];
    let uvs = corners.map(|corner| vec2(1.0 + corner.x, 1.0 - corner.y) / 2.0).to_vec();
    Geometry {
        uvs: [uvs, Vec::new()],
        tangents: vec![Vec4::new(1.0, 0.0, 0.0, 1.0); 4],
        ..Geometry::new(corners.map(|corner| corner.extend(0.0)).to_vec(), vec![[0, 1, 2], [0, 2, 3]])
    }
}

/// The cube from -1 to 1, facing out.
fn cube() -> Geometry {
    let positions = (0..8).map(|i| Vec3::from_array([1, 2, 4].map(|bit| if i & bit == 0 { -1.0 } else { 1.0 })));
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    Geometry::new(positions.collect(), faces.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
}

fn place(scene: &mut Scene, geometry: Geometry, material: Material, transform: Affine3A) {
    let mesh = scene.add_mesh(Geometry { material: Some(scene.materials.len() as u32), ..geometry });
    scene.materials.push(material);
    scene.add_instance(mesh, transform);
}

fn scene_of(geometry: Geometry, material: Material) -> Scene {
    let mut scene = Scene::default();
    place(&mut scene, geometry, material, Affine3A::IDENTITY);
    scene
}

fn matte(albedo: f32) -> Material {
    Material { base_color: Vec3::splat(albedo).extend(1.0), specular: 0.0, ..Material::PLAIN }
}

/// Adds specks, far behind the camera, that use every feature of materials.
///
/// Tests that do this share their kernels, which take longer to compile than to run.
fn with_every_feature(mut scene: Scene) -> Scene {
    let texture = anyray_scene::Texture { image: scene.images.len() as u32, ..Default::default() };
    scene.images.push(anyray_scene::Image { name: "speck".into(), width: 1, height: 1, texels: vec![[255; 4]] });
    let rich = Material {
        base_color_texture: Some(texture),
        alpha_mode: anyray_scene::AlphaMode::Blend,
        double_sided: false,
        transmission: 0.5,
        clearcoat: 0.5,
        sheen_color: Vec3::ONE,
        anisotropy: 0.5,
        ..Material::PLAIN
    };
    let far = Affine3A::from_translation(Vec3::splat(1e4));
    place(&mut scene, square(), rich, far);
    place(&mut scene, square(), Material { unlit: true, ..Material::PLAIN }, far);
    scene
}

fn under(sky: f32) -> Look {
    Look { sky: Sky::Color(Vec3::splat(sky)), ..Look::default() }
}

/// Parallel rays from `eye` toward the origin, across `width` units.
fn parallel_view(size: [u32; 2], eye: Vec3, width: f32) -> View {
    let scale = size[0] as f32 / width;
    View { orthographic: true, fx: scale, fy: scale, ..View::look_at(size, eye, Vec3::ZERO, Up::Y, 1.0).unwrap() }
}

/// Exactly the square, from the front.
fn square_view(side: u32) -> View {
    parallel_view([side; 2], vec3(0.0, 0.0, 5.0), 2.0)
}

fn samples(count: u32) -> Settings {
    Settings { samples: 0..count, ..Settings::default() }
}

fn world(scene: &Scene, look: &Look) -> World {
    block_on(World::new(top_tier(), scene, look)).unwrap()
}

fn render(scene: &Scene, look: &Look, view: &View, settings: &Settings) -> Picture {
    block_on(world(scene, look).render(view, settings)).unwrap()
}

/// The built-in room, which has glass, an area light and paths of every length, and a view of it with odd sides.
fn room(gpu: &Gpu) -> (World, View) {
    let (scene, sky) = BuiltIn::Room.generate();
    let world = block_on(World::new(gpu, &scene, &Look { sky, ..Look::default() })).unwrap();
    (world, View::from_camera([37, 21], &scene.cameras[0]))
}

fn colors(picture: &Picture) -> impl Iterator<Item = Vec3> {
    picture.color.iter().map(|color| Vec3::from_slice(color))
}

fn mean(picture: &Picture) -> Vec3 {
    (colors(picture).map(Vec3::as_dvec3).sum::<glam::DVec3>() / picture.color.len() as f64).as_vec3()
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3, tolerance: f32, what: impl std::fmt::Display) {
    assert!(found.abs_diff_eq(expected, tolerance), "{what}: found {found}, expected {expected} ± {tolerance}");
}

/// Checks each pixel against a function of its column and row.
#[track_caller]
fn assert_pixels(picture: &Picture, tolerance: f32, expected: impl Fn(u32, u32) -> Vec3) {
    for (index, found) in (0..).zip(colors(picture)) {
        let (x, y) = (index % picture.width, index / picture.width);
        assert_near(found, expected(x, y), tolerance, format_args!("pixel {x}, {y}"));
    }
}
