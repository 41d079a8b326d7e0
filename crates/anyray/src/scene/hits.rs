//! What a cast finds, as a column for each field.

use std::ops::Range;

use rayon::prelude::*;

use super::parallel::ITEMS_PER_PIECE;
use crate::Error;

/// Hits as parallel arrays, a row each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hits {
    /// The distance in units of the ray's direction; infinite on a miss.
    pub t: Vec<f32>,
    /// The triangle's index in its part. This and the next two are [`NONE`](crate::NONE) on a miss.
    pub primitive: Vec<u32>,
    /// The part's index in its mesh.
    pub geometry: Vec<u32>,
    /// The instance's index in the scene.
    pub instance: Vec<u32>,
    /// The barycentric weights of the triangle's second and third vertex; zero on a miss.
    pub uv: Vec<[f32; 2]>,
    /// The unit geometric normal in world space, not flipped toward the ray; zero on a miss.
    pub normal: Vec<[f32; 3]>,
}

/// Every crossing of some rays, ordered by ray, then by distance, instance, geometry and primitive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllHits {
    /// The index of each row's ray.
    pub rays: Vec<u64>,
    /// The rows.
    pub rows: Hits,
}

/// The caller's memory for the fields of [`Hits`]. A field that is left empty never leaves the GPU.
#[derive(Debug, Default)]
#[expect(missing_docs, reason = "the fields are described on Hits")]
pub struct Columns<'a> {
    pub t: &'a mut [f32],
    pub primitive: &'a mut [u32],
    pub geometry: &'a mut [u32],
    pub instance: &'a mut [u32],
    pub uv: &'a mut [[f32; 2]],
    pub normal: &'a mut [[f32; 3]],
    /// 1 for a hit and 0 for a miss.
    pub is_hit: &'a mut [u8],
}

/// One field's memory.
pub(super) struct Column<'a> {
    pub bytes: &'a mut [u8],
    pub row_bytes: usize,
}

impl<'a> Column<'a> {
    pub fn of<T: bytemuck::Pod>(rows: &'a mut [T]) -> Self {
        Self { bytes: bytemuck::cast_slice_mut(rows), row_bytes: size_of::<T>() }
    }
}

impl<'a> Columns<'a> {
    pub(super) fn into_array(self) -> [Column<'a>; 7] {
        let Self { t, primitive, geometry, instance, uv, normal, is_hit } = self;
        let [primitive, geometry, instance] = [primitive, geometry, instance].map(Column::of);
        [Column::of(t), primitive, geometry, instance, Column::of(uv), Column::of(normal), Column::of(is_hit)]
    }
}

/// Results can be far larger than their inputs, so running out of memory for them is an error and no abort.
pub(super) fn zeroed<T: bytemuck::Zeroable>(rows: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(rows).map_err(|()| Error::OutOfMemory { rows })
}

impl Hits {
    pub(super) fn zeroed(rows: usize) -> Result<Self, Error> {
        let (primitive, geometry, instance) = (zeroed(rows)?, zeroed(rows)?, zeroed(rows)?);
        Ok(Self { t: zeroed(rows)?, primitive, geometry, instance, uv: zeroed(rows)?, normal: zeroed(rows)? })
    }

    pub(super) fn columns(&mut self) -> Columns<'_> {
        let Self { t, primitive, geometry, instance, uv, normal } = self;
        Columns { t, primitive, geometry, instance, uv, normal, is_hit: &mut [] }
    }

    /// Puts rows in order. Those of ray `i` are `starts[i]..starts[i + 1]`.
    pub(super) fn sorted(self, starts: &[usize]) -> AllHits {
        let mut order: Vec<(u64, usize)> = Vec::with_capacity(self.t.len());
        for (ray, &[start, end]) in (0..).zip(starts.array_windows()) {
            order.extend(Range { start, end }.map(|row| (ray, row)));
        }
        let ids = |row: usize| (self.instance[row], self.geometry[row], self.primitive[row]);
        let sort = |rows: &mut [(u64, usize)]| {
            // Adding zero makes -0 equal to 0.
            rows.sort_unstable_by(|&(_, a), &(_, b)| {
                (self.t[a] + 0.0).total_cmp(&(self.t[b] + 0.0)).then_with(|| ids(a).cmp(&ids(b)))
            });
        };
        if order.len() > ITEMS_PER_PIECE {
            order.par_chunk_by_mut(|a, b| a.0 == b.0).for_each(sort);
        } else {
            order.chunk_by_mut(|a, b| a.0 == b.0).for_each(sort);
        }
        let rows = Self {
            t: gather(self.t, &order),
            primitive: gather(self.primitive, &order),
            geometry: gather(self.geometry, &order),
            instance: gather(self.instance, &order),
            uv: gather(self.uv, &order),
            normal: gather(self.normal, &order),
        };
        AllHits { rays: order.par_iter().with_min_len(ITEMS_PER_PIECE).map(|&(ray, _)| ray).collect(), rows }
    }
}

fn gather<T: Copy + Send + Sync>(column: Vec<T>, order: &[(u64, usize)]) -> Vec<T> {
    let order = if column.is_empty() { &[] } else { order };
    order.par_iter().with_min_len(ITEMS_PER_PIECE).map(|&(_, row)| column[row]).collect()
}
