//! Typed elements out of buffer views.

use std::borrow::Cow;

use gltf_json::{
    Index,
    accessor::{ComponentType, sparse::Sparse},
    buffer::View,
};

use super::document::{Document, item, valid};
use crate::{
    error::{Result, ensure},
    limits,
};

pub(super) type AccessorIndex = Index<gltf_json::Accessor>;

/// The elements of an accessor, all of which are known to lie within their buffer.
pub(super) struct Accessor<'a> {
    /// Empty if every element is zero.
    bytes: Cow<'a, [u8]>,
    stride: usize,
    component: ComponentType,
    /// What the largest integer stands for 1 in; 1 unless the accessor is normalised.
    unit: f32,
    /// Components in an element.
    pub width: usize,
    pub count: usize,
    /// Increasing element numbers, and the values that replace theirs.
    sparse: Option<Box<(Vec<u32>, Accessor<'a>)>>,
}

impl<'a> Accessor<'a> {
    /// Opens an accessor whose elements must have one of the given numbers of components.
    pub fn open(document: &'a Document, index: AccessorIndex, widths: &[usize]) -> Result<Self> {
        Self::open_with(document, index, widths, |mut accessor, json| {
            if let Some(view) = json.buffer_view {
                accessor.attach(document, view, json.byte_offset.unwrap_or_default().0)?;
            } else {
                limits::UNSTORED_ELEMENTS.check(json.count.0)?;
            }
            if let Some(sparse) = &json.sparse {
                accessor.sparse = Some(Box::new(accessor.open_sparse(document, sparse)?));
            }
            Ok(accessor)
        })
    }

    /// Opens an accessor whose `count` elements a decompressor gives as floats that are not yet normalised.
    pub fn decompressed(
        document: &'a Document,
        index: AccessorIndex,
        widths: &[usize],
        count: usize,
        values: impl FnOnce(usize) -> Result<(Vec<f32>, bool)>,
    ) -> Result<Self> {
        Self::open_with(document, index, widths, |accessor, _| {
            let (values, were_integers) = values(accessor.width)?;
            Ok(Self {
                bytes: values.iter().flat_map(|value| value.to_le_bytes()).collect(),
                stride: accessor.width * size_of::<f32>(),
                component: ComponentType::F32,
                unit: if were_integers { accessor.unit } else { 1.0 },
                count,
                ..accessor
            })
        })
    }

    fn open_with(
        document: &'a Document,
        index: AccessorIndex,
        widths: &[usize],
        fill: impl FnOnce(Self, &gltf_json::Accessor) -> Result<Self>,
    ) -> Result<Self> {
        let json = item(&document.root.accessors, "accessor", index.value())?;
        let open = || {
            let component = valid(&json.component_type, "component type")?.0;
            let width = valid(&json.type_, "type")?.multiplicity();
            ensure!(widths.contains(&width), "its elements have {width} components, where {} are needed", widths[0]);
            ensure!(json.count.0 <= 3 * limits::TRIANGLES.max, "it claims {} elements", json.count.0);
            let unit = match (json.normalized, component) {
                (true, ComponentType::I8) => i8::MAX.into(),
                (true, ComponentType::U8) => u8::MAX.into(),
                (true, ComponentType::I16) => i16::MAX.into(),
                (true, ComponentType::U16) => u16::MAX.into(),
                _ => 1.0,
            };
            fill(Self { unit, ..Self::zeros(component, width, json.count.0 as usize) }, json)
        };
        open().map_err(|error| error.within(format_args!("accessor {index}")))
    }

    fn zeros(component: ComponentType, width: usize, count: usize) -> Self {
        Self { bytes: Cow::Borrowed(&[]), stride: 0, component, unit: 1.0, width, count, sparse: None }
    }

    fn attach(&mut self, document: &'a Document, view: Index<View>, offset: u64) -> Result<()> {
        let (bytes, stride) = document.view(view)?;
        let size = self.width * self.component.size();
        self.stride = stride.unwrap_or(size);
        ensure!(self.stride >= size, "its elements of {size} bytes overlap at a stride of {}", self.stride);
        let span = self.count.checked_sub(1).map_or(0, |last| last as u128 * self.stride as u128 + size as u128);
        let (count, held) = (self.count, bytes.len());
        let is_inside = u128::from(offset) + span <= held as u128;
        ensure!(is_inside, "its {count} elements reach past the {held} bytes of buffer view {view}");
        self.bytes = Cow::Borrowed(&bytes[offset as usize..]);
        Ok(())
    }

    fn open_sparse(&self, document: &'a Document, sparse: &Sparse) -> Result<(Vec<u32>, Self)> {
        ensure!(sparse.count.0 <= self.count as u64, "it replaces {} of its {} elements", sparse.count.0, self.count);
        let count = sparse.count.0 as usize;
        let mut indices = Self::zeros(valid(&sparse.indices.component_type, "sparse index type")?.0, 1, count);
        indices.attach(document, sparse.indices.buffer_view, sparse.indices.byte_offset.0)?;
        let indices = indices.indices()?;
        let is_valid =
            indices.is_sorted_by(|a, b| a < b) && indices.last().is_none_or(|&at| (at as usize) < self.count);
        ensure!(is_valid, "its sparse indices must increase and stay below {}", self.count);
        let mut values = Self { unit: self.unit, ..Self::zeros(self.component, self.width, count) };
        values.attach(document, sparse.values.buffer_view, sparse.values.byte_offset.0)?;
        Ok((indices, values))
    }

    /// The bytes from an element's start onward, or nothing if it is zero.
    #[inline]
    fn element(&self, index: usize) -> &[u8] {
        if let Some((indices, values)) = self.sparse.as_deref()
            && let Ok(at) = indices.binary_search(&(index as u32))
        {
            return &values.bytes[at * values.stride..];
        }
        &self.bytes[index * self.stride..]
    }

    /// An element as floats. Components that it lacks are 1, as a colour's alpha is.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [f32; N] {
        let bytes = self.element(index);
        let mut values = [1.0; N];
        for (at, value) in values.iter_mut().enumerate().take(self.width) {
            *value = match self.component {
                _ if bytes.is_empty() => 0.0,
                ComponentType::F32 => f32::from_le_bytes(bytes.as_chunks().0[at]),
                ComponentType::U32 => u32::from_le_bytes(bytes.as_chunks().0[at]) as f32,
                ComponentType::U16 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
                ComponentType::I16 => i16::from_le_bytes(bytes.as_chunks().0[at]).into(),
                ComponentType::U8 => bytes[at].into(),
                ComponentType::I8 => bytes[at].cast_signed().into(),
            };
            if self.unit != 1.0 {
                *value = (*value / self.unit).max(-1.0);
            }
        }
        values
    }

    /// All elements of an accessor of indices.
    pub fn indices(&self) -> Result<Vec<u32>> {
        let size = self.component.size();
        ensure!(self.component != ComponentType::F32, "indices must be integers");
        let index = |at| match (size, self.element(at)) {
            (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]),
            (2, &[a, b, ..]) => u16::from_le_bytes([a, b]).into(),
            (_, &[byte, ..]) => byte.into(),
            (_, []) => 0,
        };
        Ok((0..self.count).map(index).collect())
    }
}
