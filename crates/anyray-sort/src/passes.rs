//! The dispatches of a sort.

use std::ops::Range;

use anyray_gpu::{Binding, Gpu, Module, Plan, Shader, Workgroups};

use crate::{
    Error, KeyType,
    kernels::{self, DIGIT_BITS, Params, Payload, RADIX, REDUCE_COLUMNS, Tile},
    shape::{Shape, Strategy},
};

const ROW_BYTES: u64 = RADIX as u64 * 4;
/// The most chunks that a reduce cuts the rows into. Each scatter workgroup reads a row for each.
const MAX_CHUNKS: u32 = 8;
const MIN_CHUNK_ROWS: u32 = 256;

/// A sort that has passed its checks.
pub(crate) struct Job {
    pub key_type: KeyType,
    pub keys: Binding,
    pub payload: Payload,
    pub values: Binding,
    pub capacity: u32,
    pub count: Count,
    pub bits: Range<u32>,
    pub descending: bool,
    pub keeps_keys: bool,
}

pub(crate) enum Count {
    /// The capacity.
    Host,
    /// A word of a binding.
    Gpu((Binding, u32)),
}

impl Job {
    pub fn append_to(&self, plan: &mut Plan, Shape { tile, strategy }: Shape) -> Result<(), Error> {
        if self.capacity == 0 {
            return Ok(());
        }
        let gpu = plan.gpu().clone();
        if strategy == Strategy::Single {
            let shader = self.moving(&kernels::SINGLE, tile, self.payload);
            plan.dispatch(shader, self.bindings(&gpu, self.bits.start, 0, [&self.keys, &self.values]), 1);
            return Ok(());
        }

        let tiles = self.capacity.div_ceil(tile.keys());
        let chunk_rows = tiles.div_ceil(MAX_CHUNKS).max(MIN_CHUNK_ROWS);
        let counts = Binding::from(gpu.scratch("the sort's counts", u64::from(tiles) * ROW_BYTES)?);
        let sums = Binding::from(gpu.scratch("the sort's sums", u64::from(MAX_CHUNKS) * ROW_BYTES)?);
        let first_bits = self.first_bits();
        let route = self.route(&gpu, first_bits.len())?;
        let reduced = strategy == Strategy::Reduced;
        for (pass, (&first_bit, [[keys, values], [keys_out, values_out]])) in
            first_bits.iter().zip(route.array_windows()).enumerate()
        {
            let bind = |rest: &[&Binding]| self.bindings(&gpu, first_bit, chunk_rows, rest.iter().copied());
            plan.dispatch(self.shader(&kernels::COUNT, tile), bind(&[keys, &counts]), tiles);
            if reduced {
                let grid = Workgroups::Grid([REDUCE_COLUMNS, tiles.div_ceil(chunk_rows), 1]);
                plan.dispatch(self.shader(&kernels::REDUCE, tile), bind(&[&counts, &sums]), grid);
            }
            let payload = if pass > 0 && self.payload == Payload::Indices { Payload::Values } else { self.payload };
            let scatter = self
                .moving(&kernels::SCATTER, tile, payload)
                .constant("REDUCED", reduced)
                .constant("WRITES_KEYS", self.keeps_keys || pass + 1 < first_bits.len());
            let rows = if reduced { &sums } else { &counts };
            plan.dispatch(scatter, bind(&[keys, values, keys_out, values_out, rows, &counts]), tiles);
        }
        Ok(())
    }

    /// Where each pass's digit starts, as `digit_at` in digits.wgsl cuts them. There are at least two, as a pass cannot
    /// write where it reads; a digit of no bits only copies.
    fn first_bits(&self) -> Vec<u32> {
        let next = |&bit: &u32| Some((bit + DIGIT_BITS).min((bit + 1).next_multiple_of(u32::BITS)));
        let digits = std::iter::successors(Some(self.bits.start), next);
        let mut first_bits: Vec<u32> = digits.take_while(|&bit| bit < self.bits.end).collect();
        first_bits.resize(first_bits.len().max(2), self.bits.end);
        first_bits
    }

    /// Where the keys and values are before each pass and after the last. An odd number of passes needs two copies.
    fn route(&self, gpu: &Gpu, passes: usize) -> Result<Vec<[Binding; 2]>, Error> {
        let copy = |keys, values| -> Result<[Binding; 2], Error> {
            let value_bytes = if self.payload == Payload::None { 0 } else { 4 };
            let scratch = |what, item_bytes| gpu.scratch(what, u64::from(self.capacity) * item_bytes);
            Ok([scratch(keys, self.key_type.bytes())?.into(), scratch(values, value_bytes)?.into()])
        };
        let away = copy("the sort's keys", "the sort's values")?;
        let values = if self.payload == Payload::None {
            gpu.scratch("the sort's unused values", 0)?.into()
        } else {
            self.values.clone()
        };
        let home = [self.keys.clone(), values];
        let mut route: Vec<_> = [home, away].iter().cycle().take(passes / 2 * 2 + 1).cloned().collect();
        if passes % 2 == 1 {
            route.insert(2, copy("the sort's second keys", "the sort's second values")?);
        }
        Ok(route)
    }

    fn shader(&self, main: &'static Module, tile: Tile) -> Shader {
        Shader::new(main)
            .with(if self.key_type.bits() == 64 { &kernels::KEY_64 } else { &kernels::KEY_32 })
            .with(match self.count {
                Count::Host => &kernels::HOST_COUNT,
                Count::Gpu(_) => &kernels::GPU_COUNT,
            })
            .constant("IS_FLOAT", self.key_type == KeyType::F32)
            .constant("THREADS", tile.threads)
            .constant("ROUNDS", tile.rounds)
    }

    /// A shader that moves keys and their payload.
    fn moving(&self, main: &'static Module, tile: Tile, payload: Payload) -> Shader {
        self.shader(main, tile)
            .constant("HAS_VALUES", payload != Payload::None)
            .constant("MAKES_INDICES", payload == Payload::Indices)
    }

    /// The parameters and the count, which every kernel binds first, then `rest`.
    fn bindings<'a>(
        &self,
        gpu: &Gpu,
        first_bit: u32,
        chunk_rows: u32,
        rest: impl IntoIterator<Item = &'a Binding>,
    ) -> Vec<Binding> {
        let (count, first_word) = match &self.count {
            Count::Host => (Binding::Unused, 0),
            Count::Gpu(word) => word.clone(),
        };
        let flips = self.key_type.flips(self.descending);
        let (end_bit, capacity) = (self.bits.end, self.capacity);
        let params = Params { flips, first_bit, end_bit, capacity, first_word, chunk_rows, unused: 0 };
        let or_dummy = |binding: &Binding| match binding {
            Binding::Unused => gpu.scratch("the sort's unused values", 0).unwrap().into(),
            binding => binding.clone(),
        };
        [gpu.constant(&params).into(), count].into_iter().chain(rest.into_iter().map(or_dummy)).collect()
    }
}
