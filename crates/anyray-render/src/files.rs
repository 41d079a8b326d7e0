//! Pictures as PNG and OpenEXR.

use std::io::{BufRead, Read, Seek, SeekFrom, Write};

use exr::meta::header::Header;
use exr::prelude::{
    AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, Layer, LayerAttributes, MetaData,
    ReadChannels, ReadLayers, Text, WritableImage,
};

use crate::{Error, Origin, Picture, error::require};

/// The name of the PNG text chunk or EXR attribute that holds an [`Origin`].
const ORIGIN: &str = "anyray";
const COLOR: [&str; 4] = ["R", "G", "B", "A"];
const DEPTH: &str = "depth.Z";
const NORMAL: [&str; 3] = ["normal.X", "normal.Y", "normal.Z"];
const ALBEDO: [&str; 3] = ["albedo.R", "albedo.G", "albedo.B"];
const ID: &str = "id";
/// Deflate spends at least 2 bits on a run of 258 bytes.
const BEST_ZIP_RATIO: f64 = 1032.0;

impl Picture {
    /// Writes [`Self::to_srgb8`] as a PNG, with alpha unless the picture is opaque.
    pub fn write_png(&self, file: impl Write, exposure: f32) -> Result<(), Error> {
        let pixels = self.to_srgb8(exposure);
        let opaque = self.origin.recipe.get("background").is_none_or(|background| background != "transparent");
        let (color, bytes) = match opaque {
            true => {
                (png::ColorType::Rgb, pixels.iter().map(|&[r, g, b, _]| [r, g, b]).collect::<Vec<_>>().into_flattened())
            }
            false => (png::ColorType::Rgba, pixels.into_flattened()),
        };
        let mut encoder = png::Encoder::new(file, self.width, self.height);
        encoder.set_color(color);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        encoder.add_text_chunk(ORIGIN.to_owned(), self.origin.to_json()?).map_err(Error::file)?;
        let mut writer = encoder.write_header().map_err(Error::file)?;
        writer.write_image_data(&bytes).and_then(|()| writer.finish()).map_err(Error::file)
    }

    /// Writes an EXR with the f32 channels `R`, `G`, `B` and `A`, and for the passes `depth.Z`, `normal.X`, `.Y`, `.Z`,
    /// `albedo.R`, `.G`, `.B` and the u32 channel `id`.
    pub fn write_exr(&self, file: impl Write + Seek) -> Result<(), Error> {
        let channels = split(COLOR, &self.color)
            .chain(split([DEPTH], self.depth.as_chunks().0))
            .chain(split(NORMAL, &self.normal))
            .chain(split(ALBEDO, &self.albedo))
            .chain([AnyChannel::new(ID, FlatSamples::U32(self.id.clone()))])
            .filter(|channel| channel.sample_data.len() > 0);
        let mut attributes = LayerAttributes::default();
        let origin =
            Text::new_or_none(self.origin.to_json()?).ok_or_else(|| Error::file("the origin is not Latin-1"))?;
        attributes.other.insert(ORIGIN.into(), AttributeValue::Text(origin));
        let size = (self.width as usize, self.height as usize);
        let layer = Layer::new(size, attributes, Encoding::SMALL_LOSSLESS, AnyChannels::sort(channels.collect()));
        Image::from_layer(layer).write().to_buffered(file).map_err(Error::file)
    }

    /// Reads what [`Self::write_exr`] wrote.
    pub fn read_exr(mut file: impl BufRead + Seek) -> Result<Self, Error> {
        let metadata = MetaData::read_from_buffered(&mut file, false).map_err(Error::file)?;
        let origin = Origin::in_exr(&metadata)?;
        // The reader sets aside all that the header claims before it reads a pixel.
        let samples = |header: &Header| header.layer_size.area() as f64 * header.channels.list.len() as f64;
        let claimed = size_of::<f32>() as f64 * metadata.headers.iter().map(samples).sum::<f64>();
        let stored = file.seek(SeekFrom::End(0)).map_err(Error::file)?;
        require!(
            claimed <= BEST_ZIP_RATIO * stored as f64,
            File,
            "its {stored} bytes cannot hold the pixels that it claims"
        );
        file.rewind().map_err(Error::file)?;
        let reader = exr::prelude::read().no_deep_data().largest_resolution_level().all_channels();
        let layer = reader.first_valid_layer().all_attributes().from_buffered(file).map_err(Error::file)?.layer_data;
        let channel = |name: &str| layer.channel_data.list.iter().find(|channel| channel.name == *name);
        let floats = |name| match channel(name).map(|channel| &channel.sample_data) {
            Some(FlatSamples::F32(values)) => &values[..],
            _ => &[],
        };
        let color = join(COLOR.map(floats));
        require!(color.len() == layer.size.area(), File, "it lacks the f32 channels R, G, B and A");
        Ok(Self {
            width: layer.size.width() as u32,
            height: layer.size.height() as u32,
            color,
            depth: floats(DEPTH).to_vec(),
            normal: join(NORMAL.map(floats)),
            albedo: join(ALBEDO.map(floats)),
            id: channel(ID).iter().flat_map(|id| id.sample_data.values().map(|id| id.to_u32())).collect(),
            origin,
        })
    }
}

impl Origin {
    /// Reads it from the start of a PNG.
    pub fn from_png(file: impl BufRead + Seek) -> Result<Self, Error> {
        let reader = png::Decoder::new(file).read_info().map_err(Error::file)?;
        let chunk = reader.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword == ORIGIN);
        Self::from_json(chunk.map(|chunk| chunk.text.clone()))
    }

    /// Reads it from the start of an EXR.
    pub fn from_exr(file: impl Read) -> Result<Self, Error> {
        Self::in_exr(&MetaData::read_from_buffered(file, false).map_err(Error::file)?)
    }

    fn in_exr(metadata: &MetaData) -> Result<Self, Error> {
        Self::from_json(
            match metadata.headers.first().and_then(|header| header.own_attributes.other.get(ORIGIN.as_bytes())) {
                Some(AttributeValue::Text(text)) => Some(text.to_string()),
                _ => None,
            },
        )
    }

    fn from_json(json: Option<String>) -> Result<Self, Error> {
        let json =
            json.ok_or_else(|| Error::file("it does not say which samples it holds, so anyray did not write it"))?;
        serde_json::from_str(&json).map_err(Error::file)
    }

    fn to_json(&self) -> Result<String, Error> {
        serde_json::to_string(self).map_err(Error::file)
    }
}

fn split<const N: usize>(names: [&str; N], pixels: &[[f32; N]]) -> impl Iterator<Item = AnyChannel<FlatSamples>> {
    let channel =
        |(i, name)| AnyChannel::new(name, FlatSamples::F32(pixels.iter().map(|pixel: &[f32; N]| pixel[i]).collect()));
    names.into_iter().enumerate().map(channel)
}

fn join<const N: usize>(channels: [&[f32]; N]) -> Vec<[f32; N]> {
    let count = channels.iter().map(|channel| channel.len()).min().unwrap_or(0);
    (0..count).map(|pixel| channels.map(|channel| channel[pixel])).collect()
}
