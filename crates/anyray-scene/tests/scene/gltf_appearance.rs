//! glTF's materials, textures, tangents, cameras and lights.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4};

use anyray_scene::{AlphaMode, LightKind, Material, Projection, Sampler, Wrap};
use glam::{Vec2, Vec3, Vec4};
use image::ImageFormat;
use serde_json::json;

use crate::{common::*, gltf_builder::*};

#[test]
fn defaults_are_the_specification_s() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let expected =
        [Material { base_color: Vec4::ONE, metallic: 1.0, roughness: 1.0, double_sided: false, ..Material::PLAIN }];
    assert_eq!(gltf.load().materials, expected);
    gltf.material(json!({"extensions": {"KHR_materials_volume": {}, "KHR_materials_ior": {}}}));
    assert_eq!(gltf.load().materials, expected);
}

#[test]
fn every_factor_and_texture_lands_in_its_field() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let mut t: Vec<_> = (0..13).map(|number| gltf.texture(&png(&[[number; 4]]))).collect();
    (t[2]["scale"], t[9]["scale"]) = (json!(2), json!(3));
    gltf.material(json!({
        "name": "all", "alphaMode": "MASK", "alphaCutoff": 0.3, "doubleSided": true,
        "pbrMetallicRoughness": {
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4], "metallicFactor": 0.5, "roughnessFactor": 0.6,
            "baseColorTexture": t[0], "metallicRoughnessTexture": t[1],
        },
        "normalTexture": t[2], "emissiveTexture": t[3], "emissiveFactor": [1, 0.5, 0],
        "occlusionTexture": {"index": 99},
        "extensions": {
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_unlit": {},
            "KHR_materials_ior": {"ior": 1.33},
            "KHR_materials_specular": {
                "specularFactor": 0.7, "specularColorFactor": [1, 2, 3], "specularTexture": t[4], "specularColorTexture": t[5],
            },
            "KHR_materials_transmission": {"transmissionFactor": 0.8, "transmissionTexture": t[6]},
            "KHR_materials_volume": {"thicknessFactor": 4, "attenuationDistance": 5, "attenuationColor": [0, 1, 0]},
            "KHR_materials_clearcoat": {
                "clearcoatFactor": 0.9, "clearcoatRoughnessFactor": 0.15, "clearcoatTexture": t[7],
                "clearcoatRoughnessTexture": t[8], "clearcoatNormalTexture": t[9],
            },
            "KHR_materials_sheen": {
                "sheenColorFactor": [0, 0, 1], "sheenRoughnessFactor": 0.25, "sheenColorTexture": t[10],
                "sheenRoughnessTexture": t[11],
            },
            "KHR_materials_anisotropy": {"anisotropyStrength": 0.35, "anisotropyRotation": -2, "anisotropyTexture": t[12]},
        },
    }));
    let scene = gltf.load();
    let texture = |number: u8| {
        let image = scene.images.iter().position(|image| image.texels == [[number; 4]]).unwrap() as u32;
        Some(anyray_scene::Texture { image, ..Default::default() })
    };
    let expected = Material {
        glossiness_texture: None,
        name: "all".into(),
        base_color: Vec4::new(0.1, 0.2, 0.3, 0.4),
        base_color_texture: texture(0),
        metallic: 0.5,
        roughness: 0.6,
        metallic_roughness_texture: texture(1),
        normal_texture: texture(2),
        normal_scale: 2.0,
        emission: Vec3::new(8.0, 4.0, 0.0),
        emission_texture: texture(3),
        alpha_mode: AlphaMode::Mask(0.3),
        double_sided: true,
        unlit: true,
        ior: 1.33,
        specular: 0.7,
        specular_texture: texture(4),
        specular_color: Vec3::new(1.0, 2.0, 3.0),
        specular_color_texture: texture(5),
        transmission: 0.8,
        transmission_texture: texture(6),
        thickness: 4.0,
        attenuation_color: Vec3::Y,
        attenuation_distance: 5.0,
        clearcoat: 0.9,
        clearcoat_texture: texture(7),
        clearcoat_roughness: 0.15,
        clearcoat_roughness_texture: texture(8),
        clearcoat_normal_texture: texture(9),
        clearcoat_normal_scale: 3.0,
        sheen_color: Vec3::Z,
        sheen_color_texture: texture(10),
        sheen_roughness: 0.25,
        sheen_roughness_texture: texture(11),
        anisotropy: 0.35,
        anisotropy_rotation: -2.0,
        anisotropy_texture: texture(12),
    };
    assert_eq!(scene.materials, [expected]);
}

#[test]
fn samplers_and_transforms() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let mut texture = gltf.texture(&png(&[[0; 4]]));
    gltf.json["textures"][0]["sampler"] =
        json!(gltf.push("samplers", json!({"wrapS": 33071, "wrapT": 33648, "magFilter": 9728})));
    // The extension's own example, which shows the lower left quarter of the image turned clockwise.
    let transform = json!({"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.5], "texCoord": 1});
    texture["extensions"] = json!({"KHR_texture_transform": transform});
    gltf.material(json!({"emissiveTexture": texture, "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}));
    let scene = gltf.load();
    let texture = scene.materials[0].emission_texture.unwrap();
    assert_eq!((texture.sampler, texture.uv_set), (Sampler { wrap: [Wrap::Clamp, Wrap::Mirror], nearest: true }, 1));
    assert_near(texture.transform.transform_point2(Vec2::X), [0.0, 0.5]);
    assert_near(texture.transform.transform_point2(Vec2::Y), [0.5, 1.0]);
    assert_eq!(scene.images.len(), 1);
}

/// A 4x4 KTX2 texture of one UASTC block in mode 8, which is a solid colour.
pub fn solid_ktx2(color: [u8; 4]) -> Vec<u8> {
    let header = [0, 1, 4, 4, 0, 0, 1, 1, 0];
    let (index, level) = ([104, 44, 0, 0, 0, 0, 0, 0], [160, 0, 16, 0, 16, 0]);
    let descriptor = [44, 0, 40 << 16 | 2, 0x02_01_a6, 0x0303, 16, 0, 3 << 24 | 127 << 16, 0, 0, u32::MAX, 0, 0, 0];
    let words = [&header[..], &index, &level, &descriptor].concat();
    let block = 0x17 | u128::from(u32::from_le_bytes(color)) << 5;
    [&b"\xABKTX 20\xBB\r\n\x1A\n"[..], bytemuck::cast_slice(&words), &block.to_le_bytes()].concat()
}

#[test]
fn image_formats() {
    let color = [200, 100, 50, 255];
    let flat = |format| encode_image(format, 4, &[color; 16]);
    let files = [
        (flat(ImageFormat::Png), None, 0),
        (flat(ImageFormat::Jpeg), None, 2),
        (flat(ImageFormat::WebP), Some("EXT_texture_webp"), 0),
        (solid_ktx2(color), Some("KHR_texture_basisu"), 0),
    ];
    for (bytes, extension, loss) in files {
        let mut gltf = Gltf::new(&TRIANGLE);
        let texture = gltf.texture(&bytes);
        if let Some(extension) = extension {
            gltf.json["textures"][0] = json!({"extensions": {extension: {"source": 0}}});
            gltf.json["extensionsRequired"] = json!([extension]);
        }
        gltf.material(json!({"emissiveTexture": texture}));
        let image = gltf.load().images.remove(0);
        assert_eq!((image.width, image.height, image.texels.len()), (4, 4, 16));
        assert!(
            image.texels.iter().all(|texel| texel.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= loss)),
            "{:?}",
            image.texels
        );
    }
}

#[test]
fn geometry_alone_needs_no_texture() {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.attribute("NORMAL", &TRIANGLE);
    let texture = gltf.texture(b"damaged");
    gltf.material(json!({"emissiveTexture": texture}));
    assert_error(gltf.load_with(EVERYTHING), "image \"/images/0\": not an image");
    gltf.json["images"][0] = json!({"uri": "maps/lost%20one.png"});
    assert_error(gltf.load_with(EVERYTHING), "cannot read \"maps/lost one.png\"");
    let scene = gltf.load_with(GEOMETRY).unwrap();
    assert_eq!((scene.triangle_count(), scene.materials.len(), first(&scene).normals.len()), (1, 0, 0));
}

#[test]
fn vertex_colours_get_an_alpha() {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.primitive()["attributes"]["COLOR_0"] = json!(gltf.normalized(&[[255u8, 51, 0]; 3]));
    assert_eq!(first(&gltf.load()).colors, [Vec4::new(1.0, 0.2, 0.0, 1.0); 3]);
}

#[test]
fn tangents_follow_u_and_split_at_a_mirror_seam() {
    // Seen from +Z, the image is upright on the right triangle and mirrored on the left one.
    let mut gltf = Gltf::new(&[[0f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [f32::NAN; 3]]);
    gltf.indices(&[0u32, 1, 2, 0, 2, 3, 0, 1, 4]);
    gltf.attribute("TEXCOORD_1", &[[0f32, 1.0], [1.0, 1.0], [0.0, 0.0], [1.0, 1.0], [0.0, 0.0]]);
    let mut texture = gltf.texture(&png(&[[128, 128, 255, 255]]));
    texture["texCoord"] = json!(1);
    assert!(first(&gltf.load()).tangents.is_empty());
    gltf.material(json!({"normalTexture": texture}));
    let scene = gltf.load();
    let tangents = per_corner(first(&scene), &first(&scene).tangents);
    assert_eq!(tangents[..2], [[Vec4::new(1.0, 0.0, 0.0, 1.0); 3], [Vec4::new(-1.0, 0.0, 0.0, -1.0); 3]]);
    assert_eq!(per_corner(first(&scene), &first(&scene).uvs[1])[1], [Vec2::Y, Vec2::ZERO, Vec2::ONE]);

    gltf.attribute("NORMAL", &[[0f32, 0.0, 1.0]; 5]);
    gltf.attribute("TANGENT", &[[0f32, 1.0, 0.0, -1.0]; 5]);
    assert_eq!(first(&gltf.load()).tangents, [Vec4::new(0.0, 1.0, 0.0, -1.0); 5]);
}

#[test]
fn cameras_and_lights_follow_their_nodes_without_their_scale() {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["cameras"] = json!([
        {"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 1, "znear": 0, "zfar": 9}},
        {"type": "perspective", "name": "eye", "perspective": {"yfov": 0.5, "znear": 1}},
    ]);
    let lights =
        json!([{"type": "spot", "color": [1, 0.5, 0], "intensity": 4, "range": 7, "spot": {}}, {"type": "point"}]);
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    let light = |index: usize| json!({"KHR_lights_punctual": {"light": index}});
    gltf.json["nodes"] = json!([
        {"children": [1, 2], "scale": [3, 3, 3], "rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2]},
        {"camera": 1, "translation": [0, 0, 1], "extensions": light(0)},
        {"camera": 0, "extensions": light(1)},
    ]);
    let scene = gltf.load();
    let (eye, spot) = (&scene.cameras[0], scene.lights[0]);
    assert_eq!(
        (eye.name.as_str(), eye.projection),
        ("eye", Projection::Perspective { y_fov: 0.5, aspect_ratio: None })
    );
    assert_near(eye.transform.to_cols_array(), [0.0, 0.0, -1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 3.0, 0.0, 0.0]);
    assert_eq!(scene.cameras[1].projection, Projection::Orthographic { half_width: 2.0, half_height: 1.0 });
    assert_eq!(spot.kind, LightKind::Spot { inner_angle: 0.0, outer_angle: FRAC_PI_4 });
    assert_eq!((spot.intensity, spot.range), (Vec3::new(4.0, 2.0, 0.0), 7.0));
    assert_near(spot.position, [3.0, 0.0, 0.0]);
    assert_near(spot.direction, [-1.0, 0.0, 0.0]);
    assert_eq!((scene.lights[1].intensity, scene.lights[1].range), (Vec3::ONE, f32::INFINITY));
}

#[test]
fn specular_glossiness_replaces_its_fallback() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let (diffuse, gloss) = (gltf.texture(&png(&[[1; 4]])), gltf.texture(&png(&[[2; 4]])));
    let extension = json!({
        "diffuseFactor": [0.5, 0.25, 1, 0.75], "diffuseTexture": diffuse,
        "specularFactor": [0.125, 0.25, 0.5], "glossinessFactor": 0.75, "specularGlossinessTexture": gloss,
    });
    gltf.material(json!({"doubleSided": true, "extensions": {"KHR_materials_pbrSpecularGlossiness": extension}}));
    gltf.json["extensionsRequired"] = json!(["KHR_materials_pbrSpecularGlossiness"]);
    let scene = gltf.load();
    let m = &scene.materials[0];
    assert_eq!((m.base_color.to_array(), m.specular_color.to_array()), ([0.5, 0.25, 1.0, 0.75], [0.125, 0.25, 0.5]));
    assert_eq!((m.metallic, m.roughness, m.ior, m.double_sided), (0.0, 0.25, 0.0, true));
    let textures = [m.base_color_texture, m.specular_color_texture, m.glossiness_texture];
    assert_eq!(textures.map(|texture| scene.images[texture.unwrap().image as usize].texels[0][0]), [1, 2, 2]);
}
