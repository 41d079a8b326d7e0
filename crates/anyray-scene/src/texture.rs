//! Images, and how materials read them.

use glam::Affine2;

/// A decoded image. The material slot that reads it says whether its colour is sRGB or linear.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Image {
    /// Its file name, or its place in the scene file.
    pub name: String,
    /// Texels in a row; at least 1.
    pub width: u32,
    /// Rows; at least 1.
    pub height: u32,
    /// RGBA with straight alpha, row by row from the top.
    pub texels: Vec<[u8; 4]>,
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image({:?}, {}x{})", self.name, self.width, self.height)
    }
}

/// One use of an image by a material.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texture {
    /// An index into [`Scene::images`](crate::Scene::images).
    pub image: u32,
    /// How it is filtered and repeated.
    pub sampler: Sampler,
    /// Which of [`Geometry::uvs`](crate::Geometry::uvs) it reads: 0 or 1. An empty set reads as (0, 0).
    pub uv_set: u8,
    /// Applied to the coordinates before wrapping.
    pub transform: Affine2,
}

/// How an image is filtered and repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Beyond 0..1 in u and in v.
    pub wrap: [Wrap; 2],
    /// Whether a magnified image shows square texels instead of being interpolated.
    pub nearest: bool,
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// The image again, every other copy mirrored.
    Mirror,
    /// The texels of the edge.
    Clamp,
}
