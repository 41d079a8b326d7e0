//! The ways to load a scene.

use std::{io, path::Path};

use crate::{Error, ErrorKind, Scene};

/// What to load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// Leaves out materials, images, lights and every vertex attribute but positions. Textures need not exist.
    pub geometry_only: bool,
    /// Poses the scene as its animation has it at this many seconds. `None` keeps the stored pose.
    pub time: Option<f32>,
}

/// Gives the bytes of a file that a scene names, from its path relative to the scene, with `/` between folders.
pub type Resolver<'a> = dyn Fn(&str) -> io::Result<Vec<u8>> + 'a;

impl Scene {
    /// Loads everything in a glTF, GLB, OBJ, PLY or STL file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, LoadOptions::default())
    }

    /// Loads what casting rays needs: see [`LoadOptions::geometry_only`].
    pub fn load_geometry(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(path, LoadOptions { geometry_only: true, time: None })
    }

    /// Loads a file as `options` say.
    pub fn load_with(path: impl AsRef<Path>, _options: LoadOptions) -> Result<Self, Error> {
        Err(Error { file: path.as_ref().display().to_string(), kind: ErrorKind::UnknownFormat })
    }

    /// Loads a file that is already in memory, where there may be no file system. `name` gives the format by its
    /// extension, and `resolver` gives the buffers, material libraries and images that the file names.
    pub fn from_bytes(name: &str, _bytes: &[u8], _resolver: &Resolver, _options: LoadOptions) -> Result<Self, Error> {
        Err(Error { file: name.to_owned(), kind: ErrorKind::UnknownFormat })
    }
}
