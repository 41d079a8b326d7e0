//! Choosing the views of a scene, and the JSON that they are written to and read from.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use anyray_render::{Shot, View};
use anyray_scene::Scene;
use serde::{Deserialize, Serialize};

use crate::{output::Output, render::args::CameraArgs};

#[derive(Debug, Serialize, Deserialize)]
struct CameraFile {
    cameras: Vec<Entry>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Entry {
    /// The picture that it took. It is not read.
    #[serde(default)]
    image: String,
    #[serde(flatten)]
    view: View,
}

/// Reads a file's views, at `size` if there is one.
pub fn read(path: &Path, size: Option<[u32; 2]>) -> Result<Vec<View>> {
    let read = || {
        let file: CameraFile = serde_json::from_str(std::fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?;
        ensure!(!file.cameras.is_empty(), "it lists none");
        let view = |Entry { view, .. }| {
            view.check()?;
            let resized = size.map_or(view, |size| view.resized(size));
            let stretch = (resized.fx / view.fx) / (resized.fy / view.fy);
            ensure!((stretch - 1.0).abs() < 0.01, "--size would stretch its {}x{} picture", view.width, view.height);
            Ok(resized)
        };
        file.cameras.into_iter().map(view).collect::<Result<_>>()
    };
    read().with_context(|| format!("cannot read cameras from {}", path.display()))
}

pub fn write<'a>(output: &Output, views: impl Iterator<Item = (&'a Path, View)>) -> Result<()> {
    let name = |image: &Path| image.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let cameras = views.map(|(image, view)| Entry { image: name(image), view }).collect();
    output.write(|file| Ok(serde_json::to_writer_pretty(file, &CameraFile { cameras })?))
}

/// The views that the options ask for.
pub fn choose(args: &CameraArgs, scene: &Scene) -> Result<Vec<View>> {
    let (y_fov, up, orbit) = (args.fov.map(f32::to_radians), args.up(), args.views);
    Ok(Shot { size: args.size, eye: args.eye, target: args.target, y_fov, up, orbit }.views(scene)?)
}
