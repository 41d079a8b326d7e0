//! Keeping the share of texels that pass an alpha test.
//!
//! A level's texels are ranked by alpha, and equal ones by their place in a dither pattern; the highest ranks pass. The
//! rank that divides them is found a digit at a time. The chain's own passes run once to count each digit and once more
//! to store, so no level is ever kept unrounded.

use anyray_gpu::{Binding, Module, Shader, wgsl_consts, wgsl_struct};

use crate::{Error, Gpu, chain::Step, format::Number, request::Request};

wgsl_struct! {
    struct AlphaTest {
        /// The texels of one layer of the source level.
        source_size: [u32; 3],
        phase: u32,
        /// The lowest alpha that the format can hold and that passes.
        lowest_passing: f32,
        /// The one below it.
        highest_failing: f32,
        /// The source level and those that are made.
        levels: u32,
        padding: u32,
    }
}

wgsl_consts! {
    static CONSTANTS;
    const CLEAR: u32 = 0;
    const COUNT_ALPHAS: u32 = 1;
    const COUNT_TIES: u32 = 2;
    const STORE: u32 = 3;
    /// The values of a digit.
    const BINS: u32 = 4096;
    /// The bin of an alpha of 1. With 16 bins to an 8-bit code, the first two levels' means lie at the centres of bins.
    pub const TOP_BIN: u32 = 255 * 16;
    /// The words for one level of one layer: its bins, then what was found from them.
    const TALLY_WORDS: u32 = BINS + 4;
}

/// Where the reduction kernel takes the alpha test and the tallies.
const BINDINGS: std::ops::Range<usize> = 4..6;

static TALLY: Module = Module::new("mip_tally", &[AlphaTest::WGSL, &CONSTANTS], include_str!("shaders/tally.wgsl"));
static DIVIDE: Module = Module::new("mip_divide", &[&TALLY], include_str!("shaders/divide.wgsl"));
/// The reduction kernel's way to store when it keeps coverage.
pub static KEEP: Module = Module::new("mip_keep_coverage", &[&TALLY], include_str!("shaders/keep_coverage.wgsl"));
/// Its way otherwise.
pub static IGNORE: Module = Module::new(
    "mip_ignore_coverage",
    &[],
    "fn count_source(alpha: f32) {}
     fn finish_counting(layer: u32, spread: u32) {}
     fn put(level: u32, at: vec3u, texel: vec4f) { write_texel(level, at, rounded(texel)); }",
);

/// The alpha test of one chain, and its tallies.
#[derive(Debug)]
pub struct Coverage<'a> {
    gpu: &'a Gpu,
    test: AlphaTest,
    tallies: wgpu::Buffer,
    layers: u32,
}

impl<'a> Coverage<'a> {
    pub fn layer_bytes(request: &Request<'_>) -> u64 {
        u64::from(4 * TALLY_WORDS * (request.level_count + 1))
    }

    pub fn new(gpu: &'a Gpu, request: &Request<'_>, cutoff: f32, layers: u32, lane: usize) -> Result<Self, Error> {
        let [highest_failing, lowest_passing] = alphas_around(cutoff, request.texel.number, request.texel.bits[3]);
        let levels = request.level_count + 1;
        let test =
            AlphaTest { source_size: request.size(0), lowest_passing, highest_failing, levels, ..Default::default() };
        let tallies = gpu.scratch_in_lane("alpha histograms", lane, Self::layer_bytes(request) * u64::from(layers))?;
        Ok(Self { gpu, test, tallies, layers })
    }

    /// The dispatches that keep coverage, given those of the plain chain.
    pub fn around(&self, passes: &[Step]) -> Vec<Step> {
        let bindings = |phase| [self.gpu.constant(&AlphaTest { phase, ..self.test }).into(), (&self.tallies).into()];
        let chain = |phase| {
            passes.iter().map(move |pass| {
                let mut all = pass.bindings.clone();
                all[BINDINGS].clone_from_slice(&bindings(phase));
                Step { shader: pass.shader.clone(), bindings: all, grid: pass.grid }
            })
        };
        let divide = |phase| Step {
            shader: Shader::new(&DIVIDE),
            bindings: std::iter::repeat_n(Binding::Unused, BINDINGS.start).chain(bindings(phase)).collect(),
            grid: [self.test.levels, self.layers, 1],
        };
        let mut steps = vec![divide(CLEAR)];
        for phase in [COUNT_ALPHAS, COUNT_TIES] {
            steps.extend(chain(phase));
            steps.push(divide(phase));
        }
        steps.extend(chain(STORE));
        steps
    }
}

/// The neighbouring values of a channel that lie below `cutoff`, and at or above it.
fn alphas_around(cutoff: f32, number: Number, bits: u32) -> [f32; 2] {
    if number != Number::Float {
        let top = ((1 << (bits - u32::from(number == Number::Snorm))) - 1) as f32;
        // The product may round past a whole number, so the test itself has the last word.
        let guess = (cutoff * top).round();
        let code = if guess / top >= cutoff { guess } else { guess + 1.0 };
        return [(code - 1.0) / top, code / top];
    }
    let spare_bits = if bits == 16 { 13 } else { 0 };
    let passing = cutoff.to_bits().next_multiple_of(1 << spare_bits);
    [passing - (1 << spare_bits), passing].map(f32::from_bits)
}
