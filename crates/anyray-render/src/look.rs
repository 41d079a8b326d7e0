//! What surrounds a scene, and whether it keeps its materials.

use std::{f32::consts::PI, sync::Arc};

use anyray_scene::Environment;
use glam::{Quat, Vec3, vec3};

/// What a [`World`](crate::World) adds to a scene. The default is a studio with Y up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// The light from far away.
    pub sky: Sky,
    /// The axis that the sky's top lies along.
    pub up: Up,
    /// Makes every surface two-sided and Lambertian, of this albedo, with face normals.
    pub clay: Option<Vec3>,
}

/// The radiance that arrives from far away.
#[derive(Clone, Debug, PartialEq)]
pub enum Sky {
    /// The same linear RGB from everywhere.
    Color(Vec3),
    /// An equirectangular image. With Y up, its middle lies along +X.
    Image(Arc<Environment>),
}

/// The axis of a scene that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// +X, with the front along +Z.
    X,
    /// +Y, with the front along +Z, as in glTF.
    #[default]
    Y,
    /// +Z, with the front along -Y, as in Blender and most CAD.
    Z,
}

impl Up {
    /// The rotation that takes +Y to this axis.
    pub fn rotation(self) -> Quat {
        match self {
            Self::X => Quat::from_rotation_z(-PI / 2.0),
            Self::Y => Quat::IDENTITY,
            Self::Z => Quat::from_rotation_x(PI / 2.0),
        }
    }

    /// The unit vector.
    pub fn axis(self) -> Vec3 {
        match self {
            Self::X => Vec3::X,
            Self::Y => Vec3::Y,
            Self::Z => Vec3::Z,
        }
    }
}

impl Sky {
    /// A neutral studio: a grey backdrop, a key light above the front left, a fill and a rim light.
    pub fn studio() -> Self {
        Self::from_fn(256, |direction| {
            let backdrop = 0.2 + 0.55 * smoothstep(-0.45, 0.8, direction.y);
            let lamps = [
                (vec3(-0.5, 0.75, 0.6), 0.3, 7.0),
                (vec3(0.9, 0.45, 0.45), 0.3, 1.6),
                (vec3(0.35, 0.8, -0.7), 0.22, 4.0),
            ];
            let lamp = |(towards, radius, radiance): (Vec3, f32, f32)| {
                radiance * smoothstep(1.15 * radius, 0.85 * radius, direction.angle_between(towards))
            };
            Vec3::splat(backdrop + lamps.map(lamp).iter().sum::<f32>())
        })
    }

    /// An image `width` texels wide, from the radiance in each direction, with Y up.
    pub fn from_fn(width: u32, radiance: impl Fn(Vec3) -> Vec3) -> Self {
        let height = width.div_ceil(2);
        let texel = |x: u32, y: u32| {
            let (sin_across, cos_across) = (PI * ((2 * x + 1) as f32 / width as f32 - 1.0)).sin_cos();
            let (sin_down, cos_down) = (PI * (y as f32 + 0.5) / height as f32).sin_cos();
            radiance(vec3(sin_down * cos_across, cos_down, sin_down * sin_across))
        };
        let texels = (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(|(x, y)| texel(x, y)).collect();
        Self::Image(Arc::new(Environment { width, height, texels }))
    }
}

impl Default for Sky {
    fn default() -> Self {
        Self::studio()
    }
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub(crate) fn smoothstep(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
