//! Morph targets, skins and animation.

use std::f32::consts::FRAC_1_SQRT_2;

use anyray_scene::LoadOptions;
use glam::{Mat4, Vec3};
use serde_json::{Value, json};

use crate::{common::*, gltf_builder::*};

const QUARTER_TURN: [f32; 4] = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];

/// Where the triangle's corner at (1, 0, 0) is.
fn corner_at(gltf: &Gltf, time: f32) -> Vec3 {
    world_triangles(&gltf.load_with(LoadOptions { time: Some(time), ..GEOMETRY }).unwrap())[0][1]
}

/// Adds an animation of node 0 with keys at 1 and 3 seconds.
fn animate<const N: usize>(gltf: &mut Gltf, path: &str, interpolation: &str, values: &[[f32; N]]) {
    let (input, output) = (gltf.accessor(&[[1f32], [3.0]]), gltf.accessor(values));
    let pointer = json!({"sampler": 0, "target": {"path": "pointer"}});
    let animation = json!({
        "samplers": [{"input": input, "output": output, "interpolation": interpolation}],
        "channels": [pointer, {"sampler": 0, "target": {"node": 0, "path": path}}],
    });
    gltf.push("animations", animation);
}

pub fn morphing() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.attribute("NORMAL", &[[0f32, 0.0, 1.0]; 3]);
    let (up, out) = (gltf.accessor(&[[0f32, 1.0, 0.0]; 3]), gltf.accessor(&[[0f32, 0.0, 1.0]; 3]));
    gltf.primitive()["targets"] = json!([{"POSITION": up, "NORMAL": up}, {"POSITION": out}]);
    gltf.json["meshes"][0]["weights"] = json!([1, 0.5]);
    animate(&mut gltf, "weights", "LINEAR", &[[0.0], [2.0], [4.0], [8.0]]);
    gltf
}

#[test]
fn morph_weights_come_from_the_animation_then_the_node_then_the_mesh() {
    let mut gltf = morphing();
    gltf.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [0, 2]}, {"mesh": 0}]);
    gltf.json["scenes"][0]["nodes"] = json!([0, 1, 2]);
    let scene = gltf.load();
    let corners: Vec<[f32; 3]> = world_triangles(&scene).iter().map(|corners| corners[1].into()).collect();
    assert_eq!(corners, [[1.0, 1.0, 0.5], [1.0, 0.0, 2.0], [1.0, 1.0, 0.5]]);
    assert_eq!(scene.meshes.len(), 2);
    assert_near(first(&scene).normals[0], [0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]);
    assert_near(corner_at(&gltf, 2.0), [1.0, 2.0, 5.0]);
}

pub fn skinned() -> Gltf {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.attribute("NORMAL", &[[1f32, 0.0, 0.0]; 3]);
    gltf.attribute("JOINTS_0", &[[0u8, 9, 9, 9], [1, 9, 9, 9], [0, 9, 9, 9]]);
    gltf.attribute("WEIGHTS_0", &[[1f32, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.5, 0.0, 0.0, 0.0]]);
    gltf.attribute("JOINTS_1", &[[1u16; 4]; 3]);
    gltf.attribute("WEIGHTS_1", &[[0f32; 4], [0.0; 4], [0.0, 0.0, 0.0, 0.5]]);
    let inverse_binds = gltf.accessor(&[Mat4::IDENTITY, Mat4::from_translation(Vec3::X)].map(|m| m.to_cols_array()));
    gltf.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": inverse_binds}]);
    gltf.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"children": [2], "translation": [0, 0, 5]},
        {"rotation": QUARTER_TURN},
    ]);
    gltf
}

#[test]
fn joints_alone_place_a_skinned_mesh() {
    let scene = skinned().load();
    let corners = world_triangles(&scene)[0];
    assert_near(corners[0], [0.0, 0.0, 5.0]);
    assert_near(corners[1], [0.0, 2.0, 5.0]);
    assert_near(corners[2], [-0.5, 1.0, 5.0]);
    assert_near(first(&scene).normals[1], [0.0, 1.0, 0.0]);
}

#[test]
fn interpolation() {
    let animated = |path, interpolation, values: &[[f32; 3]]| {
        let mut gltf = Gltf::new(&TRIANGLE);
        animate(&mut gltf, path, interpolation, values);
        [0.0, 1.5, 3.0, 9.0].map(|time| corner_at(&gltf, time).x)
    };
    assert_eq!(animated("translation", "LINEAR", &[[2.0; 3], [6.0; 3]]), [3.0, 4.0, 7.0, 7.0]);
    assert_eq!(animated("scale", "STEP", &[[2.0; 3], [6.0; 3]]), [2.0, 2.0, 6.0, 6.0]);
    // The keys and slopes of time³, which a cubic spline reproduces.
    let cubic = [99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|value| [value; 3]);
    assert_eq!(animated("scale", "CUBICSPLINE", &cubic), [1.0, 3.375, 27.0, 27.0]);

    // The second key's sign must not send the rotation the long way round.
    let mut gltf = Gltf::new(&TRIANGLE);
    animate(&mut gltf, "rotation", "LINEAR", &[[0.0, 0.0, 0.0, 1.0], QUARTER_TURN.map(|value| -value)]);
    let (sin, cos) = 22.5f32.to_radians().sin_cos();
    assert_near(corner_at(&gltf, 1.5), [cos, sin, 0.0]);
}

#[test]
fn animations_play_together_unless_they_compete() {
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["nodes"][0]["translation"] = Value::from([0, 7, 0]);
    animate(&mut gltf, "translation", "STEP", &[[10.0, 0.0, 0.0]; 2]);
    animate(&mut gltf, "translation", "STEP", &[[20.0, 0.0, 0.0]; 2]);
    animate(&mut gltf, "scale", "STEP", &[[2.0; 3]; 2]);
    assert_eq!(corner_at(&gltf, 0.0), Vec3::new(12.0, 0.0, 0.0));
    assert_eq!(world_triangles(&gltf.load())[0][1], Vec3::new(1.0, 7.0, 0.0));
}
