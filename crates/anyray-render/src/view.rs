//! Cameras with their image size: given or taken from a file.

use anyray_scene::{Camera, Projection};
use glam::{Affine3A, Mat3, Mat4, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Error, Rect, Up, error::require};

/// A pixel's coordinates are 16 bits each.
const MAX_SIDE: u32 = 1 << 16;

/// A camera and the picture that it takes. Pixel (0, 0) is the top left one, and its centre is at (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Whether its rays are parallel instead of meeting at a pinhole.
    #[serde(default)]
    pub orthographic: bool,
    /// The horizontal focal length in pixels; for an orthographic view, pixels to a unit of length.
    pub fx: f32,
    /// The same vertically.
    pub fy: f32,
    /// Where the camera's axis meets the picture, in pixels from the left.
    pub cx: f32,
    /// The same in pixels from the top.
    pub cy: f32,
    /// The rows of a rigid transform. The camera looks along its -Z, with +Y up and +X to the right.
    pub camera_to_world: [[f32; 4]; 4],
}

impl View {
    /// A pinhole camera with a vertical field of view in radians.
    pub fn perspective([width, height]: [u32; 2], camera_to_world: Affine3A, y_fov: f32) -> Self {
        let (cx, cy) = (width as f32 / 2.0, height as f32 / 2.0);
        let focal = cy / (y_fov / 2.0).tan();
        let camera_to_world = Mat4::from(camera_to_world).transpose().to_cols_array_2d();
        Self { width, height, orthographic: false, fx: focal, fy: focal, cx, cy, camera_to_world }
    }

    /// A pinhole camera at `eye`. If it looks straight up or down, the scene's front is at the bottom of the picture.
    pub fn look_at(size: [u32; 2], eye: Vec3, target: Vec3, up: Up, y_fov: f32) -> Result<Self, Error> {
        let back = (eye.as_dvec3() - target.as_dvec3()).try_normalize();
        let back =
            back.ok_or_else(|| Error::InvalidSetting("the eye and the target must be two finite points".into()))?;
        let right = up.axis().as_dvec3().cross(back).try_normalize();
        let right = right.map_or(up.rotation() * Vec3::X, |right| right.as_vec3());
        let rotation = Mat3::from_cols(right, back.as_vec3().cross(right), back.as_vec3());
        Ok(Self::perspective(size, Affine3A::from_mat3_translation(rotation, eye), y_fov))
    }

    /// A scene file's camera, keeping its vertical extent and square pixels.
    pub fn from_camera(size: [u32; 2], camera: &Camera) -> Self {
        match camera.projection {
            Projection::Perspective { y_fov, .. } => Self::perspective(size, camera.transform, y_fov),
            Projection::Orthographic { half_height, .. } => {
                let scale = size[1] as f32 / (2.0 * half_height.abs());
                Self { orthographic: true, fx: scale, fy: scale, ..Self::perspective(size, camera.transform, 1.0) }
            }
        }
    }

    /// The same camera with another number of pixels across the same picture.
    #[must_use]
    pub fn resized(self, [width, height]: [u32; 2]) -> Self {
        let (x, y) = (width as f32 / self.width as f32, height as f32 / self.height as f32);
        Self { width, height, fx: self.fx * x, fy: self.fy * y, cx: self.cx * x, cy: self.cy * y, ..self }
    }

    /// The camera whose whole picture is this part of this one's.
    #[must_use]
    pub fn cropped(self, Rect { x, y, width, height }: Rect) -> Self {
        Self { width, height, cx: self.cx - x as f32, cy: self.cy - y as f32, ..self }
    }

    /// [`Self::camera_to_world`] as a transform.
    pub fn transform(&self) -> Affine3A {
        Affine3A::from_mat4(Mat4::from_cols_array_2d(&self.camera_to_world).transpose())
    }

    /// Refuses a view that cannot be rendered.
    pub fn check(&self) -> Result<(), Error> {
        let Self { width, height, fx, fy, cx, cy, .. } = *self;
        let sides_fit = [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side));
        require!(sides_fit, InvalidSetting, "a picture is 1 to {MAX_SIDE} pixels a side, not {width}x{height}");
        let has_lens = fx > 0.0 && fy > 0.0 && [fx, fy, cx, cy].iter().all(|value| value.is_finite());
        require!(has_lens, InvalidSetting, "a camera needs finite intrinsics, with fx and fy above 0");
        let transform = self.transform();
        // Loose enough for a matrix that was printed to three decimals.
        let is_rigid = (transform.matrix3.transpose() * transform.matrix3).abs_diff_eq(glam::Mat3A::IDENTITY, 0.005);
        let is_affine = transform.is_finite() && self.camera_to_world[3] == [0.0, 0.0, 0.0, 1.0];
        require!(
            is_rigid && is_affine,
            InvalidSetting,
            "camera_to_world must be the rows of a rotation and a translation"
        );
        Ok(())
    }
}
