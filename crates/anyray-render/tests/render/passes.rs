use anyray_render::Passes;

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
fn framed_views_show_the_whole_scene_and_little_more() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let mut vector = || vec3(rng.f32(), rng.f32(), rng.f32());
        let (corner, sides) = (vector() * 10.0 - 5.0, vector().powf(3.0) + 0.001);
        let points: Vec<_> = (0..12).map(|_| vector()).collect();
        let placed = Affine3A::from_translation(corner) * Affine3A::from_scale(sides);
        let mut scene = Scene::default();
        let triangles = (0..4).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        place(&mut scene, Geometry::new(points.clone(), triangles), Material::PLAIN, placed);
        let (size, up) = ([rng.u32(100..400), rng.u32(100..400)], rng.choice([Up::X, Up::Y, Up::Z]).unwrap());
        let mut farthest = 0.0f32;
        for view in View::framing(size, &scene, up, 0.6, rng.choice([1, 1, 2, 5, 101]).unwrap()) {
            view.check().unwrap();
            assert!(view.transform().matrix3.y_axis.dot(up.axis().into()) > 0.7);
            for &point in &points {
                let seen = (view.transform().inverse() * placed).transform_point3(point);
                assert!(seen.z < 0.0);
                farthest =
                    farthest.max((seen.truncate() / seen.z * view.fx / vec2(view.cx, view.cy)).abs().max_element());
            }
        }
        assert!((0.89..0.95).contains(&farthest), "{farthest}");
    }
}

#[test]
fn a_flat_scene_is_framed_from_the_side_that_shows() {
    for normal in [Vec3::X, Vec3::Y, Vec3::Z].into_iter().flat_map(|axis| [axis, -axis]) {
        let mut scene = Scene::default();
        let turn = Affine3A::from_quat(glam::Quat::from_rotation_arc(Vec3::Z, normal));
        place(&mut scene, square(), Material { double_sided: false, ..Material::PLAIN }, turn);
        for up in [Up::Y, Up::Z] {
            let eye = View::framing([8, 8], &scene, up, 0.6, 1)[0].transform().translation;
            assert!(normal.dot(eye.into()) > 1.0, "{normal} is seen from {eye}");
        }
    }
}

#[test]
fn an_aimed_camera_keeps_its_projection() {
    let projection = anyray_scene::Projection::Orthographic { half_width: 2.0, half_height: 2.0 };
    let camera = anyray_scene::Camera { name: String::new(), transform: Affine3A::IDENTITY, projection };
    let shot = anyray_render::Shot { size: Some([8, 8]), target: Some(Vec3::X), ..Default::default() };
    let view = shot.views(&Scene { cameras: vec![camera], ..Scene::default() }).unwrap()[0];
    assert_eq!((view.orthographic, view.fx, view.transform().matrix3.z_axis.x), (true, 2.0, -1.0));
}
