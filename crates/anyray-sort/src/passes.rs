//! The dispatches of a sort.

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader, Workgroups};

use crate::{
    Error, KeyType,
    job::{Job, Payload},
    kernels::{self, Params, RADIX, REDUCE_COLUMNS, Span},
    shape::{Shape, Strategy},
};

const ROW_BYTES: u64 = RADIX as u64 * 4;
/// The most chunks that a reduce cuts the rows into. Each scatter workgroup reads a row for each.
const MAX_CHUNKS: u32 = 8;
pub(crate) const MIN_CHUNK_ROWS: u32 = 256;

/// Appends the dispatches of `job`, or nothing if its scratch memory is past the device's limits.
pub(crate) fn append(plan: &mut Plan, job: &Job, shape: Shape) -> Result<(), Error> {
    if job.capacity == 0 {
        return Ok(());
    }
    let passes = Passes::new(plan.gpu(), job, shape)?;
    let scratch = (shape.strategy != Strategy::Single).then(|| passes.scratch()).transpose()?;
    passes.sort_within_tiles(plan);
    if let Some(scratch) = scratch {
        passes.sort_across_tiles(plan, &scratch);
    }
    Ok(())
}

struct Passes<'a> {
    gpu: Gpu,
    job: &'a Job,
    shape: Shape,
    params: Params,
    /// With segments, each tile's [`Span`].
    spans: Option<Binding>,
}

struct Scratch {
    /// Where the keys and values are before each pass and after the last.
    route: Vec<[Binding; 2]>,
    /// A table with a row for each tile. If the passes are chained, one such table for each.
    counts: wgpu::Buffer,
    /// A row for each chunk.
    sums: Binding,
}

impl<'a> Passes<'a> {
    fn new(gpu: &Gpu, job: &'a Job, shape: Shape) -> Result<Self, Error> {
        // segments.wgsl gives a workgroup to each half of a tile.
        let tiles = job.capacity.div_ceil(shape.tile.keys() / if job.segments.is_some() { 2 } else { 1 });
        let (offsets_word, segments) = job.segments.as_ref().map_or((0, 0), |(offsets, count)| (offsets.first, *count));
        let params = Params {
            flips: job.key_type.flips(job.descending),
            first_bit: job.bits.start,
            end_bit: job.bits.end,
            capacity: job.capacity,
            count_word: job.gpu_count.as_ref().map_or(0, |count| count.first),
            offsets_word,
            segments,
            tiles,
            chunk_rows: (tiles + 1).div_ceil(MAX_CHUNKS).max(MIN_CHUNK_ROWS),
        };
        let span_bytes = u64::from(tiles) * size_of::<Span>() as u64;
        let spans = job.segments.as_ref().map(|_| gpu.scratch("the sort's spans", span_bytes)).transpose()?;
        Ok(Self { gpu: gpu.clone(), job, shape, params, spans: spans.map(Binding::from) })
    }

    fn scratch(&self) -> Result<Scratch, Error> {
        let Self { gpu, job, .. } = self;
        let copy = |keys, values| -> Result<[Binding; 2], Error> {
            let value_bytes = if job.payload == Payload::None { 0 } else { 4 };
            let scratch = |what, item_bytes| gpu.scratch(what, u64::from(job.capacity) * item_bytes);
            Ok([scratch(keys, job.key_type.bytes())?.into(), scratch(values, value_bytes)?.into()])
        };
        let passes = job.first_bits().len();
        let there_and_back = [[job.keys.clone(), job.values.clone()], copy("the sort's keys", "the sort's values")?];
        let mut route: Vec<_> = there_and_back.iter().cycle().take(passes / 2 * 2 + 1).cloned().collect();
        if passes % 2 == 1 {
            route.insert(2, copy("the sort's second keys", "the sort's second values")?);
        }
        let tables = if self.shape.strategy == Strategy::Chained { passes as u64 } else { 1 };
        let counts = gpu.scratch("the sort's counts", tables * self.table_bytes())?;
        let sums = gpu.scratch("the sort's sums", u64::from(MAX_CHUNKS) * ROW_BYTES)?.into();
        Ok(Scratch { route, counts, sums })
    }

    /// A reduce leaves the sum over all tiles in one more row.
    fn table_bytes(&self) -> u64 {
        u64::from(self.params.tiles + 1) * ROW_BYTES
    }

    /// Sorts whatever fits in one workgroup: all the keys, or the short segments.
    fn sort_within_tiles(&self, plan: &mut Plan) {
        let job = self.job;
        let (count_module, count) = self.count();
        let shader = |main| self.moving(self.shader(main).with(count_module), job.payload);
        let bindings = [self.gpu.constant(&self.params).into(), count, job.keys.clone(), job.values.clone()];
        if let (Some((offsets, _)), Some(spans)) = (&job.segments, &self.spans) {
            let bindings = bindings.into_iter().chain([offsets.binding.clone(), spans.clone()]);
            plan.dispatch(shader(&kernels::SEGMENTS), bindings, self.params.tiles);
        } else if self.shape.strategy == Strategy::Single {
            plan.dispatch(shader(&kernels::SINGLE), bindings, 1);
        }
    }

    /// Sorts all the keys, or the long segments, with a pass through memory for each digit.
    fn sort_across_tiles(&self, plan: &mut Plan, Scratch { route, counts, sums }: &Scratch) {
        let Params { tiles, chunk_rows, .. } = self.params;
        let (chained, reduced) = (self.shape.strategy == Strategy::Chained, self.shape.strategy == Strategy::Reduced);
        let (count_module, count) = self.count();
        let (spanning, spans) = match &self.spans {
            Some(spans) => (vec![&kernels::LISTED_SPANS], spans),
            None => (vec![&kernels::ONE_SPAN, count_module], &count),
        };
        let shader = |main| spanning.iter().fold(self.shader(main), |shader, module| shader.with(module));
        let table_bytes = self.table_bytes();
        let tables = |first: usize, count: usize| -> Binding {
            counts.slice(first as u64 * table_bytes..(first + count) as u64 * table_bytes).into()
        };

        let first_bits = self.job.first_bits();
        for (pass, [[keys, values], [keys_out, values_out]]) in route.array_windows().enumerate() {
            let is_last = pass + 1 == first_bits.len();
            let params = Binding::from(self.gpu.constant(&Params { first_bit: first_bits[pass], ..self.params }));
            let table = tables(if chained { pass } else { 0 }, 1);
            if pass == 0 || !chained {
                let tables = tables(0, if chained { first_bits.len() } else { 1 });
                let count = shader(&kernels::COUNT).constant("CHAINED", chained);
                plan.dispatch(count, [&params, spans, keys, &tables].map(Binding::clone), tiles);
            }
            if reduced {
                let grid = Workgroups::Grid([REDUCE_COLUMNS, (tiles + 1).div_ceil(chunk_rows), 1]);
                plan.dispatch(Shader::new(&kernels::REDUCE), [&params, &table, sums].map(Binding::clone), grid);
            }
            let counts_next = chained && !is_last;
            let [rows, more_rows] = match (reduced, counts_next) {
                (true, _) => [sums.clone(), table],
                (false, true) => [table, tables(pass + 1, 1)],
                (false, false) => [table, sums.clone()],
            };
            let payload =
                if pass > 0 && self.job.payload == Payload::Indices { Payload::Values } else { self.job.payload };
            let scatter = self
                .moving(shader(&kernels::SCATTER), payload)
                .constant("REDUCED", reduced)
                .constant("COUNTS_NEXT", counts_next)
                .constant("WRITES_KEYS", self.job.keeps_keys || !is_last);
            let bindings = [&params, spans, keys, values, keys_out, values_out, &rows, &more_rows];
            plan.dispatch(scatter, bindings.map(Binding::clone), tiles);
        }
    }

    /// The module that declares `key_count`, and its binding.
    fn count(&self) -> (&'static Module, Binding) {
        match &self.job.gpu_count {
            Some(count) => (&kernels::GPU_COUNT, count.binding.clone()),
            None => (&kernels::HOST_COUNT, Binding::Unused),
        }
    }

    fn shader(&self, main: &'static Module) -> Shader {
        Shader::new(main)
            .with(if self.job.key_type.bits() == 64 { &kernels::KEY_64 } else { &kernels::KEY_32 })
            .constant("IS_FLOAT", self.job.key_type == KeyType::F32)
            .constant("THREADS", self.shape.tile.threads)
            .constant("ROUNDS", self.shape.tile.rounds)
            .constant("TILE", self.shape.tile.keys())
            .constant("LANE_FLIPS", self.shape.lane_flips)
    }

    /// Specialises a shader that moves keys and their payload.
    fn moving(&self, shader: Shader, payload: Payload) -> Shader {
        shader.constant("HAS_VALUES", payload != Payload::None).constant("MAKES_INDICES", payload == Payload::Indices)
    }
}
