//! Choosing the views of a scene, and the JSON that they are written to and read from.

use std::{f32::consts::TAU, path::Path};

use anyhow::{Context, Result, ensure};
use anyray_render::View;
use anyray_scene::{Projection, Scene};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{output::Output, render::args::CameraArgs};

const DEFAULT_SIZE: [u32; 2] = [1024, 768];
const DEFAULT_FOV: f32 = 35.0;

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

pub fn write<'a>(output: &Output, views: impl Iterator<Item = (&'a Path, &'a View)>) -> Result<()> {
    let name = |image: &Path| image.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let cameras = views.map(|(image, &view)| Entry { image: name(image), view }).collect();
    output.write(|file| Ok(serde_json::to_writer_pretty(file, &CameraFile { cameras })?))
}

/// The views that the options ask for: the file's first camera, a framed orbit, or what `--eye` and `--target` make of those.
pub fn choose(args: &CameraArgs, scene: &Scene) -> Result<Vec<View>> {
    let (up, count) = (args.up(), args.views.unwrap_or(1));
    let camera = scene.cameras.first().filter(|_| args.views.is_none() && args.eye.is_none());
    let (aspect, camera_fov) = match camera.map(|camera| camera.projection) {
        Some(Projection::Perspective { y_fov, aspect_ratio }) => (aspect_ratio, Some(y_fov)),
        Some(Projection::Orthographic { half_width, half_height }) => (Some((half_width / half_height).abs()), None),
        None => (None, None),
    };
    let size = args.size.or(aspect.map(size_in_shape)).unwrap_or(DEFAULT_SIZE);
    let fov = args.fov.map(f32::to_radians).or(camera_fov).unwrap_or(DEFAULT_FOV.to_radians());
    let unaimed = || match camera {
        Some(camera) if args.fov.is_none() => vec![View::from_camera(size, camera)],
        Some(camera) => vec![View::perspective(size, camera.transform, fov)],
        None => View::framing(size, scene, up, fov, count),
    };
    if args.eye.is_none() && args.target.is_none() {
        return Ok(unaimed());
    }
    let eye = args.eye.unwrap_or_else(|| unaimed()[0].transform().translation.into());
    let target = args.target.unwrap_or_else(|| scene.bounds().map_or(Vec3::ZERO, |b| b.min.midpoint(b.max)));
    let orbit = |view: u32| match view {
        0 => eye,
        _ => target + Quat::from_axis_angle(up.axis(), TAU * view as f32 / count as f32) * (eye - target),
    };
    (0..count).map(|view| Ok(View::look_at(size, orbit(view), target, up, fov)?)).collect()
}

fn size_in_shape(aspect: f32) -> [u32; 2] {
    [aspect, aspect.recip()].map(|ratio| ((DEFAULT_SIZE[0] as f32 * ratio.min(1.0)).round() as u32).max(1))
}
