//! Loading scene files, with their warnings shown.

use std::path::Path;

use anyray_scene::{Error, LoadOptions, Scene};

/// Loads everything.
pub fn load(path: &Path, time: Option<f32>) -> Result<Scene, Error> {
    load_with(path, LoadOptions { time, ..LoadOptions::default() })
}

/// Loads the triangles alone.
pub fn load_geometry(path: &Path, time: Option<f32>) -> Result<Scene, Error> {
    load_with(path, LoadOptions { time, geometry_only: true })
}

fn load_with(path: &Path, options: LoadOptions) -> Result<Scene, Error> {
    let scene = Scene::load_with(path, options)?;
    for warning in &scene.warnings {
        log::warn!("{}: {warning}", path.display());
    }
    Ok(scene)
}
