//! The sky as the shaders read it: a texture, and the chances of the cells that it is sampled on.

use std::f64::consts::PI;

use anyray_gpu::Gpu;
use anyray_scene::Environment;
use glam::Vec3;
use wgpu::{TextureFormat, TextureUsages};

use crate::{
    Error, Sky,
    error::require,
    layout::Lighting,
    world::{atlas, check::check_texels, tables::Tables},
};

/// A third of a degree a cell, which is finer than the sun.
const MAX_CELLS: [u32; 2] = [1024, 512];
/// A cell that is dimmer than the mean keeps this much of its chance, so that an even sky is sampled evenly.
const DIM_SHARE: f64 = 0.02;

/// Fills in the sky's part of `lighting`, and returns its texture and its mean brightness.
pub fn pack(
    gpu: &Gpu,
    sky: &Sky,
    tables: &mut Tables,
    lighting: &mut Lighting,
) -> Result<(wgpu::TextureView, f32), Error> {
    let (size, texels) = match sky {
        Sky::Color(color) => {
            lighting.sky_color = (*color).into();
            ([1, 1], std::slice::from_ref(color))
        }
        Sky::Image(image) => ([image.width, image.height], &image.texels[..]),
    };
    check_texels("the sky", size, texels.len())?;
    let is_radiance = |texel: &Vec3| texel.is_finite() && texel.min_element() >= 0.0;
    require!(texels.iter().all(is_radiance), InvalidSetting, "the sky must be finite and not negative");
    let extent = atlas::extent_of(gpu, "of the sky", size)?;
    let mut mean = texels[0].element_sum() / 3.0;
    if let Sky::Image(image) = sky {
        let cells @ [columns, _] = [0, 1].map(|axis| size[axis].min(MAX_CELLS[axis]));
        let weights;
        (weights, mean) = compensate(cell_brightness(image, cells), cells);
        let rows = weights.chunks(columns as usize);
        lighting.sky_cells = cells;
        lighting.sky_rows = tables.push_distribution(&rows.clone().map(|row| row.iter().sum()).collect::<Vec<_>>());
        lighting.sky_columns = tables.words.len() as u32;
        rows.for_each(|row| _ = tables.push_distribution(row));
    }
    // A sun overflows f16.
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let texture =
        gpu.device().create_texture(&atlas::texture_descriptor("the sky", extent, TextureFormat::Rgba32Float, usage));
    atlas::write_texels(gpu, &texture, &texels.iter().map(|texel| texel.extend(1.0)).collect::<Vec<_>>());
    Ok((texture.create_view(&Default::default()), mean))
}

/// Each cell's chance, but for a factor, and the sky's mean brightness.
///
/// Sampling the BSDF already finds an even sky with little noise, so light sampling is spent on what stands out
/// from it (Karlík and others, "MIS Compensation", 2019).
fn compensate(brightness: Vec<f64>, [columns, rows]: [u32; 2]) -> (Vec<f64>, f32) {
    let sine = |row: u32| (PI * (f64::from(row) + 0.5) / f64::from(rows)).sin();
    let areas = || (0..rows).flat_map(|row| std::iter::repeat_n(sine(row), columns as usize));
    let mean = areas().zip(&brightness).map(|(area, value)| area * value).sum::<f64>() / areas().sum::<f64>();
    let chances = areas().zip(brightness).map(|(area, value)| area * (value - mean).max(DIM_SHARE * value));
    (chances.collect(), mean as f32)
}

/// How bright each cell is, once the image is interpolated.
fn cell_brightness(image: &Environment, [columns, rows]: [u32; 2]) -> Vec<f64> {
    let (width, height) = (image.width as usize, image.height as usize);
    let across: Vec<_> = (0..columns).map(|cell| shares_of_texels(cell, columns, image.width)).collect();
    let mut narrowed = Vec::with_capacity(columns as usize * height);
    for row in image.texels.chunks(width) {
        let brightness = |x: i64| row[x.rem_euclid(width as i64) as usize].as_dvec3().element_sum() / 3.0;
        narrowed
            .extend(across.iter().map(|shares| shares.iter().map(|&(x, share)| share * brightness(x)).sum::<f64>()));
    }
    let mut weights = Vec::with_capacity((columns * rows) as usize);
    for row in 0..rows {
        let shares = shares_of_texels(row, rows, image.height);
        let brightness = |x, y: i64| narrowed[y.clamp(0, height as i64 - 1) as usize * columns as usize + x];
        let weight = |x| shares.iter().map(|&(y, share)| share * brightness(x, y)).sum::<f64>();
        weights.extend((0..columns as usize).map(weight));
    }
    weights
}

/// The texels whose tents of linear interpolation reach into a cell along one axis, and each one's share of the cell.
fn shares_of_texels(cell: u32, cells: u32, texels: u32) -> Vec<(i64, f64)> {
    let [start, end] = [cell, cell + 1].map(|edge| f64::from(edge) * f64::from(texels) / f64::from(cells) - 0.5);
    let tent_integral = |x: f64| x.clamp(-1.0, 1.0) * (1.0 - x.abs().min(1.0) / 2.0);
    let share =
        |texel: i64| (texel, (tent_integral(end - texel as f64) - tent_integral(start - texel as f64)) / (end - start));
    (start.floor() as i64..=end.ceil() as i64).map(share).collect()
}
