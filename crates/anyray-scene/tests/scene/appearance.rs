//! The attributes and materials of OBJ and PLY files, and environment images.

use anyray_scene::{AlphaMode, Environment, Material, Wrap};
use glam::{Vec2, Vec3, Vec4};
use image::{DynamicImage, ImageFormat, Rgb32FImage};

use crate::common::*;

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n";
/// sRGB 188 in linear light.
const HALF: f32 = 0.502_886_5;

#[test]
fn obj_corners_keep_their_own_attributes() {
    let scene = load(
        "a.obj",
        format!("{CORNERS}vn 0 0 2\nvn 1 0 0\nf 1 2 3\nf 1/1/1 2/2/1 3/3/1\nf 1/3/2 2/2/1 3//2\nf 1 2 3\n"),
    );
    let (geometry, none) = (first(&scene), [Vec3::ZERO; 3]);
    assert_eq!(per_corner(geometry, &geometry.normals), [none, [Vec3::Z; 3], [Vec3::X, Vec3::Z, Vec3::X], none]);
    assert_eq!(
        per_corner(geometry, &geometry.uvs[0])[1..3],
        [[Vec2::Y, Vec2::ONE, Vec2::ZERO], [Vec2::ZERO, Vec2::ONE, Vec2::ZERO]]
    );
    assert_eq!(world_triangles(&scene), [[Vec3::ZERO, Vec3::X, Vec3::Y]; 4]);
    assert_eq!(geometry.material_of(0), None);
}

#[test]
fn obj_vertex_colours() {
    for (full, grey) in [("1", "0.7372549"), ("255", "188")] {
        let scene = load("a.obj", format!("v 0 0 0 0.5\nv 1 0 0 {full} {grey} 0\nv 0 1 0 nan 0 0\nf 1 2 3\n"));
        let colors = &first(&scene).colors;
        assert_near(colors[0], [1.0; 4]);
        assert_near(colors[1], [1.0, HALF, 0.0, 1.0]);
        assert_near(colors[2], [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(scene.materials[first(&scene).material.unwrap() as usize].base_color, Vec4::ONE);
    }
}

#[test]
fn mtl() {
    let face = "f 1/1 2/2 3/3\n";
    let obj =
        format!("mtllib m\\my lib.mtl\n{CORNERS}{face}usemtl red one\n{face}usemtl leaf\n{face}usemtl red one\n{face}");
    let mtl = "newmtl unused\r\nmap_Kd absent.png\r\n\
               newmtl\tred one \r\nKd 1 0 0\r\nKs 0\r\nKe 2 3 4\r\nNs 30\r\nTr 1\r\nmap_bump grey.png\r\n\
               newmtl leaf\r\nKd 0 0 0\r\nPr 0.1\r\nPm 1\r\nd 0.5\r\nmap_Kd -s 2 4 -o 0.5 -clamp on C:\\art\\my leaf.png\r\n\
               map_d grey.png\r\nmap_Bump -bm 3 ../normal.png";
    let (leaf, grey, normal) =
        (png(&[[1, 2, 3, 255]]), png(&[[9, 9, 9, 255], [80, 80, 80, 255]]), png(&[[128, 128, 255, 255]]));
    let files = [
        ("m/my lib.mtl", mtl.as_bytes()),
        ("m/my leaf.png", &leaf),
        ("m/grey.png", &grey),
        ("m/../normal.png", &normal),
    ];
    let scene = load_with("a.obj", obj.as_bytes(), &files, EVERYTHING).unwrap();
    let [plain, red, leaf, again] =
        [0, 1, 2, 3].map(|at| &scene.materials[first(&scene).material_of(at).unwrap() as usize]);

    let expected = Material {
        name: "red one".into(),
        base_color: Vec4::new(1.0, 0.0, 0.0, 1.0),
        specular: 0.0,
        emission: Vec3::new(2.0, 3.0, 4.0),
        roughness: 0.5,
        ..Material::PLAIN
    };
    assert_eq!([plain, red, again], [&Material::PLAIN, &expected, &expected]);
    assert_eq!((leaf.base_color, leaf.alpha_mode), (Vec4::new(1.0, 1.0, 1.0, 0.5), AlphaMode::Blend));
    assert_eq!((leaf.roughness, leaf.metallic, leaf.normal_scale), (0.1, 1.0, 3.0));
    let texture = leaf.base_color_texture.unwrap();
    assert_eq!(scene.images[texture.image as usize].texels, [[1, 2, 3, 9], [1, 2, 3, 80]]);
    assert_eq!(texture.sampler.wrap, [Wrap::Clamp; 2]);
    // `vt 1 0.25` becomes (2.5, 1), the top of the image.
    assert_near(texture.transform.transform_point2(Vec2::new(1.0, 0.75)), [2.5, 0.0]);
    assert_eq!(first(&scene).tangents[0], Vec4::new(1.0, 0.0, 0.0, 1.0));
    assert!(scene.warnings.is_empty());

    assert_error(load_with("a.obj", obj.as_bytes(), &files[..3], EVERYTHING), "cannot read \"m/../normal.png\"");
    assert!(load("a.obj", &obj).warnings[0].contains("my lib.mtl"));
    assert!(load_with("a.obj", obj.as_bytes(), &[], GEOMETRY).unwrap().warnings.is_empty());
}

fn ply(comments: &str, vertex: &[&str], vertex_values: &str, face: &[&str], face_values: [&str; 2]) -> String {
    let properties = |list: &[&str]| list.iter().map(|property| format!("property {property}\n")).collect::<String>();
    format!(
        "ply\nformat ascii 1.0\n{comments}element vertex 3\nproperty float x\nproperty float y\nproperty float z\n{}\
         element face 2\nproperty list uchar int vertex_indices\n{}end_header\n\
         0 0 0 {vertex_values}\n1 0 0 {vertex_values}\n0 1 0 {vertex_values}\n3 0 1 2 {}\n3 2 1 0 {}\n",
        properties(vertex),
        properties(face),
        face_values[0],
        face_values[1]
    )
}

#[test]
fn ply_vertex_attributes() {
    let rest = ["float nx", "float ny", "float nz", "float s", "float t"];
    for (kind, color) in
        [("uchar", "255 188 0"), ("ushort", "65535 48316 0"), ("float", "1 0.7372549 0"), ("int", "255 188 0")]
    {
        let channels = ["red", "green", "blue"].map(|channel| format!("{kind} {channel}"));
        let properties: Vec<&str> = channels.iter().map(String::as_str).chain(rest).collect();
        let scene = load("a.ply", ply("", &properties, &format!("{color} 0 3 0 0.5 0.25"), &[], ["", ""]));
        let geometry = first(&scene);
        assert_near(geometry.colors[2], [1.0, HALF, 0.0, 1.0]);
        assert_eq!(
            (geometry.normals[2], geometry.uvs[0][2], geometry.material),
            (Vec3::Y, Vec2::new(0.5, 0.75), Some(0))
        );
    }
}

#[test]
fn ply_face_attributes() {
    let scene = load("a.ply", ply("", &[], "", &["uchar red", "uchar green", "uchar blue"], ["255 0 0", "0 0 255"]));
    let expected = [Vec3::X, Vec3::Z].map(|color| [color.extend(1.0); 3]);
    assert_eq!(per_corner(first(&scene), &first(&scene).colors), expected);

    let comments = "comment TextureFile A b.png \ncomment TextureFile c.png\n";
    let faces = ["6 0 0 1 0 0 1 1", "6 1 1 1 1 1 1 0"];
    let text = ply(comments, &[], "", &["list uchar float texcoord", "int texnumber"], faces);
    let scene =
        load_with("a.ply", text.as_bytes(), &[("A b.png", &png(&[[1; 4]])), ("c.png", &png(&[[2; 4]]))], EVERYTHING)
            .unwrap();
    let geometry = first(&scene);
    assert_eq!(per_corner(geometry, &geometry.uvs[0]), [[Vec2::Y, Vec2::ONE, Vec2::ZERO], [Vec2::X; 3]]);
    let texture = |face| scene.materials[geometry.material_of(face).unwrap() as usize].base_color_texture.unwrap();
    assert_eq!([0, 1].map(|face| scene.images[texture(face).image as usize].texels[0]), [[2; 4], [1; 4]]);
}

#[test]
fn environments() {
    use exr::prelude::{Encoding, Image, SpecificChannels, WritableImage};

    let encode = |format, values: &[f32]| {
        let mut bytes = std::io::Cursor::new(Vec::new());
        DynamicImage::from(Rgb32FImage::from_raw(1, 2, values.to_vec()).unwrap()).write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    };
    let values = [131_072.0, 65_536.0, 0.0, 0.5, 0.25, 0.125];
    for format in [ImageFormat::Hdr, ImageFormat::OpenExr] {
        let bytes = encode(format, &values);
        let expected = Environment { width: 1, height: 2, texels: bytemuck::cast_slice(&values).to_vec() };
        assert_eq!(Environment::from_bytes("sky", &bytes).unwrap(), expected);
        assert_error(Environment::from_bytes("sky", &bytes[..bytes.len() - 2]), "sky: ");
    }
    let exr = |last| Environment::from_bytes("sky", &encode(ImageFormat::OpenExr, &[1.0, 1.0, 1.0, 1.0, 1.0, last]));
    assert_eq!(exr(-0.5).unwrap().texels[1], Vec3::new(1.0, 1.0, 0.0));
    assert_error(exr(f32::INFINITY), "column 0, row 1");
    let mut wide = Vec::new();
    let rows =
        Image::from_encoded_channels((1, 2), Encoding::SMALL_LOSSLESS, SpecificChannels::rgb(|_| (0f32, 0f32, 0f32)));
    rows.write().to_buffered(std::io::Cursor::new(&mut wide)).unwrap();
    let window = wide.array_windows().position(|text| text == b"dataWindow\0box2i\0").unwrap() + 17 + 4;
    wide[window + 8..window + 12].copy_from_slice(&1_000_000_000i32.to_le_bytes());
    assert_error(Environment::from_bytes("sky", &wide), "bytes once decoded");
    assert_error(Environment::from_bytes("sky", &png(&[[0; 4]])), "not a Radiance HDR or OpenEXR image");
    assert_error(
        Environment::from_bytes("sky", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 99999 +X 99999\n"),
        "limit is 32768",
    );
    assert_error(
        Environment::from_bytes("sky", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 30000 +X 30000\n"),
        "bytes once decoded",
    );
}
