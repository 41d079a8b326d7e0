//! However an exporter spells a mesh, it loads as the same triangles in the same order.

use glam::Vec3;

use crate::common::*;

#[track_caller]
fn assert_same(mesh: &Polygons, name: &str, bytes: impl AsRef<[u8]>) {
    for options in [GEOMETRY, EVERYTHING] {
        let scene = load_with(name, bytes.as_ref(), &[], options).unwrap();
        assert_eq!((scene.instances.len(), scene.meshes[0].geometries.len()), (1, 1));
        assert_eq!(world_triangles(&scene), mesh.triangles());
    }
}

/// A text file as different systems and editors save it.
fn resaved(text: &str) -> Vec<Vec<u8>> {
    let variants = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', " \t\n\n  "),
        text.replace(' ', "\t "),
        text.trim_end().to_owned(),
        text.to_uppercase().replace("-NAN(IND)", "0"),
        format!("\u{feff}{text}"),
    ];
    let latin1 = text.chars().map(|c| c as u8).collect();
    variants.map(String::into_bytes).into_iter().chain([latin1]).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn obj() {
    for mesh in (0..20).map(Polygons::random) {
        let plain = mesh.obj(|vertex| (vertex + 1).to_string());
        resaved(&plain).iter().for_each(|bytes| assert_same(&mesh, "a b.OBJ", bytes));
        assert_same(&mesh, "a.obj", utf16(&plain));
        assert_same(&mesh, "a.obj", mesh.obj(|vertex| format!("{}/-1/-1", vertex as i32 - 12)));
        for suffix in ["/1", "/1/", "//1", "/1/1", "/0/0"] {
            assert_same(&mesh, "a.obj", mesh.obj(|vertex| format!("{}{suffix}", vertex + 1)));
        }
        for continuation in ["\\\n", " \\ \r\n"] {
            assert_same(&mesh, "a.obj", mesh.obj(|vertex| format!("{continuation}{}", vertex + 1)));
        }
        assert_same(&mesh, "a.obj", plain.replace('\n', " # note \\\n"));
        assert_same(&mesh, "a.obj", format!("{plain}l 1 2 \\\n 3 4\np 1\nf 1 2\ns off\n"));
        let (vertices, faces) = plain.split_at(plain.find("g part").unwrap());
        assert_same(&mesh, "a.obj", format!("{faces}{vertices}"));
    }
}

#[test]
fn obj_reads_the_same_on_any_number_of_threads() {
    let mut text = String::new();
    for seed in 0..1500 {
        let extras = if seed % 400 < 100 { "/-1/-1" } else { "" };
        text += &Polygons::random(seed).obj(|vertex| format!("\\\n{}{extras}", vertex as i32 - 12));
        text += &format!("vt {seed} 0\nf 18001 1/-1 2\ng \\\nv\nusemtl \\\nvn 0 1 0\n");
    }
    text += "v 1 2 3 1 0 0\n";
    let on_threads = |threads, text: &str| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| load_with("a.obj", text.as_bytes(), &[], EVERYTHING).map_err(|error| error.to_string()))
    };
    let (whole, bad) = (on_threads(1, &text).unwrap(), text.replace("vt 900 0\n", "f 1 2 18002\n"));
    for threads in [2, 3, 7] {
        assert!(on_threads(threads, &text).unwrap() == whole);
        assert_eq!(on_threads(threads, &bad).unwrap_err(), on_threads(1, &bad).unwrap_err());
    }
}

#[test]
fn ply() {
    for mesh in (0..20).map(Polygons::random) {
        resaved(&mesh.ascii_ply()).iter().for_each(|bytes| assert_same(&mesh, "a.Ply", bytes));
        assert_same(&mesh, "a.ply", mesh.ascii_ply().replace("vertex_indices", "vertex_index"));
        assert_same(&mesh, "a.ply", mesh.binary_ply(false));
        assert_same(&mesh, "a.ply", mesh.binary_ply(true));
    }
}

#[test]
fn ply_strips_keep_their_winding() {
    let scene = load(
        "a.ply",
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
         element tristrips 1\nproperty list int int vertex_indices\nend_header\n\
         0 0 0\n1. 0 0\n0 .5 0\n1 1 0\n8 0 1 2 3 -1 0 1 3\n",
    );
    assert_eq!(first(&scene).triangles, [[0, 1, 2], [1, 3, 2], [0, 1, 3]]);
}

#[test]
fn stl() {
    for mesh in (0..20).map(Polygons::random) {
        let plain = mesh.ascii_stl();
        resaved(&plain).iter().for_each(|bytes| assert_same(&mesh, "a.STL", bytes));
        assert_same(&mesh, "a.stl", utf16(&plain));
        assert_same(&mesh, "a.stl", plain.replacen("endfacet\n", "endfacet\nendsolid\nsolid\n", 2));
        for header in ["binary", "solid part\nfacet normal"] {
            assert_same(&mesh, "a.stl", mesh.binary_stl(header));
            assert_same(&mesh, "a.stl", [mesh.binary_stl(header), b"\r\n".to_vec()].concat());
        }
        assert!(first(&load("a.stl", &plain)).positions.len() <= mesh.positions.len());
    }
}

#[test]
fn files_without_triangles_are_empty_scenes() {
    let empty = Polygons { positions: vec![Vec3::ONE], faces: Vec::new() };
    let scenes = [
        load("a.obj", empty.obj(|_| String::new())),
        load("a.ply", empty.binary_ply(false)),
        load("a.stl", empty.binary_stl("solid")),
        load("a.stl", empty.ascii_stl()),
        load("a.gltf", r#"{"asset": {"version": "2.0"}, "scenes": [{}]}"#),
    ];
    for scene in scenes {
        assert_eq!((scene.triangle_count(), scene.bounds(), scene.area().to_bits()), (0, None, 0));
    }
}

#[test]
fn a_vertex_that_is_not_finite_keeps_the_numbering_and_stays_out_of_the_measures() {
    for bad in ["nan", "-inf", "1.#QNAN0", "-1.#IND00"] {
        let scene = load("a.obj", format!("v 0 0 0\nv 2 0 0\nv 0 1 0\nv 9 {bad} 0\nv 7 7 7\nf 1 5 4\nf 1 2 3\n"));
        assert_eq!(first(&scene).triangles, [[0, 4, 3], [0, 1, 2]]);
        assert_eq!((scene.bounds().unwrap().max, scene.area()), (Vec3::new(2.0, 1.0, 0.0), 1.0));
    }
}

#[test]
fn a_concave_face_covers_only_itself_and_keeps_its_attributes() {
    // An L of area 3, with a corner in the middle of one side, from each of its corners and in both directions.
    let mut outline = [[2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 1], [0, 0]];
    for turn in 0..2 * outline.len() {
        outline.rotate_left(1);
        if turn == outline.len() {
            outline.reverse();
        }
        let rows = |prefix: &str| outline.map(|[x, y]| format!("{prefix}{x} {y} 0\n")).concat();
        let obj = format!("{}{}f 1/1 2/2 3/3 4/4 5/5 6/6 7/7\n", rows("v "), rows("vt "));
        let ply = format!(
            "ply\nformat ascii 1.0\nelement vertex 7\nproperty float x\nproperty float y\nproperty float z\nelement face 1\n\
             property list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n{}7 0 1 2 3 4 5 6 14 {}\n",
            rows(""),
            outline.map(|[x, y]| format!("{x} {y}")).join(" "),
        );
        for scene in [load("a.obj", obj), load("a.ply", ply)] {
            assert_eq!((scene.triangle_count(), scene.area()), (5, 3.0));
            let geometry = first(&scene);
            let facing: f32 = geometry.corners().map(|[a, b, c]| (b - a).cross(c - a).z).sum();
            assert_eq!(facing, if turn < outline.len() { 6.0 } else { -6.0 });
            for &vertex in geometry.triangles.as_flattened() {
                let (position, uv) = (geometry.positions[vertex as usize], geometry.uvs[0][vertex as usize]);
                assert_eq!([uv.x, 1.0 - uv.y], [position.x, position.y]);
            }
        }
    }
}
