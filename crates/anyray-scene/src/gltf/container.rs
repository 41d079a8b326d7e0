//! Where a glTF file keeps its bytes: GLB chunks, data URIs and other files.

use base64::Engine;

use crate::{
    error::{Result, ensure, malformed},
    files::Files,
};

/// Splits a file into its JSON and, if it is a GLB that has one, its binary chunk.
pub(super) fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let Some(after_magic) = bytes.strip_prefix(b"glTF") else { return Ok((bytes, None)) };
    let ([version, length], _) = two_words(after_magic)?;
    ensure!(version == 2, "it is GLB version {version}, and only version 2 is read");
    ensure!(length <= bytes.len(), "the file is cut off: it has {} of its {length} bytes", bytes.len());
    let mut rest = bytes.get(12..length).unwrap_or_default();
    let (mut json, mut binary) = (None, None);
    while !rest.is_empty() && binary.is_none() {
        let ([length, kind], after) = two_words(rest)?;
        let chunk;
        (chunk, rest) = after.split_at_checked(length).ok_or_else(|| malformed!("a GLB chunk is cut off"))?;
        match &(kind as u32).to_le_bytes() {
            b"JSON" => json = json.or(Some(chunk)),
            b"BIN\0" => binary = Some(chunk),
            _ => {}
        }
    }
    Ok((json.ok_or_else(|| malformed!("the GLB has no JSON chunk"))?, binary))
}

fn two_words(bytes: &[u8]) -> Result<([usize; 2], &[u8])> {
    let (words, rest) = bytes.split_first_chunk::<8>().ok_or_else(|| malformed!("a GLB header is cut off"))?;
    Ok(([0, 1].map(|at| u32::from_le_bytes(words.as_chunks().0[at]) as usize), rest))
}

/// The file that a URI names, or `None` for a data URI.
pub(super) fn file_name(uri: &str) -> Option<String> {
    let is_data = uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"));
    (!is_data).then(|| percent_encoding::percent_decode_str(uri).decode_utf8_lossy().into_owned())
}

pub(super) fn read_uri(uri: &str, files: &Files) -> Result<Vec<u8>> {
    if let Some(name) = file_name(uri) {
        return files.read(&name);
    }
    let (_, data) = uri.split_once(";base64,").ok_or_else(|| malformed!("its data URI is not in base64"))?;
    let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
    engine.decode(data.trim_end_matches('=')).map_err(|error| malformed!("its data URI is not valid base64: {error}"))
}
