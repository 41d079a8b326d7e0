//! Loads each file named on the command line, and prints what it holds and how long that took.
//!
//! `cargo run -p anyray-scene --example load -- FILE...`

use std::time::Instant;

use anyray_scene::{Error, LoadOptions, Scene};

fn main() -> Result<(), Error> {
    for path in std::env::args().skip(1) {
        for geometry_only in [true, false] {
            let start = Instant::now();
            let scene = Scene::load_with(&path, LoadOptions { geometry_only, time: None })?;
            let elapsed = start.elapsed();
            let (triangles, images, warnings) = (scene.triangle_count(), scene.images.len(), &scene.warnings);
            let part = if geometry_only { "geometry" } else { "everything" };
            println!(
                "{path}\t{part}\t{elapsed:.3?}\t{triangles} triangles\t{images} images\t{:?}\t{warnings:?}",
                scene.bounds()
            );
        }
    }
    Ok(())
}
