//! Cameras.

use glam::Affine3A;

/// A camera placed in the world.
#[derive(Clone, Debug, PartialEq)]
pub struct Camera {
    /// The name in the file, or empty.
    pub name: String,
    /// From the camera to the world, without scale. The camera looks along its -Z, with +Y up and +X to the right.
    pub transform: Affine3A,
    /// How it projects.
    pub projection: Projection,
}

/// How a camera projects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// A pinhole.
    Perspective {
        /// The vertical field of view, in radians.
        y_fov: f32,
        /// Width over height, if the file gives it.
        aspect_ratio: Option<f32>,
    },
    /// Parallel rays.
    Orthographic {
        /// Half the view's width, in world units.
        half_width: f32,
        /// Half the view's height, in world units.
        half_height: f32,
    },
}
