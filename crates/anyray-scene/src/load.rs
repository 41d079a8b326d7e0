//! The ways to load a scene.

use std::{cell::RefCell, collections::BTreeSet, path::Path};

use crate::{
    Error, ErrorKind, Resolver, Scene,
    error::{Result, ensure},
    far::recentred,
    files::{Files, locate, read_regular},
    gltf, limits, obj, ply, stl, tangents,
};

/// What to load.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoadOptions {
    /// Leaves out materials, images, lights and every vertex attribute but positions. Textures need not exist.
    pub geometry_only: bool,
    /// Poses the scene as its animation has it at this many seconds. `None` keeps the stored pose.
    pub time: Option<f32>,
}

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
    pub fn load_with(path: impl AsRef<Path>, options: LoadOptions) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = path.display().to_string();
        let folder = path.parent().unwrap_or(path);
        let side_files = RefCell::new(BTreeSet::new());
        let beside = |name: &str| {
            let found = locate(folder, name);
            side_files.borrow_mut().insert(found.strip_prefix(folder).unwrap_or(&found).to_owned());
            read_regular(&found)
        };
        let scene = match read_regular(path) {
            Ok(bytes) => Self::from_bytes(&file, &bytes, &beside, options),
            Err(cause) => Err(Error { file, kind: ErrorKind::Unreadable(cause) }),
        }?;
        Ok(Self { side_files: side_files.take().into_iter().collect(), ..scene })
    }

    /// Loads a file that is already in memory, where there may be no file system. `name` gives the format by its
    /// extension, and `resolver` gives the buffers, material libraries and images that the file names.
    ///
    /// ```
    /// # use anyray_scene::{LoadOptions, Scene};
    /// let square = b"v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nf 1 2 3 4\n";
    /// let nothing_else = |_: &str| Err(std::io::ErrorKind::NotFound.into());
    /// let scene = Scene::from_bytes("square.obj", square, &nothing_else, LoadOptions::default())?;
    /// assert_eq!((scene.triangle_count(), scene.area()), (2, 4.0));
    /// # Ok::<(), anyray_scene::Error>(())
    /// ```
    pub fn from_bytes(name: &str, bytes: &[u8], resolver: &Resolver, options: LoadOptions) -> Result<Self, Error> {
        parse(name, bytes, &Files::new(resolver, bytes.len()), options)
            .map_err(|kind| Error { file: name.to_owned(), kind })
    }
}

fn parse(name: &str, bytes: &[u8], files: &Files, options: LoadOptions) -> Result<Scene> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let load: fn(&[u8], &Files, LoadOptions) -> Result<Scene> = match extension.to_ascii_lowercase().as_str() {
        "gltf" | "glb" => gltf::load,
        "obj" => |bytes, files, options| recentred(|origin| obj::load(bytes, files, options, origin)),
        "ply" => |bytes, files, options| recentred(|origin| ply::load(bytes, files, options, origin)),
        "stl" => |bytes, _, _| recentred(|origin| stl::load(bytes, origin)),
        _ => return Err(ErrorKind::UnknownFormat),
    };
    ensure!(!bytes.is_empty(), "the file is empty");
    ensure!(
        !bytes.starts_with(b"version https://git-lfs"),
        "this is a Git LFS pointer; `git lfs pull` fetches the file"
    );
    let mut scene = load(bytes, files, options)?;
    let geometries = || scene.meshes.iter().flat_map(|mesh| &mesh.geometries);
    limits::VERTICES.check_sum(geometries().map(|geometry| geometry.positions.len() as u64))?;
    limits::TRIANGLES.check_sum(geometries().map(|geometry| geometry.triangles.len() as u64))?;
    tangents::add_where_needed(&mut scene);
    Ok(scene)
}
