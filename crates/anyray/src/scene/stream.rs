//! Streaming a cast through the GPU in chunks: while it traces one, the host packs the next and unpacks the last.

use std::{collections::VecDeque, ops::Range};

use anyray_gpu::{Plan, Trip};
use bytemuck::cast_slice;
use wgpu::{BufferSlice, WriteOnly};

use super::{
    Rays, Scene,
    hits::Column,
    pack::{RowBuffers, touch_pages, unpack},
};
use crate::{
    Cast, Error, Outputs, Query,
    cast::{RAYS_PER_DISPATCH, Targets},
};

/// One is traced, one waits behind it, and the host works on the third.
const CHUNKS_IN_FLIGHT: usize = 3;
/// Memory is made ready for this many chunks at a time, while the GPU works on those in flight.
const CHUNKS_TOUCHED: usize = 8;
/// About the most that a chunk moves each way. The first and last chunks overlap with nothing, so larger ones cost time.
const CHUNK_BYTES: usize = 40 << 20;
/// A cast is cut into at least this many chunks, unless that leaves them fewer rays than fill a GPU.
const MIN_CHUNKS: usize = 4;
const MIN_CHUNK_RAYS: usize = 1 << 18;
/// A CPU traces this many rays in a small part of a second, so that a cast can be interrupted.
const SOFTWARE_CHUNK_RAYS: usize = 1 << 16;
/// Every device can bind a buffer from a multiple of this.
const ALIGNMENT: usize = 256;

/// What to find out about each ray. `Count` has one column, and the others have those of [`Columns`](super::Columns).
#[derive(Clone, Copy)]
pub(super) enum Search<'a> {
    Closest,
    Any,
    Count,
    /// Ray `i` fills the rows `starts[i]..starts[i + 1]`.
    All {
        starts: &'a [usize],
    },
}

/// Some rays of a cast, and the rows that they fill.
struct Chunk {
    rays: Range<usize>,
    rows: Range<usize>,
}

impl Scene {
    /// Fills each column that is not empty.
    pub(super) async fn stream(
        &self,
        rays: &Rays<'_>,
        search: Search<'_>,
        columns: &mut [Column<'_>],
    ) -> Result<(), Error> {
        if !self.is_committed {
            return Err(Error::Uncommitted);
        }
        let rows = search.first_row(rays.count);
        for column in columns.iter().filter(|column| !column.bytes.is_empty()) {
            Error::check_length("rows in a column", column.bytes.len() / column.row_bytes, rows)?;
        }
        let wanted = |column: &Column<'_>| if column.bytes.is_empty() { 0 } else { column.row_bytes };
        let row_bytes: Vec<_> = columns.iter().map(wanted).collect();
        let most = self.chunk_size(rays, row_bytes.iter().sum());
        let mut chunks = search.chunks(rays.count, most).filter(|_| row_bytes.iter().any(|&bytes| bytes > 0));
        let mut trips = VecDeque::new();
        for done in 0.. {
            for chunk in chunks.by_ref().take(CHUNKS_IN_FLIGHT - trips.len()) {
                let sections = sections(row_bytes.iter().map(|bytes| bytes * chunk.rows.len()));
                trips.push_back((self.start(rays, search, &chunk, &sections)?, sections));
            }
            let Some((trip, sections)) = trips.pop_front() else { break };
            if done % CHUNKS_TOUCHED == 0 && rows > most {
                touch_pages(columns, CHUNKS_TOUCHED * most);
            }
            trip.read(|bytes| unpack(bytes, &sections, columns)).await?;
            rays.check_watch()?;
        }
        Ok(())
    }

    /// The most rays, and the most rows, in a chunk.
    fn chunk_size(&self, rays: &Rays<'_>, row_bytes: usize) -> usize {
        if self.gpu().is_software() {
            return SOFTWARE_CHUNK_RAYS;
        }
        let ray_bytes = self.upload_sizes(&rays.source, &(0..rays.count))[0].div_ceil(rays.count.max(1));
        let most = CHUNK_BYTES / ray_bytes.max(row_bytes).max(1);
        1 << (rays.count / MIN_CHUNKS).max(MIN_CHUNK_RAYS).min(most).min(RAYS_PER_DISPATCH as usize).ilog2()
    }

    /// Submits a chunk, whose columns come back at `columns`.
    fn start(
        &self,
        rays: &Rays<'_>,
        search: Search<'_>,
        chunk: &Chunk,
        columns: &[Range<usize>],
    ) -> Result<Trip, Error> {
        let offsets = search.offsets(chunk);
        let inputs = sections(self.upload_sizes(&rays.source, &chunk.rays).into_iter().chain([size_of_val(&*offsets)]));
        let fill = |mut memory: WriteOnly<'_, [u8]>| {
            memory.slice(inputs[2].clone()).copy_from_slice(cast_slice(&offsets));
            let (first, second) = memory.split_at(inputs[1].start);
            let memory = [first.into_slice(..inputs[0].len()), second.into_slice(..inputs[1].len())];
            self.write_upload(&rays.source, &chunk.rays, memory)
        };
        self.gpu().start_trip([total(&inputs), total(columns)], fill, |encoder, [input, output]| {
            let sent = [0, 1, 2].map(|index| input.slice(inputs[index].start as u64..inputs[index].end as u64));
            self.plan(rays, search, chunk, sent, (output, columns)).map(|plan| plan.record(encoder))
        })
    }

    /// The dispatches that take what was sent for a chunk to the columns of `output`.
    fn plan(
        &self,
        rays: &Rays<'_>,
        search: Search<'_>,
        chunk: &Chunk,
        [sent, sent_structures, offsets]: [BufferSlice<'_>; 3],
        (output, columns): (&wgpu::Buffer, &[Range<usize>]),
    ) -> Result<Plan, Error> {
        let mut plan = Plan::new(self.gpu());
        let made = rays.source.append_making(&mut plan, &chunk.rays, sent)?;
        let [ready, structures] =
            made.as_ref().map_or([sent, sent_structures], |made| made.each_ref().map(|buffer| buffer.slice(..)));
        let targets = Targets {
            structure: self.worlds[0].address(),
            structures: (self.worlds.len() > 1).then_some(structures),
            flags: self.traversal_flags,
            by_custom_data: true,
        };
        let mut cast = |query: Query<'_>| {
            let cast = Cast { rays: ready, count: chunk.rays.len() as u32, cull_mask: rays.mask, query };
            self.context.append_cast(&mut plan, targets, &cast)
        };
        if let Search::Count = search {
            cast(Query::Count(output.slice(..)))?;
        } else {
            let rows = RowBuffers::new(self.gpu(), chunk.rows.len(), columns)?;
            cast(search.query(rows.outputs(), offsets))?;
            rows.append_packing(&mut plan, output);
        }
        Ok(plan)
    }
}

impl Search<'_> {
    fn first_row(self, ray: usize) -> usize {
        if let Self::All { starts } = self { starts[ray] } else { ray }
    }

    /// Cuts a cast into chunks of at most `most` rays and rows. A ray with more rows than that is a chunk of its own.
    fn chunks(self, count: usize, most: usize) -> impl Iterator<Item = Chunk> {
        let mut next = 0;
        let chunks = std::iter::from_fn(move || {
            let (first, mut end) = (next, count.min(next + most));
            if let Self::All { starts } = self {
                let fitting = starts[first + 1..=end].partition_point(|&row| row - starts[first] <= most);
                end = end.min(first + fitting.max(1));
            }
            next = end;
            (first < end).then(|| Chunk { rays: first..end, rows: self.first_row(first)..self.first_row(end) })
        });
        chunks.filter(|chunk| !chunk.rows.is_empty())
    }

    fn offsets(self, Chunk { rays, rows }: &Chunk) -> Vec<u32> {
        let Self::All { starts } = self else { return Vec::new() };
        starts[rays.start..=rays.end].iter().map(|start| (start - rows.start) as u32).collect()
    }

    fn query<'a>(self, outputs: Outputs<'a>, offsets: BufferSlice<'a>) -> Query<'a> {
        match self {
            Self::Any => Query::Any(outputs),
            Self::All { .. } => Query::All { offsets, outputs },
            Self::Closest | Self::Count => Query::Closest(outputs),
        }
    }
}

/// Lays out parts of these sizes one after another, each where it can be bound.
fn sections(sizes: impl IntoIterator<Item = usize>) -> Vec<Range<usize>> {
    let place = |end: &mut usize, size| {
        let start = end.next_multiple_of(ALIGNMENT);
        *end = start + size;
        Some(start..*end)
    };
    sizes.into_iter().scan(0, place).collect()
}

fn total(sections: &[Range<usize>]) -> u64 {
    sections.last().map_or(0, |last| last.end.next_multiple_of(ALIGNMENT) as u64)
}
