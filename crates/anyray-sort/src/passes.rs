//! The dispatches of a sort.

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader};

use crate::{
    Error, KeyType,
    job::{Job, Payload},
    kernels::{self, DIGIT_BITS, MAX_CHUNKS, MERGE_THREADS, Params, RADIX, REDUCE_COLUMNS, Span},
    shape::{MAX_UNNARROWED_KEYS, Shape, Strategy},
};

const ROW_BYTES: u64 = RADIX as u64 * 4;
/// The rows that a thread of the reduce holds.
const SLICE_ROWS: u32 = 8;
/// The rows that a thread of the scatter loads at once, when it adds them up itself.
const BATCH_ROWS: u32 = 8;

/// Where the keys and the values are.
type Items = [Binding; 2];

/// Appends the dispatches of `job`, or nothing if its scratch memory is past the device's limits.
pub(crate) fn append(plan: &mut Plan, job: &Job, shape: Shape) -> Result<(), Error> {
    if job.capacity == 0 {
        return Ok(());
    }
    let passes = Passes::new(plan.gpu(), job, shape)?;
    match shape.strategy {
        Strategy::Single => passes.sort_within_tiles(plan),
        Strategy::Merged { .. } => passes.sort_tiles_and_merge(plan)?,
        Strategy::Direct | Strategy::Reduced => passes.sort_by_digits(plan)?,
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

impl<'a> Passes<'a> {
    fn new(gpu: &Gpu, job: &'a Job, shape: Shape) -> Result<Self, Error> {
        // segments.wgsl gives a workgroup to each half of a tile.
        let tiles = job.capacity.div_ceil(shape.tile.keys() / if job.segments.is_some() { 2 } else { 1 });
        let (offsets_word, segments) = job.segments.as_ref().map_or((0, 0), |(offsets, count)| (offsets.first, *count));
        let params = Params {
            flips: job.key_type.flips(job.descending),
            mask: job.mask(),
            first_bit: job.bits.start,
            end_bit: job.bits.end,
            capacity: job.capacity,
            count_word: job.gpu_count.as_ref().map_or(0, |count| count.first),
            offsets_word,
            segments,
            tiles,
            chunk_shift: (tiles + 1).div_ceil(MAX_CHUNKS).next_power_of_two().ilog2(),
            ..Params::default()
        };
        let span_bytes = u64::from(tiles) * size_of::<Span>() as u64;
        let spans = job.segments.as_ref().map(|_| gpu.scratch("the sort's spans", span_bytes)).transpose()?;
        Ok(Self { gpu: gpu.clone(), job, shape, params, spans: spans.map(Binding::from) })
    }

    /// Where the items are before each of two or more passes, and after the last.
    fn route(&self, passes: usize) -> Result<Vec<Items>, Error> {
        let Self { gpu, job, .. } = self;
        let copy = |keys, values| -> Result<Items, Error> {
            let value_bytes = if job.payload == Payload::None { 0 } else { 4 };
            let scratch = |what, item_bytes| gpu.scratch(what, u64::from(job.capacity) * item_bytes);
            Ok([scratch(keys, job.key_type.bytes())?.into(), scratch(values, value_bytes)?.into()])
        };
        let there_and_back = [[job.keys.clone(), job.values.clone()], copy("the sort's keys", "the sort's values")?];
        let mut route: Vec<_> = there_and_back.iter().cycle().take(passes / 2 * 2 + 1).cloned().collect();
        if passes % 2 == 1 {
            route.insert(2, copy("the sort's second keys", "the sort's second values")?);
        }
        Ok(route)
    }

    /// Sorts whatever fits in one workgroup: all the keys, or the short segments.
    fn sort_within_tiles(&self, plan: &mut Plan) {
        let job = self.job;
        let (count_module, count) = self.count();
        let shader = |main| self.ranking(main, job.payload).with(count_module);
        let bindings = [self.gpu.constant(&self.params).into(), count, job.keys.clone(), job.values.clone()];
        if let (Some((offsets, _)), Some(spans)) = (&job.segments, &self.spans) {
            let bindings = bindings.into_iter().chain([offsets.binding.clone(), spans.clone()]);
            plan.dispatch(shader(&kernels::SEGMENTS), bindings, self.params.tiles);
        } else if self.shape.strategy == Strategy::Single {
            plan.dispatch(shader(&kernels::SINGLE), bindings, 1);
        }
    }

    fn sort_tiles_and_merge(&self, plan: &mut Plan) -> Result<(), Error> {
        let merges = self.shape.merges(self.job.capacity);
        let route = self.route(1 + merges.len())?;
        let (count_module, count) = self.count();
        let bindings = |pass: usize, params: &Params| {
            [self.gpu.constant(params).into(), count.clone()].into_iter().chain(route[pass..pass + 2].concat())
        };
        let runs = self.ranking(&kernels::RUNS, self.job.payload).with(count_module);
        plan.dispatch(runs, bindings(0, &self.params), self.params.tiles);
        let mut run_keys = self.shape.tile.keys();
        for (pass, &runs) in (1..).zip(&merges) {
            let merge = self
                .shader(&kernels::MERGE)
                .with(count_module)
                .unrolled("OTHER_RUNS", runs - 1)
                .constant("NARROWS", self.job.capacity > MAX_UNNARROWED_KEYS)
                .constant("HAS_VALUES", self.job.payload != Payload::None)
                .constant("WRITES_KEYS", self.job.keeps_keys || pass < merges.len());
            let params = Params { run_shift: run_keys.ilog2(), ..self.params };
            plan.dispatch(merge, bindings(pass, &params), self.job.capacity.div_ceil(MERGE_THREADS));
            run_keys *= runs;
        }
        Ok(())
    }

    /// Sorts all the keys, or the long segments, with a pass through memory for each digit.
    fn sort_by_digits(&self, plan: &mut Plan) -> Result<(), Error> {
        let (tiles, reduced) = (self.params.tiles, self.shape.strategy == Strategy::Reduced);
        let first_bits = self.job.first_bits();
        let route = self.route(first_bits.len())?;
        // The chunks of a reduce reach one past the last tile, where the sum over all tiles is left.
        let [chunks, more_rows] =
            if reduced { [(tiles >> self.params.chunk_shift) + 1, tiles + 1] } else { [tiles, 0] };
        let table = |what, rows| self.gpu.scratch(what, u64::from(rows) * ROW_BYTES).map(Binding::from);
        let (rows, more_rows) = (table("the sort's counts", chunks)?, table("the sort's counts in chunks", more_rows)?);
        let (count_module, count) = self.count();
        let (spanning, spans) = match &self.spans {
            Some(spans) => (vec![&kernels::LISTED_SPANS], spans),
            None => (vec![&kernels::ONE_SPAN, count_module], &count),
        };
        let spanned = |shader| spanning.iter().fold(shader, |shader: Shader, module| shader.with(module));

        self.sort_within_tiles(plan);
        for (pass, [[keys, values], [keys_out, values_out]]) in route.array_windows().enumerate() {
            let params = Binding::from(self.gpu.constant(&Params { first_bit: first_bits[pass], ..self.params }));
            let count = spanned(self.tiled(&kernels::COUNT)).constant("REDUCED", reduced);
            plan.dispatch(count, [&params, spans, keys, &rows, &more_rows].map(Binding::clone), chunks);
            if reduced {
                let reduce = Shader::new(&kernels::REDUCE)
                    .unrolled("SLICE_ROWS", SLICE_ROWS)
                    .unrolled("SLICE_BITS", (MAX_CHUNKS / SLICE_ROWS).ilog2());
                plan.dispatch(reduce, [params.clone(), rows.clone()], REDUCE_COLUMNS);
            }
            let payload =
                if pass > 0 && self.job.payload == Payload::Indices { Payload::Values } else { self.job.payload };
            let scatter = spanned(self.ranking(&kernels::SCATTER, payload))
                .constant("WRITES_KEYS", self.job.keeps_keys || pass + 1 < first_bits.len());
            let (scatter, more_rows) = match reduced {
                true => (scatter.with(&kernels::REDUCED_ROWS), &more_rows),
                false => (scatter.with(&kernels::TILE_ROWS).unrolled("BATCH", BATCH_ROWS), &Binding::Unused),
            };
            let bindings = [&params, spans, keys, values, keys_out, values_out, &rows, more_rows];
            plan.dispatch(scatter, bindings.map(Binding::clone), tiles);
        }
        Ok(())
    }

    /// The module that declares `key_count`, and its binding.
    fn count(&self) -> (&'static Module, Binding) {
        match &self.job.gpu_count {
            Some(count) => (&kernels::GPU_COUNT, count.binding.clone()),
            None => (&kernels::HOST_COUNT, Binding::Unused),
        }
    }

    /// A shader that reads keys.
    fn shader(&self, main: &'static Module) -> Shader {
        Shader::new(main)
            .with(if self.job.key_type.bits() == 64 { &kernels::KEY_64 } else { &kernels::KEY_32 })
            .constant("IS_FLOAT", self.job.key_type == KeyType::F32)
    }

    /// One whose workgroups each take a tile.
    fn tiled(&self, main: &'static Module) -> Shader {
        let tile = self.shape.tile;
        self.shader(main)
            .constant("THREADS", tile.threads)
            .unrolled("ROUNDS", tile.rounds)
            .constant("TILE", tile.keys())
    }

    /// One that also ranks the tile's keys, and moves them with their payload.
    fn ranking(&self, main: &'static Module, payload: Payload) -> Shader {
        self.tiled(main)
            .unrolled("KEY_WORDS", self.job.key_type.bits() / u32::BITS)
            .unrolled("COUNTER_ROWS", self.shape.tile.counter_rows())
            .unrolled("SCAN_STEPS", DIGIT_BITS / 2)
            .constant("IN_STEP", self.shape.in_step)
            .constant("LANE_FLIPS", self.shape.lane_flips)
            .constant("HAS_VALUES", payload != Payload::None)
            .constant("MAKES_INDICES", payload == Payload::Indices)
    }
}
