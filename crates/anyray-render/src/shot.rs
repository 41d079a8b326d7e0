//! Choosing the views of a scene from as much or as little as the user says.

use std::f32::consts::TAU;

use anyray_scene::{Projection, Scene};
use glam::{Quat, Vec3};

use crate::{Error, Up, View};

const DEFAULT_SIZE: [u32; 2] = [1024, 768];
const DEFAULT_FOV: f32 = 35.0;

/// What a user says of the camera. The rest comes from the file's first camera, or else frames the scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shot {
    /// Columns and rows. The default is 1024x768, or 1024 pixels in the shape of the file's camera.
    pub size: Option<[u32; 2]>,
    /// Where the camera is.
    pub eye: Option<Vec3>,
    /// What it looks at. The default is the middle of the scene.
    pub target: Option<Vec3>,
    /// The vertical field of view in radians.
    pub y_fov: Option<f32>,
    /// The scene's axis that points up.
    pub up: Up,
    /// Asks for this many views, evenly spaced round the scene.
    pub orbit: Option<u32>,
}

impl Shot {
    /// The views of `scene`: one, unless there is an orbit.
    pub fn views(&self, scene: &Scene) -> Result<Vec<View>, Error> {
        let (up, count) = (self.up, self.orbit.unwrap_or(1));
        let camera = scene.cameras.first().filter(|_| self.orbit.is_none() && self.eye.is_none());
        let (aspect, camera_fov) = match camera.map(|camera| camera.projection) {
            Some(Projection::Perspective { y_fov, aspect_ratio }) => (aspect_ratio, Some(y_fov)),
            Some(Projection::Orthographic { half_width, half_height }) => {
                (Some((half_width / half_height).abs()), None)
            }
            None => (None, None),
        };
        let size = self.size.or(aspect.map(size_in_shape)).unwrap_or(DEFAULT_SIZE);
        let fov = self.y_fov.or(camera_fov).unwrap_or(DEFAULT_FOV.to_radians());
        let unaimed = || match camera {
            Some(camera) if self.y_fov.is_none() => vec![View::from_camera(size, camera)],
            Some(camera) => vec![View::perspective(size, camera.transform, fov)],
            None => View::framing(size, scene, up, fov, count),
        };
        if self.eye.is_none() && self.target.is_none() {
            return Ok(unaimed());
        }
        let eye = self.eye.unwrap_or_else(|| unaimed()[0].transform().translation.into());
        let target = self.target.unwrap_or_else(|| scene.bounds().map_or(Vec3::ZERO, |b| b.min.midpoint(b.max)));
        let orbit = |view: u32| match view {
            0 => eye,
            _ => target + Quat::from_axis_angle(up.axis(), TAU * view as f32 / count as f32) * (eye - target),
        };
        let file_lens = camera.filter(|_| self.y_fov.is_none()).map(|camera| View::from_camera(size, camera));
        let aim = |view| {
            let aimed = View::look_at(size, orbit(view), target, up, fov)?;
            Ok(View { camera_to_world: aimed.camera_to_world, ..file_lens.unwrap_or(aimed) })
        };
        (0..count).map(aim).collect()
    }
}

fn size_in_shape(aspect: f32) -> [u32; 2] {
    [aspect, aspect.recip()].map(|ratio| ((DEFAULT_SIZE[0] as f32 * ratio.min(1.0)).round() as u32).max(1))
}
