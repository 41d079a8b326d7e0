//! Loading from memory, and random meshes in each format.

use std::{fmt::Write, io};

use anyray_scene::{Error, Geometry, LoadOptions, Scene};
use glam::Vec3;

pub const EVERYTHING: LoadOptions = LoadOptions { geometry_only: false, time: None };
pub const GEOMETRY: LoadOptions = LoadOptions { geometry_only: true, time: None };

pub fn load_with(name: &str, bytes: &[u8], files: &[(&str, &[u8])], options: LoadOptions) -> Result<Scene, Error> {
    let resolver = |wanted: &str| {
        let found = files.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, bytes)| bytes.to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    Scene::from_bytes(name, bytes, &resolver, options)
}

#[track_caller]
pub fn load(name: &str, bytes: impl AsRef<[u8]>) -> Scene {
    load_with(name, bytes.as_ref(), &[], EVERYTHING).unwrap()
}

/// Asserts an error of one line that holds `expected`.
#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.expect_err(expected).to_string();
    assert!(message.contains(expected) && !message.contains('\n'), "{message:?} should say {expected:?}");
}

pub fn first(scene: &Scene) -> &Geometry {
    &scene.meshes[0].geometries[0]
}

/// Every triangle in the world, by instance, geometry and primitive.
pub fn world_triangles(scene: &Scene) -> Vec<[Vec3; 3]> {
    let placed = scene.instances.iter().flat_map(|instance| {
        let corners = scene.meshes[instance.mesh].geometries.iter().flat_map(Geometry::corners);
        corners.map(|corners| corners.map(|corner| instance.transform.transform_point3(corner)))
    });
    placed.collect()
}

/// The values of a vertex attribute at each triangle's corners.
pub fn per_corner<T: Copy>(geometry: &Geometry, attribute: &[T]) -> Vec<[T; 3]> {
    assert_eq!(attribute.len(), geometry.positions.len());
    geometry.triangles.iter().map(|triangle| triangle.map(|vertex| attribute[vertex as usize])).collect()
}

/// For values near 1 that have been through a few f32 operations.
#[track_caller]
pub fn assert_near<const N: usize>(actual: impl Into<[f32; N]>, expected: [f32; N]) {
    let actual = actual.into();
    assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5), "{actual:?} is not {expected:?}");
}

pub fn encode_image(format: image::ImageFormat, width: u32, texels: &[[u8; 4]]) -> Vec<u8> {
    let image = image::RgbaImage::from_raw(width, texels.len() as u32 / width, texels.concat()).unwrap();
    let mut bytes = io::Cursor::new(Vec::new());
    image::DynamicImage::from(image).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    encode_image(image::ImageFormat::Png, texels.len() as u32, texels)
}

/// Polygons of 3 to 6 corners.
pub struct Polygons {
    pub positions: Vec<Vec3>,
    pub faces: Vec<Vec<usize>>,
}

impl Polygons {
    pub fn random(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut coordinate = || (rng.f32() - 0.5) * 2f32.powi(rng.i32(-20..20));
        let positions: Vec<_> = (0..12).map(|_| Vec3::new(coordinate(), coordinate(), coordinate())).collect();
        let stays_a_fan = |face: &Vec<usize>| {
            let edge = |vertex: usize| positions[vertex].as_dvec3() - positions[face[0]].as_dvec3();
            let normals = face[1..].windows(2).map(|pair| edge(pair[0]).cross(edge(pair[1])));
            normals.clone().all(|normal| normal.dot(normals.clone().sum()) >= 0.0)
        };
        let face = || (0..rng.usize(3..=6)).map(|_| rng.usize(0..12)).collect();
        let faces = std::iter::repeat_with(face).filter(stays_a_fan).take(8).collect();
        Self { positions, faces }
    }

    pub fn fanned(&self) -> Vec<[usize; 3]> {
        self.faces.iter().flat_map(|face| face[1..].windows(2).map(|pair| [face[0], pair[0], pair[1]])).collect()
    }

    pub fn triangles(&self) -> Vec<[Vec3; 3]> {
        self.fanned().iter().map(|triangle| triangle.map(|vertex| self.positions[vertex])).collect()
    }

    /// `corner` spells a vertex, counted from 0.
    pub fn obj(&self, corner: impl Fn(usize) -> String) -> String {
        let mut text = "# a mesh\nvt 0 0\nvn 0 0 1\n".to_owned();
        self.positions.iter().for_each(|p| writeln!(text, "v {} {:e} {}", p.x, p.y, p.z).unwrap());
        for (number, face) in self.faces.iter().enumerate() {
            let corners: Vec<String> = face.iter().map(|&vertex| corner(vertex)).collect();
            writeln!(text, "g part {}\nusemtl m{}\nf {}", number / 2, number % 3, corners.join(" ")).unwrap();
        }
        text
    }

    fn ply_header(&self, format: &str, float: &str, index: &str) -> String {
        format!(
            "ply\nformat {format} 1.0\ncomment é\nelement vertex {}\nproperty {float} x\nproperty {float} y\n\
             property {float} z\nelement edge 1\nproperty list uchar uchar ends\nelement face {}\n\
             property list uchar {index} vertex_indices\nproperty uchar flags\nend_header\n",
            self.positions.len(),
            self.faces.len()
        )
    }

    pub fn ascii_ply(&self) -> String {
        let mut text = self.ply_header("ascii", "float", "int");
        self.positions.iter().for_each(|p| writeln!(text, "{} {:e} {}", p.x, p.y, p.z).unwrap());
        text += "2 0 1\n";
        for face in &self.faces {
            let corners: Vec<String> = face.iter().map(usize::to_string).collect();
            writeln!(text, "{} {} 7", face.len(), corners.join(" ")).unwrap();
        }
        text
    }

    /// Little-endian with floats and ints, or big-endian with doubles and ushorts.
    pub fn binary_ply(&self, big_endian: bool) -> Vec<u8> {
        let mut bytes = match big_endian {
            true => self.ply_header("binary_big_endian", "float64", "uint16").into_bytes(),
            false => self.ply_header("binary_little_endian", "float", "int").into_bytes(),
        };
        for value in self.positions.iter().flat_map(|position| position.to_array()) {
            if big_endian { bytes.extend(f64::from(value).to_be_bytes()) } else { bytes.extend(value.to_le_bytes()) }
        }
        bytes.extend([2, 0, 1]);
        for face in &self.faces {
            bytes.push(face.len() as u8);
            for &at in face {
                if big_endian {
                    bytes.extend((at as u16).to_be_bytes())
                } else {
                    bytes.extend((at as i32).to_le_bytes())
                }
            }
            bytes.push(7);
        }
        bytes
    }

    pub fn ascii_stl(&self) -> String {
        let mut text = "solid a vertex\n".to_owned();
        for triangle in self.triangles() {
            text += "facet normal -nan(ind) 0 0\n outer loop\n";
            triangle.iter().for_each(|p| writeln!(text, "  vertex {:+E} {} {}", p.x, p.y, p.z).unwrap());
            text += " endloop\nendfacet\n";
        }
        text + "endsolid a vertex\n"
    }

    pub fn binary_stl(&self, header: &str) -> Vec<u8> {
        let mut bytes = format!("{header:80}").into_bytes();
        bytes.extend((self.triangles().len() as u32).to_le_bytes());
        for triangle in self.triangles() {
            bytes.extend([&[0; 12], bytemuck::cast_slice(&triangle), &[0; 2]].concat());
        }
        bytes
    }
}
