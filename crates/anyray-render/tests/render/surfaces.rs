use std::f32::consts::PI;

use anyray_scene::{AlphaMode, Light, LightKind};
use glam::Quat;

use crate::*;

fn white(roughness: f32) -> Material {
    Material { base_color: Vec4::ONE, roughness, ..Material::PLAIN }
}

fn glass(roughness: f32) -> Material {
    Material { transmission: 1.0, thickness: 1.0, ..white(roughness) }
}

fn eye_at(cosine: f32) -> Vec3 {
    5.0 * (vec2(0.8, 0.6) * (1.0 - cosine * cosine).sqrt()).extend(cosine)
}

#[test]
fn white_materials_vanish_in_a_furnace() {
    for roughness in [0.0, 0.3, 0.6, 1.0] {
        let plain = white(roughness);
        let materials = [
            ("matte", matte(1.0)),
            ("plastic", plain.clone()),
            ("tinted specular", Material { specular: 0.6, ior: 2.2, ..plain.clone() }),
            ("metal", Material { metallic: 1.0, ..plain.clone() }),
            ("half metal", Material { metallic: 0.5, ..plain.clone() }),
            ("brushed", Material { metallic: 1.0, anisotropy: 0.8, ..plain.clone() }),
            ("coated", Material { clearcoat: 1.0, clearcoat_roughness: roughness, ..white(0.5) }),
            ("sheen", Material { sheen_color: Vec3::ONE, sheen_roughness: roughness, ..white(0.5) }),
            ("thin glass", Material { thickness: 0.0, ..glass(roughness) }),
            ("glass", glass(roughness)),
        ];
        let mut scene = Scene::default();
        for (index, (_, material)) in materials.iter().enumerate() {
            place(&mut scene, square(), material.clone(), Affine3A::from_translation(3.0 * index as f32 * Vec3::X));
        }
        let world = world(&with_every_feature(scene), &under(1.0));
        for (index, (name, _)) in materials.iter().enumerate() {
            for cosine in [1.0, 0.5, 0.15, -0.9, -0.3] {
                let mut view = parallel_view([1, 1], eye_at(cosine), 0.1);
                view.camera_to_world[0][3] += 3.0 * index as f32;
                let picture = block_on(world.render(&view, &Settings { bounces: 1, ..samples(4096) })).unwrap();
                assert_near(
                    mean(&picture),
                    Vec3::ONE,
                    0.02,
                    format_args!("{name} of roughness {roughness} at {cosine}"),
                );
            }
        }
    }
}

#[test]
fn bent_shading_normals_lose_no_light() {
    let bent = Geometry { normals: vec![vec3(0.6, 0.0, 0.8); 4], ..square() };
    // An even sky is sampled as a light when it is an image, and not when it is a colour.
    for sky in [Sky::Color(Vec3::ONE), Sky::from_fn(16, |_| Vec3::ONE)] {
        let look = Look { sky, ..Look::default() };
        let picture = render(&scene_of(bent.clone(), matte(1.0)), &look, &square_view(8), &samples(256));
        assert_near(mean(&picture), Vec3::ONE, 0.005, "a tilted normal");
    }
}

#[test]
fn a_glass_slab_reflects_and_absorbs_as_it_should() {
    let attenuation_color = vec3(1.0, 0.5, 0.1);
    let mut scene = scene_of(cube(), Material { attenuation_color, attenuation_distance: 2.0, ..glass(0.0) });
    place(&mut scene, square(), Material { unlit: true, ..white(1.0) }, Affine3A::from_translation(-3.0 * Vec3::Z));
    let picture =
        render(&with_every_feature(scene), &under(0.0), &parallel_view([4, 4], 5.0 * Vec3::Z, 0.5), &samples(1024));
    // Light bounces between the faces, each of which reflects 4%.
    let expected = 0.96 * 0.96 * attenuation_color / (1.0 - (0.04 * attenuation_color).powf(2.0));
    assert_near(mean(&picture), expected, 0.004, "the transmitted light");
}

#[test]
fn glass_bends_light_by_snells_law() {
    let mut scene = scene_of(square(), glass(0.0));
    // Seen from 60 degrees, the ray goes on at a sine of sin(60°) / 1.5, and only there is anything to see.
    let sine = 0.75f32.sqrt() / 1.5;
    let target = 4.0 * vec3(-0.8 * sine, -0.6 * sine, -(1.0 - sine * sine).sqrt());
    let transform = Affine3A::from_scale_rotation_translation(Vec3::splat(0.05), Quat::IDENTITY, target);
    place(&mut scene, square(), Material { unlit: true, ..white(1.0) }, transform);
    let picture =
        render(&with_every_feature(scene), &under(0.0), &parallel_view([2, 2], eye_at(0.5), 0.01), &samples(512));
    assert_near(mean(&picture), Vec3::splat(0.96 * (1.0 - 0.5f32.powi(5))), 0.01, "the refracted light");
}

#[test]
fn a_highlight_has_gltfs_shape() {
    // A black dielectric has only its specular lobe, to which scattering between facets adds under 1%.
    let (alpha, towards) = (0.16f32, vec3(-0.5, -0.3, 0.8).normalize());
    let sun = Light {
        kind: LightKind::Directional,
        position: Vec3::ZERO,
        direction: -towards,
        intensity: Vec3::ONE,
        range: f32::INFINITY,
    };
    let material = Material { base_color: Vec4::W, ..white(alpha.sqrt()) };
    let world = world(&Scene { lights: vec![sun], ..scene_of(square(), material) }, &under(0.0));
    for cosine in [1.0, 0.8, 0.6, 0.3] {
        let view = eye_at(cosine).normalize();
        let half = (view + towards).normalize();
        let distribution = alpha.powi(2) / (PI * (half.z.powi(2) * (alpha.powi(2) - 1.0) + 1.0).powi(2));
        let stretch = |a: Vec3, b: Vec3| a.z * (alpha.powi(2) + (1.0 - alpha.powi(2)) * b.z.powi(2)).sqrt();
        let visibility = 0.5 / (stretch(view, towards) + stretch(towards, view));
        let expected = (0.04 + 0.96 * (1.0 - view.dot(half)).powi(5)) * distribution * visibility * towards.z;
        let picture = block_on(world.render(&parallel_view([1, 1], 5.0 * view, 0.1), &samples(1))).unwrap();
        assert_near(mean(&picture), Vec3::splat(expected), 0.01 * expected, cosine);
    }
}

#[test]
fn alpha_and_sidedness_decide_what_the_camera_sees() {
    let black =
        |alpha, alpha_mode| Material { base_color: Vec4::W * alpha, alpha_mode, unlit: true, ..Material::PLAIN };
    let single = Material { double_sided: false, ..black(1.0, AlphaMode::Opaque) };
    let cases = [
        (black(0.25, AlphaMode::Opaque), Vec3::ONE, 0.0),
        (black(0.25, AlphaMode::Blend), Vec3::ONE, 0.75),
        (black(0.25, AlphaMode::Mask(0.25)), Vec3::ONE, 0.0),
        (black(0.25, AlphaMode::Mask(0.3)), Vec3::ONE, 1.0),
        (single.clone(), Vec3::ONE, 0.0),
        // A mirrored node keeps its front, unless the mirror turns it round.
        (single.clone(), vec3(-1.0, 1.0, 1.0), 0.0),
        (single, vec3(1.0, 1.0, -1.0), 1.0),
    ];
    for (material, scale, sky_seen) in cases {
        let mut scene = Scene::default();
        place(&mut scene, square(), material.clone(), Affine3A::from_scale(scale));
        let picture = render(&with_every_feature(scene), &under(1.0), &square_view(8), &samples(256));
        assert_near(mean(&picture), Vec3::splat(sky_seen), 0.012, format_args!("{:?} {scale}", material.alpha_mode));
    }
}

#[test]
fn a_hull_lets_light_in_while_the_camera_is_outside_it() {
    let hull = Geometry { triangles: cube().triangles.iter().map(|&[a, b, c]| [a, c, b]).collect(), ..cube() };
    let mut scene = scene_of(square(), matte(0.5));
    place(&mut scene, hull, Material { double_sided: false, ..matte(0.0) }, Affine3A::from_scale(Vec3::splat(3.0)));
    // An even sky is sampled as a light when it is an image, and not when it is a colour.
    for sky in [Sky::Color(Vec3::ONE), Sky::from_fn(16, |_| Vec3::ONE)] {
        let world = world(&scene, &Look { sky, ..Look::default() });
        let seen_from =
            |z: f32| mean(&block_on(world.render(&parallel_view([4; 2], z * Vec3::Z, 1.0), &samples(256))).unwrap());
        assert_near(seen_from(5.0), Vec3::splat(0.5), 0.005, "from outside the hull");
        assert_near(seen_from(2.0), Vec3::ZERO, 0.0, "from inside it");
    }
}

#[test]
fn what_the_camera_sees_through_is_lit_like_the_rest() {
    let single = Material { double_sided: false, ..matte(0.5) };
    let mut scene = scene_of(square(), single);
    let roof = Affine3A::from_translation(0.5 * Vec3::Z) * Affine3A::from_rotation_x(PI);
    scene.add_instance(0, roof);
    let world = world(&scene, &under(1.0));
    let seen_from =
        |z: f32| mean(&block_on(world.render(&parallel_view([4; 2], z * Vec3::Z, 0.5), &samples(256))).unwrap());
    assert_near(seen_from(5.0), seen_from(0.25), 0.002, "a floor through its roof");
    assert!(seen_from(5.0).x < 0.25);
}

#[test]
fn a_body_of_rough_glass_vanishes_in_a_furnace() {
    for roughness in [0.2, 0.6] {
        let scene = with_every_feature(scene_of(cube(), glass(roughness)));
        let view = parallel_view([8; 2], eye_at(0.7), 1.5);
        let picture = render(&scene, &under(1.0), &view, &Settings { bounces: 200, ..samples(256) });
        assert_near(mean(&picture), Vec3::ONE, 0.02, roughness);
    }
}

#[test]
fn a_punctual_light_shines_through_blended_and_clear_surfaces() {
    let sun = Light {
        kind: LightKind::Directional,
        position: Vec3::ZERO,
        direction: -Vec3::Z,
        intensity: Vec3::splat(PI),
        range: f32::INFINITY,
    };
    let veil = Material { base_color: Vec4::W * 0.25, alpha_mode: AlphaMode::Blend, ..matte(0.0) };
    let (clear, tint) = (Material { transmission: 1.0, ..matte(1.0) }, vec3(1.0, 0.5, 0.1));
    let cases = [
        (matte(0.0), Vec3::ZERO),
        (veil, Vec3::splat(0.75)),
        (Material { transmission: 0.5, ..matte(1.0) }, Vec3::splat(0.5)),
        (Material { base_color: tint.extend(1.0), specular: 1.0, ..clear.clone() }, 0.96 * tint),
        (Material { thickness: 2.0, attenuation_color: tint, attenuation_distance: 2.0, ..clear }, tint),
    ];
    for (material, passed) in cases {
        let mut scene = Scene { lights: vec![sun], ..scene_of(square(), matte(1.0)) };
        place(
            &mut scene,
            square(),
            material,
            Affine3A::from_translation(9.0 * Vec3::Z) * Affine3A::from_rotation_x(PI),
        );
        let picture =
            render(&with_every_feature(scene), &under(0.0), &square_view(8), &Settings { bounces: 1, ..samples(256) });
        assert_near(mean(&picture), passed, 0.012, passed);
    }
}

#[test]
fn a_convex_body_never_shadows_itself_at_any_scale() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut vector = || vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    for (scale, distance) in [(1.0, 0.0), (1e-9, 0.0), (1e9, 3.0), (1e-4, 2e3), (30.0, 2e3)] {
        let (turn, centre) = (Quat::from_scaled_axis(3.0 * vector()), scale * distance * vector());
        let transform = Affine3A::from_scale_rotation_translation(scale * vec3(1.0, -0.7, 1.3), turn, centre);
        let baked =
            Geometry { positions: cube().positions.iter().map(|&p| transform.transform_point3(p)).collect(), ..cube() };
        for (geometry, transform) in [(cube(), transform), (baked, Affine3A::IDENTITY)] {
            let mut scene = Scene::default();
            place(&mut scene, geometry, Material::PLAIN, transform);
            let view =
                View::look_at([16, 16], centre + 4.0 * scale * vector().normalize(), centre, Up::Y, 0.2).unwrap();
            // One sample that hit the cube again would be darker.
            let picture = render(&scene, &Look { clay: Some(Vec3::splat(0.5)), ..under(1.0) }, &view, &samples(64));
            assert_pixels(&picture, 1e-5, |_, _| Vec3::splat(0.5));
        }
    }
}

#[test]
fn no_light_leaks_into_a_closed_box() {
    let view = View::look_at([32, 32], Vec3::ZERO, Vec3::ONE, Up::Y, 0.5).unwrap();
    let picture = render(&Scene::from(cube()), &Look { clay: Some(Vec3::ONE), ..under(1.0) }, &view, &samples(32));
    assert_pixels(&picture, 0.0, |_, _| Vec3::ZERO);
}
