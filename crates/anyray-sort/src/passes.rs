//! The dispatches of a sort.

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader};

use crate::{
    Error, KeyType,
    job::{Job, Payload},
    kernels::{self, DIGIT_BITS, MAX_CHUNKS, Params, RADIX, REDUCE_COLUMNS, Span},
    shape::{Shape, Strategy},
};

const ROW_BYTES: u64 = RADIX as u64 * 4;
/// The rows that a thread of the reduce holds.
const SLICE_ROWS: u32 = 8;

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
    /// The `rows` and `more_rows` of count.wgsl, with their sizes in bytes.
    tables: [(wgpu::Buffer, u64); 2],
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
            chunk_shift: (tiles + 1).div_ceil(MAX_CHUNKS).next_power_of_two().ilog2(),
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
        let tiles = self.params.tiles;
        let [rows, more_rows] = match self.shape.strategy {
            Strategy::Chained => [tiles * passes.div_ceil(2) as u32; 2],
            Strategy::Reduced => [self.chunks(), tiles + 1],
            Strategy::Direct | Strategy::Single => [tiles, 1],
        };
        let table = |what, rows| {
            let bytes = u64::from(rows) * ROW_BYTES;
            gpu.scratch(what, bytes).map(|buffer| (buffer, bytes))
        };
        Ok(Scratch { route, tables: [table("the sort's counts", rows)?, table("the sort's other counts", more_rows)?] })
    }

    /// The chunks of a reduce. They reach one past the last tile, where the sum over all tiles is left.
    fn chunks(&self) -> u32 {
        (self.params.tiles >> self.params.chunk_shift) + 1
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
    fn sort_across_tiles(&self, plan: &mut Plan, Scratch { route, tables }: &Scratch) {
        let tiles = self.params.tiles;
        let (chained, reduced) = (self.shape.strategy == Strategy::Chained, self.shape.strategy == Strategy::Reduced);
        let (count_module, count) = self.count();
        let (spanning, spans) = match &self.spans {
            Some(spans) => (vec![&kernels::LISTED_SPANS], spans),
            None => (vec![&kernels::ONE_SPAN, count_module], &count),
        };
        let shader = |main| spanning.iter().fold(self.shader(main), |shader, module| shader.with(module));
        let first_bits = self.job.first_bits();
        for (pass, [[keys, values], [keys_out, values_out]]) in route.array_windows().enumerate() {
            let is_last = pass + 1 == first_bits.len();
            let params = Binding::from(self.gpu.constant(&Params { first_bit: first_bits[pass], ..self.params }));
            let [mut rows, mut more_rows] = tables.clone().map(|(buffer, bytes)| buffer.slice(..bytes).into());
            if pass == 0 || !chained {
                let count = shader(&kernels::COUNT).constant("CHAINED", chained).constant("REDUCED", reduced);
                let bindings = [&params, spans, keys, &rows, &more_rows].map(Binding::clone);
                plan.dispatch(count, bindings, if reduced { self.chunks() } else { tiles });
            }
            if reduced {
                let reduce = Shader::new(&kernels::REDUCE)
                    .constant("TRUSTED", crate::tuning::get("U").is_some())
                    .unrolled("SLICE_ROWS", SLICE_ROWS)
                    .unrolled("SLICE_BITS", (MAX_CHUNKS / SLICE_ROWS).ilog2());
                plan.dispatch(reduce, [params.clone(), rows.clone()], REDUCE_COLUMNS);
            }
            if chained {
                let bytes = u64::from(tiles) * ROW_BYTES;
                let table = |pass: usize| tables[pass % 2].0.slice(pass as u64 / 2 * bytes..).slice(..bytes).into();
                // The last pass counts for no other, but must bind something.
                [rows, more_rows] = [pass, if is_last { pass - 1 } else { pass + 1 }].map(table);
            }
            let payload =
                if pass > 0 && self.job.payload == Payload::Indices { Payload::Values } else { self.job.payload };
            let scatter = self
                .moving(shader(&kernels::SCATTER), payload)
                .with(if reduced { &kernels::REDUCED_ROWS } else { &kernels::TILE_ROWS })
                .unrolled("BATCH", crate::tuning::get("B").unwrap_or(8))
                .unrolled("QUAD", 4)
                .constant("LATE", crate::tuning::get("L").unwrap_or(0))
                .constant("COUNTS_NEXT", chained && !is_last)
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
            .constant("TRUSTED", crate::tuning::get("U").is_some())
            .constant("IS_FLOAT", self.job.key_type == KeyType::F32)
            .constant("THREADS", self.shape.tile.threads)
            .unrolled("KEY_WORDS", self.job.key_type.bits() / 32)
            .unrolled("ROUNDS", self.shape.tile.rounds)
            .constant("TILE", self.shape.tile.keys())
            .constant("LANE_FLIPS", self.shape.lane_flips)
    }

    /// Specialises a shader that moves keys and their payload.
    fn moving(&self, shader: Shader, payload: Payload) -> Shader {
        shader
            .unrolled("COUNTER_ROWS", self.shape.tile.threads / 64)
            .unrolled("SCAN_STEPS", DIGIT_BITS / 2)
            .constant("IN_STEP", self.shape.in_step)
            .constant("REPAIRS", crate::tuning::get("NR").is_none())
            .constant("HAS_VALUES", payload != Payload::None)
            .constant("MAKES_INDICES", payload == Payload::Indices)
    }
}
