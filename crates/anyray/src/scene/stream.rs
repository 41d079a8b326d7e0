//! Streaming a cast through the GPU in chunks: while it traces one, the host packs the next and unpacks the last.

use std::{collections::VecDeque, mem::take, ops::Range, sync::OnceLock};

use anyray_gpu::{Binding, Module, Plan, Shader, Trip, WORKGROUP_INDEX, wgsl_consts, wgsl_struct};
use bytemuck::cast_slice;
use glam::DVec3;
use wgpu::{BufferSlice, WriteOnly};

use super::{
    Rays, Scene, WorldRay,
    hits::Column,
    parallel::{self, BYTES_PER_PIECE, ITEMS_PER_PIECE, ITEMS_PER_RUN, pieces},
    rays::{Read, Source},
    sensor::PoseRecord,
};
use crate::{
    Cast, Error, Hit, HitIds, NONE, Outputs, Query, Ray,
    cast::{RAYS_PER_DISPATCH, Targets},
    format::BASICS,
    tuning,
};

/// One is traced, one waits behind it, and the host works on the third.
const CHUNKS_IN_FLIGHT: usize = 3;
/// About the most that a chunk moves each way. The first and last chunks overlap with nothing, so larger ones cost time.
const CHUNK_BYTES: usize = 40 << 20;
/// A cast is cut into at least this many chunks, unless that leaves them fewer rays than fill a GPU.
const MIN_CHUNKS: usize = 4;
const MIN_CHUNK_RAYS: usize = 1 << 18;
/// A CPU traces this many rays in a small part of a second, so that a cast can be interrupted.
const SOFTWARE_CHUNK_RAYS: usize = 1 << 16;
/// Every device can bind a buffer from a multiple of this.
const ALIGNMENT: usize = 256;

wgsl_consts! {
    pub(super) static SIZES;
    pub(super) const ROWS_WORKGROUP: u32 = 256;
}

wgsl_struct! {
    /// The first word of each of [`Columns`](super::Columns), in its order.
    struct PackParams {
        t: u32,
        primitive: u32,
        geometry: u32,
        instance: u32,
        uv: u32,
        normal: u32,
        is_hit: u32,
        rows: u32,
    }
}

static PACK: Module = Module::new(
    "pack",
    &[&SIZES, &BASICS, &WORKGROUP_INDEX, PackParams::WGSL],
    include_str!("../shaders/scene/pack.wgsl"),
);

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
        loop {
            for chunk in chunks.by_ref().take(CHUNKS_IN_FLIGHT - trips.len()) {
                let sections = sections(row_bytes.iter().map(|bytes| bytes * chunk.rows.len()));
                trips.push_back((self.start(rays, search, &chunk, &sections)?, sections));
            }
            let Some((trip, sections)) = trips.pop_front() else { return Ok(()) };
            trip.read(|bytes| unpack(bytes, &sections, columns)).await?;
            rays.check_watch()?;
        }
    }

    /// The most rays, and the most rows, in a chunk.
    fn chunk_size(&self, rays: &Rays<'_>, row_bytes: usize) -> usize {
        if self.gpu().is_software() {
            return SOFTWARE_CHUNK_RAYS;
        }
        let ray_bytes = match rays.source {
            Source::Host(_) => size_of::<Ray>(),
            Source::Sensor(sensor, _) => size_of::<PoseRecord>().div_ceil(sensor.beam_count().max(1)),
        };
        let most = ((tuning::int("CHUNK_MB", 40) as usize) << 20) / ray_bytes.max(row_bytes);
        let _ = CHUNK_BYTES;
        1 << (rays.count / MIN_CHUNKS).max(MIN_CHUNK_RAYS).min(most).min(RAYS_PER_DISPATCH as usize).ilog2()
    }

    /// Submits a chunk, whose columns come back at `sections`.
    fn start(
        &self,
        rays: &Rays<'_>,
        search: Search<'_>,
        chunk: &Chunk,
        sections: &[Range<usize>],
    ) -> Result<Trip, Error> {
        let (gpu, count, has_worlds) = (self.gpu(), chunk.rays.len(), self.worlds.len() > 1);
        let offsets = search.offsets(chunk);
        let [ray_bytes, structure_bytes] = [size_of::<Ray>(), size_of::<u32>()].map(|bytes| bytes * count);
        let places = self::sections(match rays.source {
            Source::Host(_) => [ray_bytes, if has_worlds { structure_bytes } else { 0 }, size_of_val(&*offsets)],
            Source::Sensor(sensor, _) => {
                [sensor.poses_of(&chunk.rays).len() * size_of::<PoseRecord>(), 0, size_of_val(&*offsets)]
            }
        });
        let input = gpu.scratch("a chunk's rays", total(&places))?;
        let output = gpu.scratch("a chunk's results", total(sections))?;
        let [sent, sent_structures, sent_offsets] =
            [0, 1, 2].map(|index| input.slice(places[index].start as u64..places[index].end as u64));

        let fill = |memory: WriteOnly<'_, [u8]>| {
            let (memory, offset_memory) = memory.split_at(places[2].start);
            offset_memory.into_slice(..places[2].len()).copy_from_slice(cast_slice(&offsets));
            let (memory, structure_memory) = memory.split_at(places[1].start);
            let mut memory = memory.into_slice(..places[0].len());
            match &rays.source {
                Source::Host(read) => {
                    self.write_rays(read, chunk.rays.start, memory, structure_memory.into_slice(..places[1].len()))
                }
                Source::Sensor(sensor, poses) => {
                    let records = self.pose_records(sensor, &poses[sensor.poses_of(&chunk.rays)]);
                    records.map(|records| memory.copy_from_slice(cast_slice(&records)))
                }
            }
        };
        let record = |encoder: &mut wgpu::CommandEncoder| {
            let made;
            let [cast_rays, structures] = match rays.source {
                Source::Host(_) => [sent, sent_structures],
                Source::Sensor(sensor, _) => {
                    made = [
                        gpu.scratch("a sensor's rays", ray_bytes as u64)?,
                        gpu.scratch("a sensor's worlds", structure_bytes as u64)?,
                    ];
                    let mut plan = Plan::new(gpu);
                    sensor.append(&mut plan, &chunk.rays, [sent.into(), (&made[0]).into(), (&made[1]).into()]);
                    plan.record(encoder);
                    made.each_ref().map(|buffer| buffer.slice(..))
                }
            };
            let targets = Targets {
                structure: self.worlds[0].address(),
                structures: has_worlds.then_some(structures),
                flags: self.traversal_flags,
                by_custom_data: true,
            };
            let cast = |encoder: &mut _, query: Query<'_>| {
                let cast = Cast { rays: cast_rays, count: count as u32, cull_mask: rays.mask, query };
                self.context.cast_at(encoder, targets, &cast)
            };
            if let Search::Count = search {
                return cast(encoder, Query::Count(output.slice(..)));
            }
            let rows = RowBuffers::new(self, chunk.rows.len(), sections)?;
            cast(encoder, search.query(rows.outputs(), sent_offsets))?;
            rows.pack(self, &output).record(encoder);
            Ok(())
        };
        gpu.start_trip(input.slice(..total(&places)), output.slice(..total(sections)), fill, record)
    }

    /// Fills `memory` with the rays from `first` on, each measured from its world's origin, and `structures`, unless it
    /// is empty, with the addresses of their worlds.
    fn write_rays(
        &self,
        read: &Read<'_>,
        first: usize,
        memory: WriteOnly<'_, [u8]>,
        structures: WriteOnly<'_, [u8]>,
    ) -> Result<(), Error> {
        let cut = |memory, structures, rays: usize| -> Vec<_> { cut_rays(memory, structures, rays).collect() };
        let jobs: Vec<_> = cut(memory, structures, ITEMS_PER_PIECE).into_iter().enumerate().collect();
        let (stray, on_all_cores) = (OnceLock::new(), jobs.len() > 1);
        parallel::for_each(jobs, on_all_cores, |(piece, (memory, structures))| {
            let mut wide = [WorldRay::default(); ITEMS_PER_RUN];
            let (mut narrow, mut addresses) = ([Ray::default(); ITEMS_PER_RUN], [0; ITEMS_PER_RUN]);
            for (run, (mut memory, mut structures)) in cut_rays(memory, structures, ITEMS_PER_RUN).enumerate() {
                let count = memory.len() / size_of::<Ray>();
                read(first + piece * ITEMS_PER_PIECE + run * ITEMS_PER_RUN, &mut wide[..count]);
                for ((wide, ray), address) in wide[..count].iter().zip(&mut narrow).zip(&mut addresses) {
                    let Some(world) = self.worlds.get(wide.world as usize) else {
                        stray.get_or_init(|| wide.world);
                        return;
                    };
                    let origin = (DVec3::from(wide.origin) - world.origin).as_vec3().into();
                    *ray = Ray { origin, t_min: wide.t_min, direction: wide.direction, t_max: wide.t_max };
                    *address = world.address();
                }
                memory.copy_from_slice(cast_slice(&narrow[..count]));
                structures.copy_from_slice(&cast_slice(&addresses)[..structures.len()]);
            }
        });
        stray.get().map_or(Ok(()), |&world| Error::index("world", &self.worlds, world as usize).map(drop))
    }
}

/// Cuts the memory of rays, and that of their structures if there is any, into pieces of `rays` rays.
fn cut_rays<'a>(
    memory: WriteOnly<'a, [u8]>,
    structures: WriteOnly<'a, [u8]>,
    rays: usize,
) -> impl Iterator<Item = (WriteOnly<'a, [u8]>, WriteOnly<'a, [u8]>)> {
    let structures = pieces(structures, rays * size_of::<u32>()).chain(std::iter::repeat_with(WriteOnly::default));
    pieces(memory, rays * size_of::<Ray>()).zip(structures)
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

/// Where the cast puts a chunk's rows, and which parts of them become columns.
struct RowBuffers {
    buffers: [wgpu::Buffer; 3],
    is_wanted: [bool; 3],
    params: PackParams,
}

impl RowBuffers {
    fn new(scene: &Scene, rows: usize, sections: &[Range<usize>]) -> Result<Self, Error> {
        let first_word =
            |index: usize| if sections[index].is_empty() { NONE } else { sections[index].start as u32 / 4 };
        let [t, primitive, geometry, instance, uv, normal, is_hit] = std::array::from_fn(first_word);
        let is_wanted = [t & primitive & uv & is_hit, geometry & instance, normal].map(|words| words != NONE);
        let buffer = |index: usize, what, row_bytes: usize| {
            scene.gpu().scratch(what, if is_wanted[index] { rows as u64 * row_bytes as u64 } else { 0 })
        };
        let buffers = [
            buffer(0, "a chunk's hits", size_of::<Hit>())?,
            buffer(1, "a chunk's ids", size_of::<HitIds>())?,
            buffer(2, "a chunk's normals", size_of::<[f32; 3]>())?,
        ];
        let params = PackParams { t, primitive, geometry, instance, uv, normal, is_hit, rows: rows as u32 };
        Ok(Self { buffers, is_wanted, params })
    }

    fn outputs(&self) -> Outputs<'_> {
        let [hits, ids, normals] = [0, 1, 2].map(|index| self.is_wanted[index].then(|| self.buffers[index].slice(..)));
        Outputs { hits, ids, normals }
    }

    fn pack(self, scene: &Scene, output: &wgpu::Buffer) -> Plan {
        let [hits, ids, normals] = self.buffers;
        let bindings = [scene.gpu().constant(&self.params), hits, ids, normals, output.clone()].map(Binding::from);
        let mut plan = Plan::new(scene.gpu());
        plan.dispatch(Shader::new(&PACK), bindings, self.params.rows.div_ceil(ROWS_WORKGROUP));
        plan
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

/// Copies each section to the start of what is left of its column.
fn unpack(bytes: &[u8], sections: &[Range<usize>], columns: &mut [Column<'_>]) {
    let mut copies = Vec::new();
    for (section, column) in sections.iter().zip(columns) {
        let rows;
        (rows, column.bytes) = take(&mut column.bytes).split_at_mut(section.len());
        copies.extend(rows.chunks_mut(BYTES_PER_PIECE).zip(bytes[section.clone()].chunks(BYTES_PER_PIECE)));
    }
    parallel::for_each(copies, bytes.len() > 2 * BYTES_PER_PIECE, |(to, from)| to.copy_from_slice(from));
}
