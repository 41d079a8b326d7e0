//! The ways in which glTF stores triangles and places them.

use base64::{Engine, engine::general_purpose::STANDARD};
use glam::{Vec2, Vec3};
use meshoptimizer_rs::{Limits, Workspace, codec};
use serde_json::json;

use crate::{common::*, gltf_builder::*};

const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 4.0, 0.0], [0.0, 4.0, 0.0]];

fn square_triangles() -> [[Vec3; 3]; 2] {
    [[0, 1, 2], [0, 2, 3]].map(|triangle| triangle.map(|at| SQUARE[at].into()))
}

fn square<T: Component>(positions: &[[T; 3]]) -> Gltf {
    let mut gltf = Gltf::new(positions);
    gltf.indices(&[0u16, 1, 2, 0, 2, 3]);
    gltf
}

#[test]
fn buffers_may_be_embedded_or_beside_the_file() {
    let mut gltf = square(&SQUARE);
    assert_eq!(world_triangles(&gltf.load()), square_triangles());
    for uri in [
        format!("data:application/octet-stream;base64,{}", STANDARD.encode(&gltf.binary)),
        "d/a%20%C3%A9.bin".into(),
        "./D\\A É.Bin".into(),
    ] {
        gltf.json["buffers"][0]["uri"] = json!(uri);
        let text = format!("\u{feff}{:#}", gltf.json).replace('\n', "\r\n");
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("d")).unwrap();
        std::fs::write(folder.path().join("d/a é.bin"), &gltf.binary).unwrap();
        std::fs::write(folder.path().join("a b.GLTF"), text).unwrap();
        assert_eq!(
            world_triangles(&anyray_scene::Scene::load(folder.path().join("a b.GLTF")).unwrap()),
            square_triangles()
        );
    }
}

#[test]
fn quantised_positions() {
    let check = |mut gltf: Gltf, normalized: bool, scale: [f32; 3]| {
        gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
        gltf.json["accessors"][0]["normalized"] = json!(normalized);
        gltf.json["nodes"][0]["scale"] = json!(scale);
        assert_eq!(world_triangles(&gltf.load()), square_triangles());
    };
    fn unit_square<T: Component>(zero: T, one: T) -> Gltf {
        square(&[[zero, zero, zero], [one, zero, zero], [one, one, zero], [zero, one, zero]])
    }
    check(unit_square(0, u8::MAX), true, [2.0, 4.0, 1.0]);
    check(unit_square(0, u16::MAX), true, [2.0, 4.0, 1.0]);
    check(unit_square(0, i8::MIN), true, [-2.0, -4.0, 1.0]);
    check(unit_square(0, -i16::MAX), true, [-2.0, -4.0, 1.0]);
    check(unit_square(0, -1024i16), false, [-1.0 / 512.0, -1.0 / 256.0, 1.0]);
}

#[test]
fn interleaved_and_sparse_accessors() {
    let junk = [9.0; 3];
    let mut gltf = square(&[junk, SQUARE[0], junk, junk, junk, SQUARE[2], junk, junk]);
    gltf.json["bufferViews"][0]["byteStride"] = json!(24);
    let (indices, values) = (gltf.view(&[1, 3]), gltf.view(bytemuck::cast_slice(&[SQUARE[1], SQUARE[3]])));
    gltf.json["accessors"][0] = json!({
        "bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 4, "type": "VEC3",
        "sparse": {"count": 2, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}},
    });
    assert_eq!(world_triangles(&gltf.load()), square_triangles());

    gltf.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    assert_eq!(first(&gltf.load()).positions, [[0.0; 3], SQUARE[1], [0.0; 3], SQUARE[3]].map(Vec3::from));
}

#[test]
fn every_mode_keeps_its_geometry_slot() {
    let mut gltf = Gltf::new(&[[0f32; 3]; 6]);
    let primitives: Vec<_> = (0..7).map(|mode| json!({"attributes": {"POSITION": 0}, "mode": mode})).collect();
    gltf.json["meshes"][0]["primitives"] = json!(primitives);
    let triangles: Vec<_> = gltf.load().meshes.remove(0).geometries.into_iter().map(|g| g.triangles).collect();
    assert!(triangles[..4].iter().all(Vec::is_empty));
    assert_eq!(triangles[4], [[0, 1, 2], [3, 4, 5]]);
    assert_eq!(triangles[5], [[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]);
    assert_eq!(triangles[6], [[1, 2, 0], [2, 3, 0], [3, 4, 0], [4, 5, 0]]);
}

#[test]
fn a_primitive_takes_only_its_part_of_a_shared_vertex_buffer() {
    let mut gltf = Gltf::new(&(0..100).map(|at| [at as f32; 3]).collect::<Vec<_>>());
    gltf.attribute("TEXCOORD_1", &(0..100).map(|at| [at as f32; 2]).collect::<Vec<_>>());
    gltf.indices(&[70u8, 5, 99]);
    let scene = gltf.load();
    assert_eq!(first(&scene).positions.len(), 3);
    assert_eq!(world_triangles(&scene), [[70.0, 5.0, 99.0].map(Vec3::splat)]);
    assert_eq!(per_corner(first(&scene), &first(&scene).uvs[1]), [[70.0, 5.0, 99.0].map(Vec2::splat)]);
}

#[test]
fn instances_follow_the_default_scene_in_node_order() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let translations = gltf.accessor(&[[0f32, 0.0, 1.0], [0.0, 0.0, 2.0]]);
    let rotations = gltf.normalized(&[[0, 0, 0, i16::MAX], [0, 0, i16::MAX, 0]]);
    let copies =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": translations, "ROTATION": rotations}}});
    gltf.json["nodes"] = json!([
        {"mesh": 0},
        {"mesh": 0, "scale": [3, 3, 3], "extensions": copies},
        {"mesh": 0, "children": [1, 3], "matrix": [-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1]},
        {"children": [4], "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"mesh": 0},
    ]);
    gltf.json["extensionsUsed"] = json!(["KHR_node_visibility"]);
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [2]}]);
    gltf.json["scene"] = json!(1);
    let scene = gltf.load();
    let second_corners: Vec<[f32; 3]> = world_triangles(&scene).iter().map(|corners| corners[1].into()).collect();
    assert_eq!(second_corners, [[7.0, 0.0, 3.0], [13.0, 0.0, 6.0], [9.0, 0.0, 0.0]]);
    assert_eq!(scene.meshes.len(), 1);
}

#[test]
fn a_deep_hierarchy_needs_no_stack() {
    let mut gltf = Gltf::new(&TRIANGLE);
    let chain = (1..=50_000).map(|child| json!({"children": [child], "translation": [1, 0, 0]}));
    gltf.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_eq!(gltf.load().bounds().unwrap().min.x, 50_000.0);
}

pub fn meshopt_square(extension: &str) -> Gltf {
    let workspace = &mut Workspace::new(Limits::default());
    // The exponential filter's words: a 24-bit mantissa under an 8-bit exponent, here of 1.
    let words = SQUARE.map(|position| position.map(|value| 1 << 24 | (value as u32 / 2)));
    let vertices =
        codec::encode_vertex_buffer(bytemuck::cast_slice(&words), 4, 12, codec::VertexEncoding::DEFAULT, workspace);
    let indices = codec::encode_index_buffer(&[0, 1, 2, 0, 2, 3], codec::IndexEncoding::DEFAULT, workspace);
    let mut gltf = square(&SQUARE);
    gltf.push("buffers", json!({"byteLength": 60, "uri": "absent.bin", "extensions": {extension: {"fallback": true}}}));
    let streams = [(vertices, 4, 12, "ATTRIBUTES", "EXPONENTIAL"), (indices, 6, 2, "TRIANGLES", "NONE")];
    for (view, (bytes, count, stride, mode, filter)) in streams.into_iter().enumerate() {
        let stored = gltf.view(&bytes.unwrap());
        let mut compressed = gltf.json["bufferViews"][stored].clone();
        let rest =
            [("count", json!(count)), ("byteStride", json!(stride)), ("mode", json!(mode)), ("filter", json!(filter))];
        rest.into_iter().for_each(|(key, value)| compressed[key] = value);
        gltf.json["bufferViews"][view] =
            json!({"buffer": 1, "byteLength": count * stride, "extensions": {extension: compressed}});
    }
    gltf.json["extensionsRequired"] = json!([extension]);
    gltf
}

#[test]
fn meshopt() {
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_eq!(world_triangles(&meshopt_square(extension).load()), square_triangles());
    }
}

pub fn draco_square() -> Gltf {
    /// [`SQUARE`] with UVs from 0 to 1, from Google's `draco_encoder -qp 0`, version 1.5.5.
    const STREAM: &str = "RFJBQ08CAgEBAAAABAIBAgAAAR//ARH/AREC/wAAAAAAAQAJAwAAAAEDCQIAAQIAAAAAAAAAAAAAAAAAAABAAACAQAAAAA\
                          AAAAAAAACAQAAAAAAAAABAAAAAAAAAAAABAQEAAwMBMAEQAwAogiwAAAAAAP8DAAAAAAAAAAAAAAAAgD8K";
    let mut gltf = square(&SQUARE);
    gltf.attribute("TEXCOORD_0", &[[0f32; 2]; 4]);
    for accessor in gltf.json["accessors"].as_array_mut().unwrap() {
        accessor.as_object_mut().unwrap().remove("bufferView");
    }
    let view = gltf.view(&STANDARD.decode(STREAM).unwrap());
    let extension = json!({"bufferView": view, "attributes": {"POSITION": 0, "TEXCOORD_0": 1}});
    gltf.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": extension});
    gltf
}

#[test]
fn draco() {
    let scene = draco_square().load();
    let geometry = first(&scene);
    assert_eq!((scene.triangle_count(), scene.area(), geometry.uvs[0].len()), (2, 8.0, 4));
    assert!(geometry.corners().all(|[a, b, c]| (b - a).cross(c - a).z > 0.0));
    for (position, &uv) in geometry.positions.iter().zip(&geometry.uvs[0]) {
        assert!(SQUARE.contains(&position.to_array()));
        assert_near(uv, [position.x / 2.0, position.y / 4.0]);
    }
}

#[test]
fn integers_may_have_a_point() {
    let plain = Gltf::new(&TRIANGLE);
    let mut pointed = plain.clone();
    for pointer in ["/accessors/0/count", "/accessors/0/componentType", "/buffers/0/byteLength", "/nodes/0/mesh"] {
        let value = pointed.json.pointer_mut(pointer).unwrap();
        *value = json!(value.as_f64().unwrap());
    }
    assert_eq!(pointed.load(), plain.load());
}
