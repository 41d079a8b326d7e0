//! Turning polygons and per-corner attributes into triangles and per-vertex attributes.

use std::{collections::HashMap, hash::Hash, ops::Range};

use crate::Geometry;

/// The corners of a polygon's triangles: (0, 1, 2), (0, 2, 3) and so on. Points and lines have none.
pub(crate) fn fan<T: Copy>(polygon: &[T]) -> impl Iterator<Item = [T; 3]> + '_ {
    (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]])
}

/// The triangles of a strip, all wound like the first.
pub(crate) fn strip(indices: &[u32]) -> impl Iterator<Item = [u32; 3]> + '_ {
    indices.array_windows().enumerate().map(|(at, &[a, b, c])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] })
}

impl Geometry {
    /// Returns the polygon's triangles, if it has several.
    pub(crate) fn add_polygon(&mut self, polygon: &[u32]) -> Option<Range<usize>> {
        let first = self.triangles.len();
        self.triangles.extend(fan(polygon));
        (polygon.len() > 3).then_some(first..self.triangles.len())
    }

    /// Takes a value for each corner of each triangle and returns one for each vertex. A vertex whose corners disagree
    /// is copied, with all its attributes, to the end.
    pub(crate) fn split_vertices<K: Copy + Default + Eq + Hash>(&mut self, corners: &[[K; 3]]) -> Vec<K> {
        let mut values = vec![None; self.positions.len()];
        let mut copies = HashMap::new();
        let mut originals = Vec::new();
        for (vertex, &value) in self.triangles.as_flattened_mut().iter_mut().zip(corners.as_flattened()) {
            if *values[*vertex as usize].get_or_insert(value) != value {
                *vertex = *copies.entry((*vertex, value)).or_insert_with(|| {
                    originals.push(*vertex);
                    values.push(Some(value));
                    values.len() as u32 - 1
                });
            }
        }
        let Self { positions, normals, tangents, colors, uvs: [uv0, uv1], .. } = self;
        [positions, normals].into_iter().for_each(|attribute| append_copies(attribute, &originals));
        [tangents, colors].into_iter().for_each(|attribute| append_copies(attribute, &originals));
        [uv0, uv1].into_iter().for_each(|attribute| append_copies(attribute, &originals));
        values.into_iter().map(Option::unwrap_or_default).collect()
    }

    /// [`Self::split_vertices`] for floats, which agree when their bits do.
    pub(crate) fn split_by_floats<const N: usize, T>(&mut self, corners: &[[T; 3]]) -> Vec<T>
    where
        T: bytemuck::Pod + From<[f32; N]>,
        [u32; N]: Default,
    {
        let values = self.split_vertices::<[u32; N]>(bytemuck::cast_slice(corners));
        values.into_iter().map(|bits| bits.map(f32::from_bits).into()).collect()
    }
}

fn append_copies<T: Copy>(attribute: &mut Vec<T>, originals: &[u32]) {
    if !attribute.is_empty() {
        for &original in originals {
            attribute.push(attribute[original as usize]);
        }
    }
}
