use std::f32::consts::PI;

use anyray_scene::{Light, LightKind};
use glam::Quat;

use crate::*;

/// Where the centre of a pixel of `square_view(side)` is.
fn centre(side: u32, x: u32, y: u32) -> Vec3 {
    vec3((2 * x + 1) as f32 / side as f32 - 1.0, 1.0 - (2 * y + 1) as f32 / side as f32, 0.0)
}

fn light(kind: LightKind, position: Vec3, intensity: f32) -> Light {
    Light { kind, position, direction: -position.normalize(), intensity: Vec3::splat(intensity), range: f32::INFINITY }
}

#[test]
fn each_bounce_adds_a_term_inside_a_glowing_box() {
    let world = world(&scene_of(cube(), Material { emission: Vec3::ONE, ..matte(0.5) }), &under(9.0));
    let view = View::look_at([8, 8], vec3(0.1, 0.2, 0.3), Vec3::ONE, Up::Y, 1.5).unwrap();
    for bounces in [0, 1, 2, 20] {
        let picture = block_on(world.render(&view, &Settings { bounces, ..samples(256) })).unwrap();
        assert_near(mean(&picture), Vec3::splat(2.0 - 0.5f32.powi(bounces as i32)), 0.01, bounces);
    }
}

#[test]
fn punctual_lights_fall_off_as_gltf_says() {
    let spot = LightKind::Spot { inner_angle: 0.1, outer_angle: 0.4 };
    let lights = [
        light(LightKind::Directional, vec3(1.0, 2.0, 2.0), 2.0),
        light(LightKind::Point, vec3(0.5, 0.2, 2.0), 9.0),
        Light { range: 2.3, ..light(LightKind::Point, vec3(0.0, 0.0, 2.0), 9.0) },
        light(spot, vec3(0.0, 0.5, 3.0), 20.0),
    ];
    let radiance = |light: &Light, point: Vec3| {
        let (direction, distance) = (light.position - point).normalize_and_length();
        let falloff = direction.z * (1.0 - (distance / light.range).powi(4)).max(0.0) / (distance * distance);
        let cone = (-direction.dot(light.direction) - 0.4f32.cos()) / (0.1f32.cos() - 0.4f32.cos());
        let share = match light.kind {
            LightKind::Directional => -light.direction.z,
            LightKind::Point => falloff,
            LightKind::Spot { .. } => falloff * cone.clamp(0.0, 1.0).powi(2),
        };
        0.8 / PI * share * light.intensity
    };
    // The last set has more lights than a point considers at once.
    for lights in lights.chunks(1).map(<[_]>::to_vec).chain([lights.to_vec(), lights.repeat(5)]) {
        let scene = Scene { lights, ..scene_of(square(), matte(0.8)) };
        let picture =
            render(&scene, &under(0.0), &square_view(32), &samples(if scene.lights.len() > 1 { 256 } else { 16 }));
        let tolerance = 0.008 * scene.lights.len() as f32;
        assert_pixels(&picture, tolerance, |x, y| scene.lights.iter().map(|l| radiance(l, centre(32, x, y))).sum());
    }
}

#[test]
fn an_emissive_square_lights_a_floor_by_its_form_factor() {
    let mut scene = scene_of(square(), matte(1.0));
    // A mirrored and stretched instance, 0.8 above the floor and beside what the camera sees.
    let transform =
        Affine3A::from_scale_rotation_translation(vec3(-0.5, 1.5, 3.0), Quat::IDENTITY, vec3(1.5, 0.0, 0.8));
    place(&mut scene, square(), Material { emission: vec3(3.0, 2.0, 1.0), ..matte(0.0) }, transform);
    // Lambert's formula for the irradiance from a polygon.
    let form_factor = |point: Vec3| {
        let corners =
            square().positions.iter().map(|&p| (transform.transform_point3(p) - point).normalize()).collect::<Vec<_>>();
        let edge = |i: usize| {
            corners[i].angle_between(corners[(i + 1) % 4]) * corners[i].cross(corners[(i + 1) % 4]).normalize().z
        };
        (0..4).map(edge).sum::<f32>().abs() / (2.0 * PI)
    };
    let picture = render(&scene, &under(0.0), &square_view(16), &samples(4096));
    assert_pixels(&picture, 0.008, |x, y| form_factor(centre(16, x, y)) * vec3(3.0, 2.0, 1.0));
}

#[test]
fn a_tiny_sun_gives_its_irradiance_with_little_noise() {
    let (sun, width) = (vec3(0.3, 0.5, 0.8).normalize(), 1500);
    let radiance =
        |direction: Vec3| vec3(0.2, 0.4 + 0.3 * direction.x, 0.1) + 4e4 * f32::from(direction.distance(sun) < 0.005);
    let sky = Sky::from_fn(width, radiance);
    // Sums the image's texels, each with its solid angle and its cosine to the square.
    let Sky::Image(weighted) = Sky::from_fn(width, |d| radiance(d) * d.z.max(0.0) * d.x.hypot(d.z)) else {
        unreachable!()
    };
    let sum = weighted.texels.iter().map(|texel| texel.as_dvec3()).sum::<glam::DVec3>().as_vec3();
    let expected = 0.5 * sum * 2.0 * PI / weighted.texels.len() as f32;
    let picture =
        render(&scene_of(square(), matte(0.5)), &Look { sky, ..Look::default() }, &square_view(16), &samples(256));
    assert_near(mean(&picture), expected, 0.004, "the mean");
    assert_pixels(&picture, 0.15, |_, _| expected);
}

#[test]
fn the_sky_turns_with_the_up_axis() {
    for up in [Up::X, Up::Y, Up::Z] {
        let world =
            world(&Scene::default(), &Look { sky: Sky::from_fn(128, |direction| direction + 1.0), up, clay: None });
        for direction in [Vec3::X, Vec3::Z, -Vec3::X, vec3(0.6, 0.8, 0.0), -Vec3::Y] {
            let view = parallel_view([1, 1], -(up.rotation() * direction), 1.0);
            assert_near(mean(&block_on(world.render(&view, &samples(1))).unwrap()), direction + 1.0, 0.03, direction);
        }
    }
}

#[test]
fn exposure_is_lowered_only_for_lights_that_white_the_picture_out() {
    let exposure = |lux| {
        let scene =
            Scene { lights: vec![light(LightKind::Directional, Vec3::Z, lux)], ..scene_of(square(), matte(1.0)) };
        block_on(world(&scene, &under(0.0)).exposure(&square_view(64))).unwrap()
    };
    assert_eq!(exposure(3.0), 0.0);
    assert!((exposure(1.5 * PI * 1024.0) + 10.0).abs() < 1e-3);
}

#[test]
fn exposure_is_raised_indoors_whatever_the_sky() {
    // A deep black shaft, with a floor that sees the sky only through its top.
    let walls = Geometry { triangles: cube().triangles[4..].to_vec(), ..cube() };
    let mut scene = scene_of(square(), matte(0.1));
    let shaft = Affine3A::from_scale_rotation_translation(vec3(1.0, 1.0, 3.0), Quat::IDENTITY, 3.0 * Vec3::Z);
    let view = parallel_view([8, 8], Vec3::Z, 0.1);
    assert_eq!(block_on(world(&scene, &under(1.0)).exposure(&view)).unwrap(), 0.0);
    place(&mut scene, walls, matte(0.0), shaft);
    // The form factor of a square of half side 1 from 6 below its middle.
    let slope = 37f32.sqrt().recip();
    let expected = (0.5 / (4.0 / PI * slope * slope.atan())).log2();
    for sky in [Sky::Color(Vec3::splat(0.3)), Sky::from_fn(1500, |_| vec3(1.0, 2.0, 3.0))] {
        let stops = block_on(world(&scene, &Look { sky, ..Look::default() }).exposure(&view)).unwrap();
        assert!((stops - expected).abs() < 0.2, "{stops} is not {expected}");
    }
    assert_eq!(block_on(world(&scene, &under(0.0)).exposure(&view)).unwrap(), 0.0);
}
