//! Dividing a mesh that is too large for one build among several bottom levels, which are placed together.

use std::ops::Range;

use wgpu::{AccelerationStructureFlags, BlasTriangleGeometrySizeDescriptor as Size};

use super::arena::{Array, ITEM_BYTES};
use crate::{Blas, Context, Error, Geometry, build::Style, format::ANYRAY_KIND_TRIANGLES};

/// A bottom level with a geometry for every part of its mesh, and a run of each part's triangles, which may be empty.
#[derive(Debug)]
pub(super) struct Section {
    pub blas: Blas,
    runs: Vec<Range<u32>>,
}

fn with_triangles(part: &Size, run: &Range<u32>) -> Size {
    Size { index_count: Some(3 * (run.end - run.start)), ..part.clone() }
}

impl Section {
    /// As few as will hold the parts, of equal size.
    pub fn for_parts(context: &Context, flags: AccelerationStructureFlags, parts: &[Size]) -> Result<Vec<Self>, Error> {
        let counts = || parts.iter().map(|part| u64::from(part.index_count.unwrap_or(0) / 3));
        let total: u64 = counts().sum();
        // The limit is that of the largest style, so that a mesh has the same sections whatever its flags become.
        let most = Style::new(ANYRAY_KIND_TRIANGLES, AccelerationStructureFlags::PREFER_FAST_TRACE)
            .most_primitives(context.gpu());
        let sections = total.div_ceil(most).max(1);
        let section = |index: u64| {
            let mut wanted = [index, index + 1].map(|bound| bound * total / sections);
            let take = |count: u64| {
                let [start, end] = wanted.map(|bound| bound.min(count) as u32);
                wanted = wanted.map(|bound| bound.saturating_sub(count));
                start..end
            };
            let runs: Vec<_> = counts().map(take).collect();
            let descriptors = parts.iter().zip(&runs).map(|(part, run)| with_triangles(part, run)).collect();
            let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
            let descriptor = wgpu::CreateBlasDescriptor { label: None, flags, update_mode };
            let blas =
                context.create_blas(&descriptor, wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors })?;
            Ok(Self { blas, runs })
        };
        (0..sections).map(section).collect()
    }

    /// `arrays` are each part's vertices and triangles. Hits give a triangle's index in its whole part.
    pub fn geometries<'a>(&self, parts: &[Size], arrays: &'a [[Array; 2]]) -> Result<Vec<Geometry<'a>>, Error> {
        let geometry = |((part, [vertices, triangles]), run): ((_, &'a [Array; 2]), &Range<u32>)| {
            let vertex_start = (&vertices.buffer, vertices.first, ITEM_BYTES);
            let indices = Some((&triangles.buffer, 3 * (triangles.first + run.start)));
            let geometry = Geometry::of_triangle_buffers(&with_triangles(part, run), vertex_start, indices, None)?;
            Ok(Geometry { first_primitive: run.start, ..geometry })
        };
        parts.iter().zip(arrays).zip(&self.runs).map(geometry).collect()
    }
}
