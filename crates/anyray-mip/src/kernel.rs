//! Composing the one reduction kernel for a format, a filter and a pass.

use std::{collections::HashMap, fmt::Write};

use anyray_gpu::{Module, Shader, wgsl_consts, wgsl_struct};

use crate::{
    Filter, coverage,
    format::{Number, Texel},
    schedule::MAX_LEVELS,
    tile::Tile,
};

wgsl_struct! {
    /// One level of a pass. Along z, the layers of a 2D texture are an axis that never shrinks.
    pub struct Level {
        pub size: [u32; 3],
        /// The index of its first texel in the carry buffer, or `NOT_CARRIED`.
        pub carry_start: u32,
        /// As in `Tiling`.
        pub stride: [u32; 3],
        /// Its first byte in the staging buffer.
        pub staging_start: u32,
        /// As in `Tiling`.
        pub span: [u32; 3],
        pub staging_row_bytes: u32,
        pub inverse_size: [f32; 3],
        /// How many levels after the chain's source it is.
        pub step: u32,
    }
}

wgsl_consts! {
    static CONSTANTS;
    pub const NOT_CARRIED: u32 = u32::MAX;
    /// A pass's source, then the levels that it makes.
    pub const LEVEL_SLOTS: u32 = MAX_LEVELS as u32 + 1;
    const AVERAGE: u32 = Filter::Average as u32;
    const ALPHA_WEIGHTED: u32 = Filter::AlphaWeighted as u32;
    const NORMALS: u32 = Filter::Normals as u32;
    const MIN: u32 = Filter::Min as u32;
    const MAX: u32 = Filter::Max as u32;
    const UNORM: u32 = Number::Unorm as u32;
    const SNORM: u32 = Number::Snorm as u32;
    const FLOAT: u32 = Number::Float as u32;
    const SHARED_EXPONENT: u32 = Number::SharedExponent as u32;
}

/// The binding of the first level that is written as a storage texture.
const FIRST_LEVEL_BINDING: usize = 6;

static FILTER: Module = Module::new("mip_filter", &[&CONSTANTS], include_str!("shaders/filter.wgsl"));
static ROUNDING: Module = Module::new("mip_rounding", &[&CONSTANTS], include_str!("shaders/rounding.wgsl"));
static STAGING: Module = Module::new("mip_staging", &[], include_str!("shaders/staging.wgsl"));
static TAPS: Module = Module::new("mip_taps", &[&FILTER], include_str!("shaders/taps.wgsl"));
static FIRST_LEVEL: Module = Module::new("mip_first_level", &[&TAPS], include_str!("shaders/first_level.wgsl"));
static LATER_LEVELS: Module = Module::new("mip_later_levels", &[&TAPS], include_str!("shaders/later_levels.wgsl"));
static REDUCE: Module = Module::new(
    "mip_reduce",
    &[Level::WGSL, &FIRST_LEVEL, &LATER_LEVELS, &ROUNDING],
    include_str!("shaders/reduce.wgsl"),
);

/// All that tells one compiled kernel from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub texel: Texel,
    pub filter: Filter,
    pub srgb: bool,
    pub coverage: bool,
    pub volume: bool,
    pub staged: bool,
    pub from_carry: bool,
    /// Whether any level that the pass reads has an odd size.
    pub odd: bool,
    /// Whether the first one has.
    pub odd_source: bool,
    pub levels: usize,
    pub tile: Tile,
}

/// The shaders of the variants that were asked for so far. Writing one out takes longer than the rest of a dispatch.
#[derive(Debug, Default)]
pub struct Shaders(HashMap<Variant, Shader>);

impl Shaders {
    pub fn get(&mut self, variant: Variant) -> Shader {
        self.0.entry(variant).or_insert_with(|| variant.shader()).clone()
    }
}

impl Variant {
    fn shader(self) -> Shader {
        let [x, y, z] = self.tile.size;
        let [r, g, b, a] = self.texel.bits;
        let shader = Shader::new(&REDUCE)
            .declare(format!("const TILE = vec3u({x}, {y}, {z});\nconst BITS = vec4u({r}, {g}, {b}, {a});"))
            .unrolled("STRIP", self.tile.strip)
            .constant("PATCH_ROWS", self.tile.patch_rows)
            .constant("ODD_SOURCE", self.odd_source)
            .constant("LEVELS", self.levels as u32)
            .unrolled("END_LEVEL", self.levels as u32 + 1)
            .constant("ODD", self.odd)
            .constant("VOLUME", self.volume)
            .constant("FROM_CARRY", self.from_carry)
            .constant("NUMBER", self.texel.number as u32)
            .constant("FILTER", self.filter as u32)
            .constant("DECODE_SRGB", self.srgb && !self.texel.format.has_srgb_suffix())
            .constant("ENCODE_SRGB", self.srgb)
            .declare(self.texture_access());
        let shader =
            if self.staged { shader.with(&STAGING).constant("BLUE_FIRST", self.texel.is_blue_first()) } else { shader };
        shader.with(if self.coverage { &coverage::KEEP } else { &coverage::IGNORE })
    }

    /// The textures, whose types WGSL cannot take from constants, and the functions that read and write them.
    fn texture_access(self) -> String {
        let (kind, at) = if self.volume { ("3d", "at") } else { ("2d_array", "at.xy, at.z") };
        let mut text = format!(
            "@group(0) @binding(1) var source: texture_{kind}<f32>;\n\
             fn read_source(at: vec3u) -> vec4f {{ return textureLoad(source, {at}, 0); }}\n"
        );
        if self.staged {
            return text;
        }
        let format = self.texel.wgsl_name();
        let mut stores = String::new();
        for (level, binding) in (1..=self.levels).zip(FIRST_LEVEL_BINDING..) {
            _ = writeln!(
                text,
                "@group(0) @binding({binding}) var level_{level}: texture_storage_{kind}<{format}, write>;"
            );
            _ = writeln!(stores, "    if level == {level} {{ textureStore(level_{level}, {at}, texel); }}");
        }
        text + &format!("fn write_texel(level: u32, at: vec3u, texel: vec4f) {{\n{stores}}}")
    }
}
