//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;

use super::document::Document;
use crate::{
    error::{Result, ensure, malformed},
    files::Files,
    limits,
};

const NAMES: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compressed {
    buffer: usize,
    #[serde(default)]
    byte_offset: u64,
    byte_length: u64,
    byte_stride: u16,
    count: u32,
    mode: Mode,
    filter: Option<Filter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

/// Whether a buffer is there only for readers that cannot decompress.
pub(super) fn is_fallback(document: &Document, buffer: usize) -> Result<bool> {
    let [khr, ext] = NAMES.map(|name| document.read(&format!("/buffers/{buffer}/extensions/{name}/fallback")));
    Ok(khr?.or(ext?).unwrap_or(false))
}

/// For each buffer view, its bytes if it is compressed.
pub(super) fn decompress_views(document: &Document, files: &Files) -> Result<Vec<Option<Vec<u8>>>> {
    let mut views = Vec::new();
    for view in 0..document.root.buffer_views.len() {
        let [khr, ext] =
            NAMES.map(|name| document.read::<Compressed>(&format!("/bufferViews/{view}/extensions/{name}")));
        views.push(khr?.or(ext?));
    }
    for limit in [limits::BYTES, files.expansion()] {
        limit.check_sum(views.iter().flatten().map(Compressed::size))?;
    }
    let decode = |(index, view): (usize, &Option<Compressed>)| {
        let bytes = view.as_ref().map(|view| view.decode(document)).transpose();
        bytes.map_err(|error| error.within(format_args!("buffer view {index}")))
    };
    views.iter().enumerate().map(decode).collect()
}

impl Compressed {
    fn size(&self) -> u64 {
        u64::from(self.count) * u64::from(self.byte_stride)
    }

    fn decode(&self, document: &Document) -> Result<Vec<u8>> {
        /// At its best the codec spends 2 bits on one byte of each of a block's 256 vertices.
        const BEST_RATIO: u64 = 1024;
        let source = document.buffer_range(self.buffer, self.byte_offset, self.byte_length)?;
        let (size, length) = (self.size(), self.byte_length);
        ensure!(size <= length * BEST_RATIO, "{length} bytes of meshopt data cannot hold the {size} that it claims");
        let (count, stride) = (self.count as usize, usize::from(self.byte_stride));
        let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
        let decoded = match self.mode {
            Mode::Attributes => codec::decode_vertex_buffer(count, stride, source, workspace),
            Mode::Triangles => codec::decode_index_buffer(count, stride, source, workspace),
            Mode::Indices => codec::decode_index_sequence(count, stride, source, workspace),
        };
        let filtered = decoded.and_then(|mut bytes| {
            match self.filter {
                None | Some(Filter::None) => {}
                Some(Filter::Octahedral) => codec::decode_filter_oct(&mut bytes, count, stride, workspace)?,
                Some(Filter::Quaternion) => codec::decode_filter_quat(&mut bytes, count, stride, workspace)?,
                Some(Filter::Exponential) => codec::decode_filter_exp(&mut bytes, count, stride, workspace)?,
                Some(Filter::Color) => codec::decode_filter_color(&mut bytes, count, stride, workspace)?,
            }
            Ok(bytes)
        });
        filtered.map_err(|error| malformed!("its meshopt data is damaged: {error}"))
    }
}
