//! A parsed glTF file with its buffers, and checked access to both.

use std::borrow::Cow;

use gltf_json::{Index, Root, buffer::View, validation::Checked};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{container, meshopt};
use crate::{
    ErrorKind, LoadOptions,
    error::{Result, ensure, malformed},
    files::Files,
    text,
};

/// The extensions that a file may require.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// Extensions that only refine a material, which is drawn without them and with a warning.
const APPROXIMATED: &[&str] =
    &["KHR_materials_diffuse_transmission", "KHR_materials_dispersion", "KHR_materials_iridescence"];

/// Extensions that are known to leave the geometry alone.
const APPEARANCE_ONLY: &[&str] = &["EXT_texture_avif", "MSFT_texture_dds"];

pub(super) struct Document<'a> {
    pub root: Root,
    /// The same as plain JSON, for the extensions that `root` has no types for.
    json: Value,
    buffers: Vec<Cow<'a, [u8]>>,
    /// For each buffer view, its bytes if it is compressed.
    decompressed: Vec<Option<Vec<u8>>>,
}

impl<'a> Document<'a> {
    pub fn open(bytes: &'a [u8], files: &Files, options: LoadOptions, warnings: &mut Vec<String>) -> Result<Self> {
        let (json, binary) = container::split(bytes)?;
        let mut json: Value = serde_json::from_str(text::decode(json).trim_end_matches('\0')).map_err(|error| {
            malformed!("{}: {error}", if error.is_eof() { "the file is cut off" } else { "not valid JSON" })
        })?;
        let version =
            json["asset"]["version"].as_str().ok_or_else(|| malformed!("not glTF: it has no asset.version"))?;
        if version.split('.').next() != Some("2") {
            return Err(ErrorKind::Unsupported(format!("glTF version {version}")));
        }
        fit_to_types(&mut json);
        let root: Root = serde_path_to_error::deserialize(&json).map_err(|error| malformed!("{error}"))?;
        check_extensions(&root, options, warnings)?;

        let mut document = Self { root, json, buffers: Vec::new(), decompressed: Vec::new() };
        for index in 0..document.root.buffers.len() {
            let buffer =
                document.load_buffer(index, binary, files).map_err(|e| e.within(format_args!("buffer {index}")))?;
            document.buffers.push(buffer);
        }
        document.decompressed = meshopt::decompress_views(&document, files)?;
        Ok(document)
    }

    fn load_buffer(&self, index: usize, binary: Option<&'a [u8]>, files: &Files) -> Result<Cow<'a, [u8]>> {
        if meshopt::is_fallback(self, index)? {
            return Ok(Cow::Borrowed(&[]));
        }
        let buffer = &self.root.buffers[index];
        let bytes: Cow<[u8]> = match (&buffer.uri, binary) {
            (Some(uri), _) => container::read_uri(uri, files)?.into(),
            (None, Some(binary)) if index == 0 => binary.into(),
            // Only compressed views may refer to such a buffer; any other finds itself out of range.
            (None, _) => return Ok(Cow::Borrowed(&[])),
        };
        let (held, length) = (bytes.len() as u64, buffer.byte_length.0);
        let name =
            buffer.uri.as_deref().and_then(container::file_name).map_or("it".into(), |name| format!("\"{name}\""));
        ensure!(held >= length, "{name} is cut off: it has {held} of its {length} bytes");
        Ok(bytes)
    }

    /// The value at a JSON pointer, if there is one.
    pub fn read<T: DeserializeOwned>(&self, pointer: &str) -> Result<Option<T>> {
        let value = self.json.pointer(pointer).filter(|value| !value.is_null());
        value.map(|value| T::deserialize(value).map_err(|error| malformed!("{pointer}: {error}"))).transpose()
    }

    pub fn has(&self, pointer: &str) -> bool {
        self.json.pointer(pointer).is_some()
    }

    pub fn buffer_range(&self, buffer: usize, offset: u64, length: u64) -> Result<&[u8]> {
        let bytes = item(&self.buffers, "buffer", buffer)?;
        let range = offset.checked_add(length).filter(|&end| end <= bytes.len() as u64);
        let range = range.map(|end| offset as usize..end as usize);
        let range = range.ok_or_else(|| malformed!("it reaches past the {} bytes of buffer {buffer}", bytes.len()))?;
        Ok(&bytes[range])
    }

    /// A buffer view's bytes and its stride.
    pub fn view(&self, index: Index<View>) -> Result<(&[u8], Option<usize>)> {
        let view = item(&self.root.buffer_views, "buffer view", index.value())?;
        let bytes = match &self.decompressed[index.value()] {
            Some(bytes) => bytes,
            None => self
                .buffer_range(view.buffer.value(), view.byte_offset.unwrap_or_default().0, view.byte_length.0)
                .map_err(|error| error.within(format_args!("buffer view {index}")))?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }
}

/// An element of one of the file's arrays.
pub(super) fn item<'a, T>(items: &'a [T], what: &str, index: usize) -> Result<&'a T> {
    items.get(index).ok_or_else(|| malformed!("{what} {index} does not exist: there are {}", items.len()))
}

/// The value of an enumeration.
pub(super) fn valid<T: Copy>(value: &Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(malformed!("its {what} is not one that glTF defines")),
    }
}

/// Rewrites valid things that `gltf_json` refuses: an integer written as `1.0` or `1e3`, a scene without nodes, and an
/// animation channel that targets something other than a node.
fn fit_to_types(json: &mut Value) {
    make_integers(json);
    fn array<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Vec<Value>> {
        value.get_mut(key).and_then(Value::as_array_mut).into_iter()
    }
    for scene in array(json, "scenes").flatten().filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    for channels in array(json, "animations").flatten().flat_map(|animation| array(animation, "channels")) {
        channels.retain(|channel| !channel["target"]["node"].is_null());
    }
}

/// The parser has already bounded the depth.
fn make_integers(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(items) => items.values_mut().for_each(make_integers),
        Value::Number(number) if number.is_f64() => {
            let is_whole = |value: &f64| value.is_sign_positive() && *value == *value as u64 as f64;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as u64).into();
            }
        }
        _ => {}
    }
}

fn check_extensions(root: &Root, options: LoadOptions, warnings: &mut Vec<String>) -> Result<()> {
    for name in root.extensions_required.iter().map(String::as_str) {
        let is_irrelevant = options.geometry_only && APPEARANCE_ONLY.contains(&name);
        if !(SUPPORTED.contains(&name) || APPROXIMATED.contains(&name) || is_irrelevant) {
            return Err(ErrorKind::Unsupported(format!("the required extension {name}")));
        }
    }
    let changes_looks =
        |name: &&String| APPROXIMATED.contains(&name.as_str()) || APPEARANCE_ONLY.contains(&name.as_str());
    if !options.geometry_only {
        warnings.extend(root.extensions_used.iter().filter(changes_looks).map(|name| format!("{name} is ignored")));
    }
    Ok(())
}
