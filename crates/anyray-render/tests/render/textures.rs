use anyray_render::Passes;
use anyray_scene::{Image, Sampler, Texture, Wrap};
use glam::{Affine2, Vec2};

use crate::*;

fn image(width: u32, height: u32, texel: impl FnMut(u32) -> [u8; 4]) -> Image {
    Image { name: String::new(), width, height, texels: (0..width * height).map(texel).collect() }
}

fn decode(code: u8) -> f32 {
    let x = f32::from(code) / 255.0;
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

fn unlit(texture: Texture) -> Material {
    Material { base_color_texture: Some(texture), unlit: true, ..matte(1.0) }
}

#[test]
fn every_texel_of_many_odd_images_is_found_in_the_atlas() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut scene = Scene::default();
    for index in 0..12 {
        scene.images.push(image(rng.u32(1..24), rng.u32(1..24), |_| [rng.u8(..), rng.u8(..), rng.u8(..), 255]));
        let texture =
            Texture { image: index, sampler: Sampler { nearest: true, ..Sampler::default() }, ..Texture::default() };
        place(&mut scene, square(), unlit(texture), Affine3A::from_translation(3.0 * index as f32 * Vec3::X));
    }
    let world = world(&with_every_feature(scene.clone()), &under(0.0));
    for (index, image) in scene.images.iter().enumerate() {
        // Each texel covers 3x3 pixels, and the middle one sees no other.
        let mut view = square_view(1).resized([3 * image.width, 3 * image.height]);
        view.camera_to_world[0][3] += 3.0 * index as f32;
        let picture = block_on(world.render(&view, &samples(1))).unwrap();
        for (at, texel) in (0..).zip(&image.texels) {
            let found = picture.color[((at / image.width * 3 + 1) * picture.width + at % image.width * 3 + 1) as usize];
            assert_near(Vec3::from_slice(&found), Vec3::from_slice(&texel.map(decode)), 0.004, at);
        }
    }
}

#[test]
fn coordinates_are_chosen_transformed_and_wrapped() {
    let ramp = image(2, 1, |x| [255 * x as u8; 4]);
    let second_set = Geometry { uvs: [vec![Vec2::ZERO; 4], square().uvs[0].clone()], ..square() };
    // The square spans u from -1 to 2, and its pixels are centred a quarter of a texel from the texels' centres.
    let transform = Affine2::from_scale_angle_translation(vec2(3.0, 1.0), 0.0, vec2(-1.0, 0.0));
    let cases = [
        (Wrap::Repeat, [1, 1, 3, 3, 1, 1, 3, 3, 1, 1, 3, 3]),
        (Wrap::Mirror, [4, 3, 1, 0, 0, 1, 3, 4, 4, 3, 1, 0]),
        (Wrap::Clamp, [0, 0, 0, 0, 0, 1, 3, 4, 4, 4, 4, 4]),
    ];
    for (wrap, quarters) in cases {
        let texture = Texture { image: 0, uv_set: 1, transform, sampler: Sampler { wrap: [wrap; 2], nearest: false } };
        let scene = Scene { images: vec![ramp.clone()], ..scene_of(second_set.clone(), unlit(texture)) };
        let picture = render(&with_every_feature(scene), &under(0.0), &square_view(12), &samples(64));
        assert_pixels(&picture, 0.005, |x, _| Vec3::splat(quarters[x as usize] as f32 / 4.0));
    }
}

#[test]
fn a_distant_checker_is_its_linear_mean_in_one_sample() {
    let checker = image(256, 256, |i| [255 * ((i + i / 256) % 2) as u8; 4]);
    let mut scene = Scene { images: vec![checker], ..Scene::default() };
    let small = Geometry { positions: square().positions.iter().map(|p| p / 100.0).collect(), ..square() };
    place(&mut scene, small, unlit(Texture::default()), Affine3A::from_scale(Vec3::splat(100.0)));
    let world = world(&with_every_feature(scene), &under(0.0));
    assert_pixels(&block_on(world.render(&square_view(32), &samples(1))).unwrap(), 0.005, |_, _| Vec3::splat(0.5));
    // From close by, the texels are there.
    let close = block_on(world.render(&parallel_view([32, 32], Vec3::Z, 0.05), &samples(1))).unwrap();
    assert!(colors(&close).any(|color| color.x > 0.8) && colors(&close).any(|color| color.x < 0.2));
}

#[test]
fn normal_maps_and_vertex_colours_reach_the_passes() {
    let material = Material { normal_texture: Some(Texture::default()), ..matte(0.5) };
    let geometry = Geometry { colors: vec![Vec4::new(1.0, 0.5, 0.25, 1.0); 4], ..square() };
    let settings = Settings { passes: Passes { normal: true, albedo: true, ..Passes::default() }, ..samples(2) };
    let tilted = vec3(64.0, 32.0, 102.0).normalize();
    for scale in [Vec3::ONE, vec3(-1.0, 1.0, 1.0), vec3(1.0, -1.0, 1.0)] {
        let mut scene = Scene { images: vec![image(1, 1, |_| [192, 160, 230, 255])], ..Scene::default() };
        place(&mut scene, geometry.clone(), material.clone(), Affine3A::from_scale(scale));
        let picture = render(&with_every_feature(scene), &under(0.0), &square_view(1), &settings);
        assert_near(picture.normal[0].into(), tilted * scale, 1e-4, "the normal");
        assert_near(picture.albedo[0].into(), vec3(0.5, 0.25, 0.125), 1e-6, "the albedo");
    }
}

#[test]
fn a_glossiness_texture_scales_one_minus_the_roughness() {
    let look = Look { sky: Sky::studio(), ..Look::default() };
    let picture = |roughness, glossiness_texture| {
        let material = Material { metallic: 1.0, roughness, glossiness_texture, ..Material::PLAIN };
        let scene = Scene { images: vec![image(1, 1, |_| [9, 9, 9, 204])], ..scene_of(square(), material) };
        render(&with_every_feature(scene), &look, &parallel_view([1; 2], vec3(0.5, -0.75, 0.6), 0.1), &samples(256))
    };
    let textured = mean(&picture(0.25, Some(Texture::default())));
    assert_near(textured, mean(&picture(0.4, None)), 0.002, "a glossiness of 0.75 times 0.8");
    assert!(textured.distance(mean(&picture(0.25, None))) > 0.05);
}
