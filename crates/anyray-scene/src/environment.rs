//! Environment images.

use std::path::Path;

use exr::meta::MetaData;
use glam::Vec3;
use image::ImageFormat;

use crate::{
    Error, ErrorKind,
    decode::{Encoded, image_error},
    error::{Result, ensure, malformed},
    files::read_regular,
    limits,
};

/// An equirectangular image of the radiance arriving from far away.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Texels in a row; at least 1.
    pub width: u32,
    /// Rows; at least 1.
    pub height: u32,
    /// Linear RGB, finite and not negative, row by row from straight up.
    pub texels: Vec<Vec3>,
}

impl Environment {
    /// Reads a Radiance HDR or OpenEXR file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = path.as_ref().display().to_string();
        match read_regular(path.as_ref()) {
            Ok(bytes) => Self::from_bytes(&file, &bytes),
            Err(cause) => Err(Error { file, kind: ErrorKind::Unreadable(cause) }),
        }
    }

    /// Decodes a file that is already in memory. `name` is for error messages.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        decode(&Encoded { name: name.to_owned(), bytes: bytes.into() })
            .map_err(|kind| Error { file: name.to_owned(), kind })
    }
}

fn decode(file: &Encoded) -> Result<Environment> {
    let format = image::guess_format(&file.bytes).ok();
    ensure!(matches!(format, Some(ImageFormat::Hdr | ImageFormat::OpenExr)), "not a Radiance HDR or OpenEXR image");
    let limit = limits::expansion_of(file.bytes.len() as u64);
    limit.check(file.texel_count()? * size_of::<Vec3>() as u64)?;
    if format == Some(ImageFormat::OpenExr) {
        // The pixels that it stores, and so the blocks that are unpacked, can reach far past the picture.
        let metadata = MetaData::read_from_buffered(&*file.bytes, false).map_err(|error| malformed!("{error}"))?;
        limit.check_sum(
            metadata
                .headers
                .iter()
                .map(|header| (header.layer_size.area() as u64).saturating_mul(header.channels.bytes_per_pixel as u64)),
        )?;
    }
    let image = file.reader()?.decode().map_err(image_error)?.into_rgb32f();
    let (width, height) = image.dimensions();
    let mut texels: Vec<Vec3> = bytemuck::pod_collect_to_vec(image.as_raw());
    if let Some(at) = texels.iter().position(|texel| !texel.is_finite()) {
        let (row, column) = (at / width as usize, at % width as usize);
        return Err(malformed!("the texel at column {column}, row {row} is {}, which is no radiance", texels[at]));
    }
    // Lossy compression and colour conversion leave slightly negative values beside bright ones.
    texels.iter_mut().for_each(|texel| *texel = texel.max(Vec3::ZERO));
    Ok(Environment { width, height, texels })
}
