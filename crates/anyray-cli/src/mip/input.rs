//! Reading the image.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use exr::meta::MetaData;
use image::{DynamicImage, ImageFormat, ImageReader, Rgb32FImage};

/// Decodes an image, once its header shows that it fits in a texture.
pub fn read(path: &Path, largest_side: u32) -> Result<DynamicImage> {
    let check_size = |width: u32, height: u32| {
        let fits = width.min(height) > 0 && width.max(height) <= largest_side;
        ensure!(fits, "it is {width}x{height}, and this GPU's textures have 1 to {largest_side} texels a side");
        Ok(())
    };
    let open = || ImageReader::open(path)?.with_guessed_format();
    let mut reader = open()?;
    // The `image` crate wants R, G and B, which depth and height maps lack.
    if reader.format() == Some(ImageFormat::OpenExr)
        && let [header] = &MetaData::read_from_file(path, false)?.headers[..]
        && header.channels.list.len() == 1
    {
        let (width, height) = (header.layer_size.width().try_into()?, header.layer_size.height().try_into()?);
        check_size(width, height)?;
        let layer = exr::prelude::read_first_flat_layer_from_file(path)?.layer_data;
        let greys = layer.channel_data.list[0].sample_data.values_as_f32().flat_map(|value| [value; 3]);
        return Ok(Rgb32FImage::from_vec(width, height, greys.collect()).context("its channel is subsampled")?.into());
    }
    let (width, height) = open()?.into_dimensions()?;
    check_size(width, height)?;
    reader.no_limits();
    Ok(reader.decode()?)
}
