//! Decoding image files.

use std::{borrow::Cow, io::Cursor};

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ImageFormat, ImageReader};
use rayon::prelude::*;

use crate::{
    ErrorKind, Image,
    error::{Result, ensure, in_order, malformed},
    files::Files,
    limits,
};

/// An image file in memory.
pub(crate) struct Encoded<'a> {
    pub name: String,
    pub bytes: Cow<'a, [u8]>,
}

/// Decodes a scene's images side by side, once their headers show that they are within the limits.
pub(crate) fn decode_all(images: &[Encoded], files: &Files) -> Result<Vec<Image>> {
    let place = |image: &Encoded| format!("image \"{}\"", image.name);
    let sizes = images.iter().map(|image| image.texel_count().map_err(|error| error.within(place(image))));
    let texels = sizes.sum::<Result<u64>>()?;
    limits::TEXELS.check(texels)?;
    files.expansion().check(texels * size_of::<[u8; 4]>() as u64)?;
    in_order(images.par_iter().map(|image| image.decode().map_err(|error| error.within(place(image)))))
}

impl Encoded<'_> {
    fn is_ktx2(&self) -> bool {
        self.bytes.starts_with(b"\xABKTX 20\xBB")
    }

    fn transcoder(&self) -> Result<Transcoder<'_>> {
        Transcoder::new(&self.bytes).map_err(basis_error)
    }

    /// A decoder for the format that the content shows, or else the name, as TGA has no signature.
    pub fn reader(&self) -> Result<ImageReader<Cursor<&[u8]>>> {
        let format = image::guess_format(&self.bytes).or_else(|_| ImageFormat::from_path(&self.name));
        let format = format.map_err(|_| malformed!("not an image in a known format"))?;
        let mut reader = ImageReader::with_format(Cursor::new(&*self.bytes), format);
        let mut allowed = image::Limits::default();
        allowed.max_alloc = Some(limits::BYTES.max);
        reader.limits(allowed);
        Ok(reader)
    }

    /// Reads the size from the header and checks it.
    pub fn texel_count(&self) -> Result<u64> {
        let (width, height) = match self.is_ktx2() {
            true => self.transcoder()?.base_dimensions(),
            false => self.reader()?.into_dimensions().map_err(image_error)?,
        };
        ensure!(width > 0 && height > 0, "its size is {width}x{height}");
        limits::IMAGE_SIDE.check(width.max(height).into())?;
        Ok(u64::from(width) * u64::from(height))
    }

    fn decode(&self) -> Result<Image> {
        let ((width, height), bytes) = if self.is_ktx2() {
            let transcoder = self.transcoder()?;
            let bytes = transcoder.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(basis_error)?;
            (transcoder.base_dimensions(), bytes)
        } else {
            let image = self.reader()?.decode().map_err(image_error)?.into_rgba8();
            (image.dimensions(), image.into_raw())
        };
        let texels = bytemuck::try_cast_vec(bytes).unwrap_or_else(|(_, bytes)| bytes.as_chunks().0.to_vec());
        Ok(Image { name: self.name.clone(), width, height, texels })
    }
}

pub(crate) fn image_error(error: image::ImageError) -> ErrorKind {
    malformed!("{}", error.to_string().trim_end())
}

fn basis_error(error: basisu::Error) -> ErrorKind {
    malformed!("not a readable Basis Universal KTX2 texture ({error:?})")
}
