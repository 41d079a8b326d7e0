//! Writes glTF files for the tests.

use anyray_scene::{Error, LoadOptions, Scene};
use serde_json::{Value, json};

use crate::common::{EVERYTHING, load_with};

pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

#[derive(Clone)]
pub struct Gltf {
    pub json: Value,
    pub binary: Vec<u8>,
}

/// A number type that accessors can hold.
pub trait Component: bytemuck::Pod {
    const CODE: u32;
}

macro_rules! components {
    ($($type:ty = $code:literal),*) => { $(impl Component for $type { const CODE: u32 = $code; })* };
}
components!(i8 = 5120, u8 = 5121, i16 = 5122, u16 = 5123, u32 = 5125, f32 = 5126);

impl Gltf {
    /// One node with one primitive, whose positions are accessor 0.
    pub fn new<T: Component>(positions: &[[T; 3]]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        });
        let mut gltf = Self { json, binary: Vec::new() };
        gltf.accessor(positions);
        gltf
    }

    /// Appends to one of the top-level arrays, and returns the index.
    pub fn push(&mut self, array: &str, value: Value) -> usize {
        let array = self.json.as_object_mut().unwrap().entry(array).or_insert(json!([])).as_array_mut().unwrap();
        array.push(value);
        array.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let offset = self.binary.len();
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = json!(self.binary.len());
        self.push("bufferViews", json!({"buffer": 0, "byteOffset": offset, "byteLength": bytes.len()}))
    }

    pub fn accessor<T: Component, const N: usize>(&mut self, elements: &[[T; N]]) -> usize {
        if self.json["buffers"].is_null() {
            self.push("buffers", json!({}));
        }
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()));
        let kind = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{N}"),
        };
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": T::CODE, "count": elements.len(), "type": kind}),
        )
    }

    pub fn normalized<T: Component, const N: usize>(&mut self, elements: &[[T; N]]) -> usize {
        let index = self.accessor(elements);
        self.json["accessors"][index]["normalized"] = json!(true);
        index
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn attribute<T: Component, const N: usize>(&mut self, semantic: &str, elements: &[[T; N]]) {
        self.primitive()["attributes"][semantic] = json!(self.accessor(elements));
    }

    pub fn indices<T: Component>(&mut self, indices: &[T]) {
        self.primitive()["indices"] = json!(self.accessor(indices.as_chunks::<1>().0));
    }

    /// Adds a texture with an embedded image, and returns a reference to it.
    pub fn texture(&mut self, image: &[u8]) -> Value {
        let view = self.view(image);
        let source = self.push("images", json!({"bufferView": view}));
        json!({"index": self.push("textures", json!({"source": source}))})
    }

    pub fn material(&mut self, material: Value) {
        self.primitive()["material"] = json!(self.push("materials", material));
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |value: usize| (value as u32).to_le_bytes();
        let (total, binary) = (28 + text.len() + self.binary.len(), &self.binary);
        [&b"glTF"[..], &word(2), &word(total), &word(text.len()), b"JSON", &text, &word(binary.len()), b"BIN\0", binary]
            .concat()
    }

    pub fn load_with(&self, options: LoadOptions) -> Result<Scene, Error> {
        load_with("test.glb", &self.glb(), &[], options)
    }

    #[track_caller]
    pub fn load(&self) -> Scene {
        self.load_with(EVERYTHING).unwrap()
    }
}
