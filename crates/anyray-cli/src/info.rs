//! `anyray info`: what a scene file holds. It needs no GPU.

use std::{
    io::{Write, stdout},
    path::PathBuf,
};

use anyhow::Result;

use crate::scene;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A glTF, GLB, OBJ, PLY or STL file
    scene: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Pose the scene as its animation has it at this time
    #[arg(long, value_name = "SECONDS", value_parser = crate::values::finite, allow_hyphen_values = true)]
    time: Option<f32>,
}

#[derive(Debug, serde::Serialize)]
struct Info {
    /// With instances expanded.
    triangles: u64,
    bounds: Option<[[f32; 3]; 2]>,
    area: f64,
    meshes: usize,
    instances: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let scene = scene::load_geometry(&args.scene, args.time)?;
    let info = Info {
        triangles: scene.triangle_count(),
        bounds: scene.bounds().map(|bounds| [bounds.min.into(), bounds.max.into()]),
        area: scene.area(),
        meshes: scene.meshes.len(),
        instances: scene.instances.len(),
    };
    let Info { triangles, bounds, area, meshes, instances } = info;
    let text = if args.json {
        serde_json::to_string(&info)?
    } else {
        let (bounds, area) =
            (bounds.map_or("none".to_owned(), |[min, max]| format!("{min:?} to {max:?}")), area as f32);
        format!(
            "triangles  {triangles}\nbounds     {bounds}\narea       {area}\nmeshes     {meshes}\ninstances  {instances}"
        )
    };
    Ok(writeln!(stdout(), "{text}")?)
}
