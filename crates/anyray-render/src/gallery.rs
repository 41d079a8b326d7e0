//! Scenes that anyray generates itself, each with a camera and a sky.

mod shapes;

use std::f32::consts::{PI, TAU};

use anyray_scene::{Camera, Geometry, Image, Material, Projection, Scene, Texture};
use glam::{Affine2, Affine3A, Quat, Vec2, Vec3, vec3};

use crate::{Sky, Up, View, look::smoothstep};

/// A generated scene.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuiltIn {
    /// A gold knot, glass, lacquer and velvet on a tiled floor, in hazy sunlight.
    #[default]
    StillLife,
    /// A room with a red and a green wall, lit only by a panel in its ceiling.
    Room,
    /// Rows of metal, plastic, glass and brushed spheres, from smooth to rough.
    Materials,
}

impl BuiltIn {
    /// The scene, with its camera, and the sky that it is meant for.
    pub fn generate(self) -> (Scene, Sky) {
        let mut set = Set::default();
        let sky = match self {
            Self::StillLife => still_life(&mut set),
            Self::Room => room(&mut set),
            Self::Materials => materials(&mut set),
        };
        (set.0, sky)
    }
}

#[derive(Default)]
struct Set(Scene);

impl Set {
    fn add(&mut self, shape: &Geometry, material: Material, scale: Vec3, turn: Quat, at: Vec3) {
        let geometry = Geometry { material: Some(self.0.materials.len() as u32), ..shape.clone() };
        self.0.materials.push(material);
        let mesh = self.0.add_mesh(geometry);
        self.0.add_instance(mesh, Affine3A::from_scale_rotation_translation(scale, turn, at));
    }

    /// A ball that rests on the floor.
    fn ball(&mut self, material: Material, radius: f32, [x, z]: [f32; 2]) {
        self.add(&shapes::sphere(), material, Vec3::splat(radius), Quat::IDENTITY, vec3(x, radius, z));
    }

    /// A square that faces along `normal`.
    fn panel(&mut self, material: Material, half_side: f32, normal: Vec3, at: Vec3) {
        self.add(&shapes::square(), material, Vec3::splat(half_side), Quat::from_rotation_arc(Vec3::Y, normal), at);
    }

    fn camera(&mut self, eye: Vec3, target: Vec3, degrees: f32, aspect_ratio: Option<f32>) {
        let y_fov = degrees.to_radians();
        let view = View::look_at([1, 1], eye, target, Up::Y, y_fov).expect("the eye is not at the target");
        let projection = Projection::Perspective { y_fov, aspect_ratio };
        self.0.cameras.push(Camera { name: String::new(), transform: view.transform(), projection });
    }

    /// A floor of light and dark tiles, one unit across, that reaches the horizon.
    fn tiled_floor(&mut self, roughness: f32) {
        const SIDE: u32 = 256;
        const HALF_FLOOR: f32 = 200.0;
        let texel = |i: u32| {
            let (x, y) = (i % SIDE, i / SIDE);
            let is_joint = [x, y].iter().any(|at| (at + 1) % (SIDE / 2) < 2);
            match (is_joint, (x < SIDE / 2) == (y < SIDE / 2)) {
                (true, _) => [70, 66, 62, 255],
                (false, true) => [196, 190, 180, 255],
                (false, false) => [128, 130, 134, 255],
            }
        };
        let transform = Affine2::from_scale_angle_translation(Vec2::splat(HALF_FLOOR), 0.5, Vec2::ZERO);
        let texture = Texture { image: self.0.images.len() as u32, transform, ..Texture::default() };
        let texels = (0..SIDE * SIDE).map(texel).collect();
        self.0.images.push(Image { name: "tiles".into(), width: SIDE, height: SIDE, texels });
        let material = Material { base_color_texture: Some(texture), ..plastic(Vec3::ONE, roughness) };
        self.panel(material, HALF_FLOOR, Vec3::Y, Vec3::ZERO);
    }
}

const GOLD: Vec3 = vec3(1.0, 0.72, 0.29);
const COPPER: Vec3 = vec3(0.95, 0.54, 0.38);
const STEEL: Vec3 = vec3(0.8, 0.81, 0.83);

fn plastic(color: Vec3, roughness: f32) -> Material {
    Material { base_color: color.extend(1.0), roughness, ..Material::PLAIN }
}

fn metal(color: Vec3, roughness: f32) -> Material {
    Material { metallic: 1.0, ..plastic(color, roughness) }
}

fn glass(color: Vec3, roughness: f32) -> Material {
    let clear = Material { transmission: 1.0, thickness: 1.0, ..plastic(Vec3::ONE, roughness) };
    Material { attenuation_color: color, attenuation_distance: 1.0, ..clear }
}

fn still_life(set: &mut Set) -> Sky {
    set.tiled_floor(0.35);
    set.add(&shapes::knot(), metal(GOLD, 0.22), Vec3::splat(0.4), Quat::from_rotation_y(0.25), vec3(0.0, 0.0, -0.5));
    set.ball(glass(vec3(0.7, 0.92, 0.9), 0.0), 0.6, [-1.6, 0.7]);
    set.ball(Material { clearcoat: 1.0, ..plastic(vec3(0.55, 0.02, 0.02), 0.45) }, 0.55, [1.65, 0.6]);
    let velvet =
        Material { sheen_color: vec3(0.3, 0.5, 1.0), sheen_roughness: 0.45, ..plastic(vec3(0.01, 0.03, 0.2), 1.0) };
    set.ball(velvet, 0.32, [0.6, 1.5]);
    set.ball(metal(STEEL, 0.03), 0.22, [-0.45, 1.75]);
    set.camera(vec3(0.3, 3.3, 7.0), vec3(0.0, 0.95, 0.0), 30.0, None);
    Sky::from_fn(256, |direction| {
        let sky = vec3(0.62, 0.56, 0.52).lerp(vec3(0.22, 0.28, 0.44), smoothstep(-0.05, 0.6, direction.y));
        let sun = smoothstep(0.6, 0.4, direction.angle_between(vec3(-0.65, 0.75, 0.4)));
        sky + sun * vec3(4.6, 3.9, 2.9)
    })
}

fn room(set: &mut Set) -> Sky {
    let paint = |color| Material { specular: 0.0, ..plastic(color, 1.0) };
    let white = Vec3::splat(0.73);
    let (red, green) = (vec3(0.63, 0.06, 0.05), vec3(0.13, 0.45, 0.1));
    for (inward, color) in [(Vec3::Y, white), (-Vec3::Y, white), (Vec3::Z, white), (Vec3::X, red), (-Vec3::X, green)] {
        set.panel(paint(color), 1.0, inward, Vec3::Y - inward);
    }
    set.panel(Material { emission: vec3(9.0, 7.6, 5.6), ..paint(Vec3::ZERO) }, 0.38, -Vec3::Y, vec3(0.0, 1.995, 0.0));
    set.add(
        &shapes::knot(),
        plastic(white, 0.3),
        Vec3::splat(0.18),
        Quat::from_rotation_y(0.4),
        vec3(-0.3, 0.0, -0.35),
    );
    set.ball(glass(Vec3::ONE, 0.0), 0.3, [0.48, 0.3]);
    set.ball(metal(COPPER, 0.25), 0.16, [-0.3, 0.6]);
    set.camera(vec3(0.0, 1.0, 3.6), Vec3::Y, 42.0, Some(1.0));
    Sky::Color(Vec3::ZERO)
}

fn materials(set: &mut Set) -> Sky {
    set.tiled_floor(0.8);
    for column in 0..6 {
        let roughness = column as f32 / 6.0;
        let brushed = Material { anisotropy: 0.7, anisotropy_rotation: PI / 2.0, ..metal(STEEL, roughness) };
        let rows =
            [metal(COPPER, roughness), plastic(vec3(0.03, 0.2, 0.6), roughness), brushed, glass(Vec3::ONE, roughness)];
        for (row, material) in rows.into_iter().enumerate() {
            set.ball(material, 0.42, [column as f32 - 2.5, 1.25 * row as f32 - 1.9]);
        }
    }
    set.camera(Quat::from_rotation_x(-TAU / 9.0) * Vec3::Z * 13.0, vec3(0.0, 0.25, 0.2), 23.0, None);
    Sky::studio()
}
