//! A scene in host memory.

use anyray::{Instance, MAX_COORDINATE};
use fastrand::Rng;
use glam::{Affine3A, DAffine3, Mat4, Quat, Vec3};

/// One geometry.
#[derive(Clone, Debug, Default)]
pub struct Part {
    pub positions: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
}

#[derive(Clone, Debug, Default)]
pub struct World {
    pub meshes: Vec<Vec<Part>>,
    pub instances: Vec<Instance>,
}

impl FromIterator<[Vec3; 3]> for Part {
    fn from_iter<I: IntoIterator<Item = [Vec3; 3]>>(triangles: I) -> Self {
        let positions: Vec<_> = triangles.into_iter().flatten().collect();
        let triangles = (0..positions.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect();
        Self { positions, triangles }
    }
}

impl Part {
    pub fn map(self, place: impl FnMut(Vec3) -> Vec3) -> Self {
        Self { positions: self.positions.into_iter().map(place).collect(), ..self }
    }

    pub fn join(mut self, other: Self) -> Self {
        let first = self.positions.len() as u32;
        self.triangles.extend(other.triangles.iter().map(|triangle| triangle.map(|index| first + index)));
        self.positions.extend(other.positions);
        self
    }

    /// The same surface, with its triangles in any order and each starting at any corner.
    pub fn shuffled(mut self, rng: &mut Rng) -> Self {
        rng.shuffle(&mut self.triangles);
        self.triangles.iter_mut().for_each(|triangle| triangle.rotate_left(rng.usize(..3)));
        self
    }

    /// The vertices of a triangle, unless it is inactive.
    pub fn corners(&self, [a, b, c]: [u32; 3]) -> Option<[Vec3; 3]> {
        let vertex = |index: u32| {
            self.positions.get(index as usize).copied().filter(|v| v.abs().cmplt(Vec3::splat(MAX_COORDINATE)).all())
        };
        (a != b && b != c && c != a).then_some([vertex(a)?, vertex(b)?, vertex(c)?])
    }

    pub fn active(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().filter_map(|&triangle| self.corners(triangle))
    }
}

impl From<Part> for World {
    fn from(part: Part) -> Self {
        Self::of_mesh(vec![part])
    }
}

impl World {
    /// One mesh where it lies.
    pub fn of_mesh(parts: Vec<Part>) -> Self {
        Self { meshes: vec![parts], instances: vec![Instance::of(0)] }
    }

    /// The instances that can be hit, with their indices and transforms.
    pub fn active_instances(&self) -> impl Iterator<Item = (u32, &Instance, DAffine3)> {
        (0..).zip(&self.instances).filter_map(|(index, instance)| {
            let transform = transform_of(instance);
            let has_triangles = self.meshes[instance.mesh].iter().any(|part| part.active().next().is_some());
            let is_regular = transform.is_finite() && transform.matrix3.determinant() != 0.0;
            (has_triangles && is_regular).then_some((index, instance, transform))
        })
    }
}

pub fn transform_of(instance: &Instance) -> DAffine3 {
    let column = |column| [0, 4, 8].map(|row: usize| f64::from(instance.transform[row + column]));
    DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(column))
}

/// The row-major 3x4 matrix.
pub fn rows(transform: Affine3A) -> [f32; 12] {
    *Mat4::from(transform).transpose().to_cols_array().first_chunk().unwrap()
}

pub fn placed(mesh: usize, transform: Affine3A) -> Instance {
    Instance { transform: rows(transform), ..Instance::of(mesh) }
}

/// Random values.
pub trait Draw {
    fn between(&mut self, low: f32, high: f32) -> f32;

    /// Two to a power between these.
    fn magnitude(&mut self, low: f32, high: f32) -> f32 {
        self.between(low, high).exp2()
    }

    /// A point of the cube from -1 to 1.
    fn point(&mut self) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.between(-1.0, 1.0)))
    }

    fn direction(&mut self) -> Vec3 {
        self.point().normalize()
    }

    fn rotation(&mut self) -> Quat {
        Quat::from_axis_angle(self.direction(), self.between(0.0, std::f32::consts::TAU))
    }

    /// A transform that turns, stretches, shears, moves by up to `reach`, and mirrors half of the time.
    fn transform(&mut self, reach: f32) -> Affine3A {
        let scale = Vec3::from([(); 3].map(|()| self.magnitude(-1.0, 1.0))) * self.point().signum();
        Affine3A::from_scale_rotation_translation(scale, self.rotation(), self.point() * reach)
            * Affine3A::from_quat(self.rotation())
    }
}

impl Draw for Rng {
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.f32()
    }
}
