use anyray_render::Rect;
use anyray_scene::{Instance, Texture};

use crate::*;

#[test]
fn a_scene_that_contradicts_itself_is_refused() {
    let textured = Material { normal_texture: Some(Texture::default()), ..Material::PLAIN };
    let cases = [
        (Scene::from(Geometry { triangles: vec![[0, 1, 4]], ..square() }), "an index past its vertices"),
        (Scene::from(Geometry { normals: vec![Vec3::Z], ..square() }), "a vertex attribute"),
        (Scene::from(Geometry { material: Some(0), ..square() }), "a material that is not there"),
        (scene_of(square(), textured), "an image that is not there"),
        (
            Scene { instances: vec![Instance { mesh: 0, transform: Affine3A::IDENTITY }], ..Scene::default() },
            "a mesh that",
        ),
    ];
    for (scene, cause) in cases {
        let error = block_on(World::new(top_tier(), &scene, &under(1.0))).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(block_on(World::new(top_tier(), &Scene::default(), &under(f32::NAN))).is_err());
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let (view, plain) = (square_view(8), samples(4));
    let cases = [
        (view, samples(0), "empty"),
        (view, Settings { crop: Some(Rect { x: 4, y: 0, width: 5, height: 1 }), ..plain.clone() }, "outside the 8x8"),
        (view, Settings { noise: Some(0.1), samples: 4..8, ..plain.clone() }, "adaptive"),
        (view, Settings { bounces: u32::MAX, ..plain.clone() }, "bounces"),
        (view.resized([60_000; 2]), plain.clone(), "past the limit"),
        (View { fx: 0.0, ..view }, plain.clone(), "intrinsics"),
        (View { camera_to_world: [[1.0; 4]; 4], ..view }, plain, "camera_to_world"),
    ];
    for (view, settings, cause) in cases {
        let error = settings.check(&view).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn broken_geometry_is_left_out_and_spoils_nothing() {
    let mut scene = scene_of(square(), matte(0.5));
    let glowing = Material { emission: Vec3::ONE, ..matte(0.5) };
    let mut broken = square();
    broken.positions[0] = Vec3::NAN;
    place(&mut scene, broken, glowing.clone(), Affine3A::from_translation(Vec3::Z));
    place(&mut scene, square(), glowing, Affine3A::ZERO);
    place(&mut scene, Geometry::default(), matte(0.5), Affine3A::IDENTITY);
    assert_pixels(&render(&scene, &under(1.0), &square_view(4), &samples(16)), 1e-5, |_, _| Vec3::splat(0.5));
}
