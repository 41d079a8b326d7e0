//! `KHR_draco_mesh_compression`.

use std::collections::HashMap;

use draco_core::{DataType, DecodeLimits, DecoderBuffer, MeshDecoder};
use gltf_json::{Index, buffer::View};
use serde::Deserialize;

use super::{
    accessor::{Accessor, AccessorIndex},
    document::Document,
    primitive::Size,
};
use crate::error::{Result, malformed};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extension {
    buffer_view: Index<View>,
    attributes: HashMap<String, u32>,
}

/// A decompressed primitive.
pub(super) struct Draco {
    mesh: draco_core::Mesh,
    attribute_ids: HashMap<String, u32>,
}

impl Draco {
    /// Decodes the primitive at a JSON pointer, if it is compressed. Its accessors have claimed the `size`.
    pub fn open(document: &Document, primitive: &str, size: Size) -> Result<Option<Self>> {
        // Some exporters leave the counts from before compression, which may split vertices and has further attributes.
        let allowed = 16 * size.bytes() + (1 << 16);
        let limits = DecodeLimits::default().with_max_decoded_bytes(allowed).with_max_faces(allowed / 12);
        let pointer = format!("{primitive}/extensions/KHR_draco_mesh_compression");
        let Some(extension) = document.read::<Extension>(&pointer)? else { return Ok(None) };
        let mut buffer = DecoderBuffer::new(document.view(extension.buffer_view)?.0).with_limits(limits);
        let mut mesh = draco_core::Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut buffer, &mut mesh);
        decoded.map_err(|error| malformed!("its Draco data is damaged: {error}"))?;
        Ok(Some(Self { mesh, attribute_ids: extension.attributes }))
    }

    pub fn triangles(&self) -> Vec<[u32; 3]> {
        self.mesh.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }

    /// An attribute, if it is among the compressed ones.
    pub fn attribute<'a>(
        &self,
        document: &'a Document,
        semantic: &str,
        accessor: AccessorIndex,
        widths: &[usize],
    ) -> Option<Result<Accessor<'a>>> {
        let id = *self.attribute_ids.get(semantic)?;
        let count = self.mesh.num_points();
        Some(Accessor::decompressed(document, accessor, widths, count, |width| {
            let attribute = self.mesh.attribute_by_unique_id(id).filter(|a| usize::from(a.num_components()) == width);
            let attribute = attribute.ok_or_else(|| malformed!("the Draco data has no {semantic} of its type"))?;
            Ok((attribute.read_f32s(count, width), attribute.data_type() != DataType::Float32))
        }))
    }
}
