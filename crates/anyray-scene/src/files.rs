//! Reading a scene file and the files that it names.

use std::{
    cell::Cell,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use crate::{
    ErrorKind,
    error::Result,
    limits::{self, Limit},
};

/// Gives the bytes of a file that a scene names, from its path relative to the scene, with `/` between folders.
/// It is never asked for an absolute path or a URL.
pub type Resolver<'a> = dyn Fn(&str) -> io::Result<Vec<u8>> + 'a;

/// Reads a regular file. A pipe or a device could block or never end.
pub(crate) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    limits::BYTES.check(metadata.len()).map_err(io::Error::other)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(metadata.len()).map_err(io::Error::other)?)?;
    fs::File::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The path of a file that a scene in `folder` names. Scenes made on Windows or macOS often get the letter case wrong,
/// so a part of the name that does not exist stands for the only entry that differs from it in nothing else.
pub(crate) fn locate(folder: &Path, name: &str) -> PathBuf {
    name.split('/').fold(folder.to_owned(), |folder, part| {
        let exact = folder.join(part);
        if exact.exists() {
            return exact;
        }
        let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
        let mut alike =
            entries.filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == part.to_lowercase());
        match (alike.next(), alike.next()) {
            (Some(only), None) => only.path(),
            _ => exact,
        }
    })
}

/// The files that one scene names.
pub(crate) struct Files<'a> {
    resolver: &'a Resolver<'a>,
    /// With those of the scene's own file.
    bytes_read: Cell<u64>,
}

impl<'a> Files<'a> {
    pub fn new(resolver: &'a Resolver<'a>, scene_bytes: usize) -> Self {
        Self { resolver, bytes_read: Cell::new(scene_bytes as u64) }
    }

    /// The limit on what the files so far decode to.
    pub fn expansion(&self) -> Limit {
        limits::expansion_of(self.bytes_read.get())
    }

    /// Reads the file at a path relative to the scene.
    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = name.replace('\\', "/");
        let bytes = if is_relative(&path) {
            (self.resolver)(&path)
        } else {
            Err(io::Error::other("only paths relative to the scene are read, not URLs or absolute paths"))
        };
        let bytes = bytes.map_err(|cause| ErrorKind::MissingResource { name: name.to_owned(), cause })?;
        self.bytes_read.update(|sum| sum + bytes.len() as u64);
        limits::BYTES.check(self.bytes_read.get())?;
        Ok(bytes)
    }
}

/// False for URLs, drive letters and network shares, as well as for paths from the root.
fn is_relative(path: &str) -> bool {
    !path.starts_with('/') && !path.contains(':')
}

/// Where to find a file that an OBJ, MTL or PLY file in `folder` names. Exporters often write the absolute path
/// on the author's machine, and the file then travels beside the one that names it.
pub(crate) fn exported_path(folder: &str, name: &str) -> String {
    let name = name.trim_matches('"').replace('\\', "/");
    let relative = if is_relative(&name) { &name } else { name.rsplit('/').next().unwrap_or_default() };
    format!("{folder}{relative}")
}
