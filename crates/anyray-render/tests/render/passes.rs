use anyray_render::Passes;
use anyray_scene::Bounds;

use crate::*;

#[test]
fn depth_and_id_are_those_of_pixel_centres() {
    let mut scene = Scene::default();
    place(&mut scene, square(), matte(0.5), Affine3A::from_translation(vec3(-1.0, 0.0, -3.0)));
    place(&mut scene, square(), matte(0.5), Affine3A::from_translation(vec3(1.0, 0.3, -5.0)));
    let view = View::perspective([15, 10], Affine3A::IDENTITY, 1.0);
    let passes = Passes { depth: true, id: true, normal: true, albedo: false };
    let picture =
        render(&scene, &under(1.0), &view.resized([30, 20]), &Settings { passes, transparent: true, ..samples(64) });
    let focal = 10.0 / 0.5f32.tan();
    for index in 0..30 * 20 {
        let slope = vec2((index % 30) as f32 - 14.5, 9.5 - (index / 30) as f32) / focal;
        let meets = |depth: f32, centre: glam::Vec2| (slope * depth - centre).abs().max_element() < 1.0;
        let (id, depth) = match (meets(3.0, vec2(-1.0, 0.0)), meets(5.0, vec2(1.0, 0.3))) {
            (true, _) => (0, 3.0),
            (false, true) => (1, 5.0),
            (false, false) => (u32::MAX, f32::INFINITY),
        };
        assert_eq!(picture.id[index], id);
        assert!(picture.depth[index] == depth || (picture.depth[index] - depth).abs() < 1e-5);
        let [red, _, _, alpha] = picture.color[index];
        assert_eq!(picture.normal[index], [0.0, 0.0, alpha]);
        assert!(red <= 0.5001 * alpha && red >= 0.3 * alpha, "{red} is not premultiplied by {alpha}");
    }
    let area = picture.color.iter().map(|color| color[3]).sum::<f32>() / (focal * focal);
    assert!((area - (4.0 / 9.0 + 4.0 / 25.0)).abs() < 1e-3, "{area}");
}

#[test]
fn framed_views_show_the_whole_box_and_little_more() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let mut vector = || vec3(rng.f32(), rng.f32(), rng.f32());
        let (min, half) = (vector() * 10.0 - 5.0, vector().powf(3.0) + 0.001);
        let (size, up) = ([rng.u32(50..400), rng.u32(50..400)], rng.choice([Up::X, Up::Y, Up::Z]).unwrap());
        let views = View::framing(size, Some(Bounds { min, max: min + 2.0 * half }), up, 0.6, rng.u32(1..5));
        let mut farthest = 0.0f32;
        for view in views {
            view.check().unwrap();
            assert!(view.transform().matrix3.y_axis.dot(up.axis().into()) > 0.7);
            for corner in cube().positions {
                let seen = view.transform().inverse().transform_point3(min + half + half * corner);
                assert!(seen.z < 0.0);
                farthest =
                    farthest.max((seen.truncate() / seen.z * view.fx / vec2(view.cx, view.cy)).abs().max_element());
            }
        }
        assert!((0.9..1.0).contains(&farthest), "{farthest}");
    }
}
