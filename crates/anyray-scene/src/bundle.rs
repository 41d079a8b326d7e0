//! A scene file and the files that it names, held in memory so that they can travel together.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
};

use crate::{
    Error, ErrorKind, LoadOptions, Scene,
    files::{locate, read_regular},
};

/// A scene file's bytes, and those of every file that loading it has read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle {
    /// What errors call it. Its extension gives the format.
    pub name: String,
    /// The scene file.
    pub bytes: Vec<u8>,
    /// Buffers, material libraries and images, by their paths from the scene.
    pub resources: BTreeMap<String, Vec<u8>>,
    /// Where to find those that have not been read yet, if anywhere.
    pub folder: Option<PathBuf>,
}

impl Bundle {
    /// Reads the scene file alone.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, name) = (path.as_ref(), path.as_ref().display().to_string());
        match read_regular(path).and_then(|bytes| Ok((bytes, std::path::absolute(path)?.with_file_name("")))) {
            Ok((bytes, folder)) => Ok(Self { name, bytes, resources: BTreeMap::new(), folder: Some(folder) }),
            Err(cause) => Err(Error { file: name, kind: ErrorKind::Unreadable(cause) }),
        }
    }

    /// Loads the scene, and keeps the files that this reads. Those that it already has are not read again.
    pub fn load(&mut self, options: LoadOptions) -> Result<Scene, Error> {
        let resources = RefCell::new(&mut self.resources);
        let resolve = |name: &str| {
            if let Some(bytes) = resources.borrow().get(name) {
                return Ok(bytes.clone());
            }
            let bytes = read_regular(&locate(self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?, name))?;
            resources.borrow_mut().insert(name.to_owned(), bytes.clone());
            Ok(bytes)
        };
        Scene::from_bytes(&self.name, &self.bytes, &resolve, options)
    }
}
