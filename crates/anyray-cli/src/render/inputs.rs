//! Keeping a render from replacing the files that it reads. `model.png` is a usual name for `model.obj`'s texture.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::render::{
    Args, Format,
    names::{Job, passes_beside},
};

#[derive(Debug)]
pub struct Inputs {
    sky: Option<PathBuf>,
    cameras: Option<PathBuf>,
    /// The folders of a batch's scenes. Which pictures there are textures is not known until all of them are loaded.
    batch_folders: HashSet<PathBuf>,
}

impl Inputs {
    pub fn new(args: &Args) -> Self {
        let batch = args.scenes.iter().filter(|_| args.scenes.len() > 1);
        Self {
            sky: args.look.sky_file().and_then(|path| real(path)),
            cameras: args.camera.cameras.as_deref().and_then(real),
            batch_folders: batch.filter_map(|scene| Some(real(scene)?.with_file_name(""))).collect(),
        }
    }

    /// Refuses a job that would write over the sky or a texture. `side_files` are relative to its scene's folder.
    pub fn check(&self, job: &Job, side_files: &[PathBuf]) -> Result<()> {
        let folder = job.scene.as_deref().unwrap_or(Path::new("")).with_file_name("");
        let side_files = side_files.iter().filter_map(|name| real(&folder.join(name)));
        let read: HashSet<_> = side_files.chain(self.sky.clone()).collect();
        for path in job.pictures.iter().flat_map(|picture| [picture.clone(), passes_beside(picture)]) {
            let Some(existing) = real(&path) else { continue };
            ensure!(!read.contains(&existing), "{} is one of its inputs; choose another output", path.display());
            let is_foreign = Format::of(&path).and_then(|format| format.origin(&path)).is_none();
            ensure!(
                !(is_foreign && self.batch_folders.contains(&existing.with_file_name(""))),
                "{} is not a render, and may be another scene's texture; choose another folder",
                path.display()
            );
        }
        Ok(())
    }

    /// Whether this is the file that the cameras came from.
    pub fn are_the_cameras(&self, path: &Path) -> bool {
        self.cameras.is_some() && self.cameras == real(path)
    }
}

fn real(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}
