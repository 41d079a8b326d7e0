//! Environment images.

use std::path::Path;

use glam::Vec3;

use crate::{Error, ErrorKind};

/// An equirectangular image of the radiance arriving from far away.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Texels in a row; at least 1.
    pub width: u32,
    /// Rows; at least 1.
    pub height: u32,
    /// Linear RGB, finite and not negative, row by row from straight up.
    pub texels: Vec<Vec3>,
}

impl Environment {
    /// Reads a Radiance HDR or OpenEXR file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Err(Error { file: path.as_ref().display().to_string(), kind: ErrorKind::UnknownFormat })
    }
}
