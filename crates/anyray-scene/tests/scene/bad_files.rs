//! A bad file gives one line that names the cause: no panic, no hang, and no scene with an index out of range.

use anyray_scene::{ErrorKind, LoadOptions, Scene};
use serde_json::{Value, json};

use crate::{
    common::*,
    gltf_appearance::solid_ktx2,
    gltf_builder::*,
    gltf_geometry::{draco_square, meshopt_square},
    gltf_pose::{morphing, skinned},
};

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, expected: &str) {
    for options in [GEOMETRY, EVERYTHING] {
        assert_error(load_with(name, bytes.as_ref(), &[], options), expected);
    }
}

#[test]
fn files_that_are_no_scene() {
    let folder = tempfile::tempdir().unwrap();
    assert!(matches!(Scene::load(folder.path().join("absent.obj")).unwrap_err().kind, ErrorKind::Unreadable(_)));
    assert_error(Scene::load(folder.path()), "not a regular file");
    assert_refused("a.fbx", "x", "a.fbx: unknown format");
    for name in ["a.obj", "a.ply", "a.stl", "a.gltf", "a.glb"] {
        assert_refused(name, "", "the file is empty");
        assert_refused(name, "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer");
        for junk in [b"<!DOCTYPE html>\n<p>Not found".to_vec(), b"Not found\n".to_vec(), png(&[[7; 4]; 99]), vec![0; 7]]
        {
            assert_refused(name, junk, name);
        }
    }
}

#[test]
fn every_cut_is_noticed() {
    let mesh = Polygons::random(1);
    let (ascii_ply, ascii_stl) = (mesh.ascii_ply(), mesh.ascii_stl());
    let files: [(&str, &[u8]); _] = [
        ("a.ply", &mesh.binary_ply(true)),
        ("a.ply", ascii_ply.trim_end().as_bytes()),
        ("a.stl", &mesh.binary_stl("solid")),
        ("a.stl", &ascii_stl.as_bytes()[..ascii_stl.rfind("endsolid").unwrap()]),
        ("a.glb", &skinned().glb()),
        ("a.gltf", br#"{"asset": {"version": "2.0"}}"#),
    ];
    for (name, bytes) in files {
        (0..bytes.len()).for_each(|length| assert_refused(name, &bytes[..length], name));
        assert_refused(name, &bytes[..bytes.len() - 2], "cut off");
    }
    // OBJ has no counts, so only a cut within a statement shows.
    assert_refused("a.obj", "v 0 0 0\r\nv 1 0", "line 2: the file is cut off");
    assert_refused("a.obj", "v 0 0 0\nf 1 1", "line 2: the file is cut off");
}

#[test]
fn obj() {
    let cases = [
        ("f 1 2 4", "line 4: a face uses vertex 4, but there are only 3"),
        ("f 1 2 -4", "line 4: a face uses vertex -4"),
        ("f 0 1 2", "counts from 1"),
        ("f 1 2 99999999999", "\"99999999999\" is not a face's corner"),
        ("f 1 2 3/1/1/1", "is not a face's corner"),
        ("v 1,5 2 3", "line 4: \"1,5\" is not a number"),
        ("v 1 2", "line 4: the line ends where a number should be"),
        ("v1 2 3", "\"v1\" is not an OBJ statement"),
    ];
    for (line, expected) in cases {
        assert_refused("a.obj", format!("v 0 0 0\nv 1 0 0\r\nv 0 1 0\r{line}\nf 1 2 3\n"), expected);
    }
    assert_error(load_with("a.obj", b"v 0 0 0\nvn 0 0 1\nf 1//2 1 1\n", &[], EVERYTHING), "uses normal 2");
}

#[test]
fn ply() {
    let good = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
                element face 1\nproperty list uint int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    let cases = [
        ("vertex 3", "vertex 4000000000", "4000000000 vertices, where the limit is"),
        ("face 1", "face 400000000", "face 1 of 400000000: line 14: the file is cut off"),
        ("face 1", "face 0", "more rows than the header declares"),
        ("vertex 3", "vertex 4", "line 13: it has more values"),
        ("3 0 1 2", "4000000000 0 1 2", "the line ends"),
        ("3 0 1 2", "3 0 1 3", "face 0 of 1: it uses vertex 3, but there are only 3"),
        ("3 0 1 2", "3 0 1 -1", "it uses vertex -1"),
        ("3 0 1 2", "3 0 1 1.5", "1.5 is not a vertex index"),
        ("float z", "float w", "lack one of the properties"),
        ("float z", "quad z", "line 6 of the header, \"property quad z\""),
        ("vertex_indices", "corners", "no list named"),
    ];
    for (from, to, expected) in cases {
        assert_refused("a.ply", good.replace(from, to), expected);
    }
    assert_eq!(load("a.ply", good.replace("end_header", "element nothing 9000000000\nend_header")).triangle_count(), 1);
}

#[test]
fn stl() {
    let mesh = Polygons::random(1);
    for (count, expected) in
        [(u32::MAX, "its header counts 4294967295 triangles"), (0, "counts 0 triangles, but it holds")]
    {
        let mut bytes = mesh.binary_stl("solid");
        bytes[80..84].copy_from_slice(&count.to_le_bytes());
        assert_refused("a.stl", bytes, expected);
    }
    assert_refused("a.stl", mesh.ascii_stl().replacen("  vertex", "  vertx", 1), "line 4: \"vertx\"");
    assert_refused("a.stl", mesh.ascii_stl().replacen("endloop", "", 1), "line 8: expected \"vertex\" or \"endloop\"");
}

#[test]
fn gltf() {
    let zeros = |count: u64| json!({"componentType": 5126, "type": "VEC3", "count": count});
    let copies = json!({"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 2}}}});
    let cases = [
        ("/asset/version", json!("1.0"), "glTF version 1.0 is not supported"),
        ("/extensionsRequired", json!(["ACME_magic"]), "the required extension ACME_magic is not supported"),
        ("/nodes", json!([{"children": [1]}, {"children": [0]}]), "cycle"),
        ("/nodes", json!([{"children": [0]}]), "cycle"),
        ("/nodes", json!([{"children": [1, 1]}, {}]), "not a tree"),
        ("/nodes", json!([{"children": [7]}]), "node 7 does not exist"),
        ("/nodes/0/mesh", json!(3), "node 0: mesh 3 does not exist"),
        ("/nodes/0", json!({"mesh": 0, "scale": [1e60, 1, 1]}), "not finite"),
        ("/nodes", json!([{"children": [1, 2]}, copies, copies]), "20000000 instances, where the limit is"),
        ("/accessors/0", zeros(400_000_000), "400000000 elements in an accessor without data"),
        ("/accessors/0/count", json!(2), "mesh 0, primitive 0: it uses vertex 2, but there are only 2"),
        ("/accessors/0/count", json!(4), "accessor 0: its 4 elements reach past the 36 bytes"),
        ("/accessors/0/count", json!("3"), "accessors[0].count: invalid type"),
        ("/accessors/0/type", json!("VEC2"), "2 components, where 3 are needed"),
        ("/accessors/0", zeros(u64::MAX), "it claims"),
        ("/accessors/1/count", json!(2), "no whole number of triangles"),
        ("/accessors/1/count", json!(9_000_000_000u64), "3000000000 triangles, where the limit is"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0: it reaches past"),
        ("/buffers/0/byteLength", json!(99), "cut off"),
        ("/buffers/0", json!({"byteLength": 4, "uri": "lost.bin"}), "cannot read \"lost.bin\""),
        ("/buffers/0", json!({"byteLength": 4, "uri": "data:;base64,@@@@"}), "not valid base64"),
    ];
    for (pointer, value, expected) in cases {
        let mut gltf = Gltf::new(&TRIANGLE);
        gltf.indices(&[0u8, 1, 2]);
        gltf.push("accessors", zeros(10_000_000));
        gltf.json["extensionsRequired"] = json!([]);
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert_refused("a.glb", gltf.glb(), expected);
    }
}

#[test]
fn a_small_file_cannot_fill_the_memory() {
    const TOO_MUCH: &str = "bytes once decoded, far more than is stored";
    let mut shared = Gltf::new(&vec![[0u8; 3]; 30_000]);
    shared.json["meshes"][0]["primitives"] = vec![shared.primitive().clone(); 5000].into();
    assert_refused("a.glb", shared.glb(), TOO_MUCH);

    let mut copied = Gltf::new(&TRIANGLE);
    let zeros = copied.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": 16_000_000}));
    copied.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": zeros}}});
    assert_refused("a.glb", copied.glb(), TOO_MUCH);

    // The header of a run-length TGA of 30,000 by 30,000, whose name is all that tells its format.
    let huge = [0, 0, 10, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x30, 0x75, 0x30, 0x75, 24, 0];
    let files: [(&str, &[u8]); 2] = [("a.mtl", b"newmtl a\nmap_Kd a.tga\n"), ("a.tga", &huge)];
    assert_error(load_with("a.obj", b"mtllib a.mtl\nusemtl a\nv 0 0 0\nf 1 1 1\n", &files, EVERYTHING), TOO_MUCH);
}

#[test]
fn only_relative_paths_reach_the_resolver() {
    let uris = [
        "https://example.invalid/a.bin",
        "file:///a.bin",
        "/a.bin",
        "%2Fa.bin",
        "\\\\example.invalid\\a.bin",
        "C:\\a.bin",
    ];
    for uri in uris {
        let mut gltf = Gltf::new(&TRIANGLE);
        gltf.json["buffers"][0]["uri"] = json!(uri);
        let result = Scene::from_bytes("a.glb", &gltf.glb(), &|name| panic!("asked for {name}"), EVERYTHING);
        assert_error(result, "only paths relative to the scene");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_is_not_opened() {
    let folder = tempfile::tempdir().unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path().join("a.bin")).status().unwrap().success());
    let mut gltf = Gltf::new(&TRIANGLE);
    gltf.json["buffers"][0]["uri"] = json!("a.bin");
    std::fs::write(folder.path().join("a.glb"), gltf.glb()).unwrap();
    assert_error(Scene::load(folder.path().join("a.glb")), "not a regular file");
}

/// Loads a damaged file, and checks the promises of [`Scene`] if that succeeds.
fn load_damaged(name: &str, bytes: &[u8]) {
    let scene = match load_with(name, bytes, &[], LoadOptions { time: Some(2.0), ..EVERYTHING }) {
        Ok(scene) => scene,
        Err(error) => return assert!(!error.to_string().contains('\n'), "{error}"),
    };
    for geometry in scene.meshes.iter().flat_map(|mesh| &mesh.geometries) {
        let count = geometry.positions.len();
        let lengths = [geometry.normals.len(), geometry.tangents.len(), geometry.colors.len(), geometry.uvs[0].len()];
        assert!(lengths.iter().all(|&length| length == 0 || length == count));
        assert!(geometry.triangles.as_flattened().iter().all(|&vertex| (vertex as usize) < count));
        assert!(
            geometry
                .material
                .iter()
                .chain(&geometry.triangle_materials)
                .all(|&at| (at as usize) < scene.materials.len())
        );
    }
    assert!(scene.images.iter().all(|image| image.texels.len() == (image.width * image.height) as usize));
    assert!(scene.area() >= 0.0 && scene.bounds().is_none_or(|bounds| bounds.min.cmple(bounds.max).all()));
}

fn gltf_samples() -> [Gltf; 5] {
    let mut textured = draco_square();
    let (normal, color) = (textured.texture(&png(&[[9; 4]; 2])), textured.texture(&solid_ktx2([1; 4])));
    textured.material(json!({"normalTexture": normal, "emissiveTexture": color}));
    [textured, draco_square(), meshopt_square("KHR_meshopt_compression"), morphing(), skinned()]
}

#[test]
fn damaged_bytes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut damaged = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = if rng.bool() { rng.u8(..) } else { *rng.choice(b"\0\xff019-/\\# \n").unwrap() };
        }
        bytes
    };
    let mesh = Polygons::random(2);
    let files = [
        ("a.obj", mesh.obj(|vertex| format!("{}/1/-1", vertex + 1)).into_bytes()),
        ("a.ply", mesh.ascii_ply().into_bytes()),
        ("a.ply", mesh.binary_ply(false)),
        ("a.stl", mesh.ascii_stl().into_bytes()),
        ("a.stl", mesh.binary_stl("solid")),
    ];
    for _ in 0..1000 {
        files.iter().for_each(|(name, bytes)| load_damaged(name, &damaged(bytes)));
    }
    for gltf in gltf_samples() {
        (0..1000).for_each(|_| load_damaged("a.glb", &Gltf { binary: damaged(&gltf.binary), ..gltf.clone() }.glb()));
    }
}

#[test]
fn every_json_value_replaced() {
    fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
        match value {
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| pointers(item, format!("{here}/{at}"), all))
            }
            Value::Object(items) => items.iter().for_each(|(key, item)| pointers(item, format!("{here}/{key}"), all)),
            _ => {}
        }
        all.push(here);
    }
    let replacements = json!([null, 0, 1, 2, 7, 5121, -1, u32::MAX, u64::MAX, 1e300, "x", [], {}]);
    for gltf in gltf_samples() {
        let mut all = Vec::new();
        pointers(&gltf.json, String::new(), &mut all);
        for (pointer, value) in
            all.iter().flat_map(|pointer| replacements.as_array().unwrap().iter().map(move |v| (pointer, v)))
        {
            let mut gltf = gltf.clone();
            *gltf.json.pointer_mut(pointer).unwrap() = value.clone();
            load_damaged("a.glb", &gltf.glb());
        }
    }
}
