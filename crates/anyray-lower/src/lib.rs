//! Rewrites a WGSL shader that uses `enable wgpu_ray_query` as plain WGSL that calls a traversal library.
//!
//! Most programs use this through the `anyray` crate, which supplies the library. It needs no GPU.
//! [`pipeline`] turns the stages of a ray tracing pipeline into a compute shader with ray queries.
//!
//! The pass learns what a shader does from naga's IR, and then substitutes single tokens of the shader's own text. So
//! names, comments, overrides, struct layouts and line numbers all survive, and the library follows the last line.
//!
//! | In the shader | After lowering |
//! | --- | --- |
//! | `var scene: acceleration_structure` | a uniform `AnyrayStructure` at the same binding |
//! | `var query: ray_query` | an `AnyrayQuery`, and a private `AnyrayStack` that it shares when it can |
//! | `rayQueryInitialize(&query, scene, ray)` | `anyray_query_initialize(facts, &query, scene, ray)` |
//! | `rayQueryProceed(&query)` | `anyray_query_proceed(facts, &stack, &query)` |
//! | any other query function | the library's function for it, with the same arguments |
//!
//! # What the library declares
//! - The types `AnyrayStructure` (16 bytes), `AnyrayQuery` (whose zero value is an uninitialised query), `AnyrayStack`,
//!   `AnyrayRayDesc`, `AnyrayRayIntersection`, and `AnyrayQueryFacts { possible_flags: u32, certain_flags: u32,
//!   ignores_candidates: bool }`.
//! - `anyray_query_X` for each X of `initialize`, `proceed`, `confirm`, `generate`, `terminate`, `committed`,
//!   `candidate`, `committed_vertices` and `candidate_vertices`.
//! - `anyray_idle_X`, which uses no binding, for each X but the first. It serves a query that nothing initialises,
//!   and takes no stack.
//! - Its bindings, in the group that it is asked for, and `anyray_use_bindings()`, which mentions them all.

mod error;
mod flags;
mod link;
mod module;
pub mod pipeline;
mod queries;
mod report;
mod rewrite;
mod source;
mod stacks;

pub use error::{Error, ErrorKind};
pub use report::{Binding, EntryPoint};

use std::borrow::Cow;

use source::Source;

/// The longest `binding_array` of structures, and the length of one that states none.
pub const MAX_ARRAY_LENGTH: u32 = 1024;

/// A shader without ray queries, and what lowering cost it.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The whole shader, which needs no other text.
    pub wgsl: String,
    /// What was added to each entry point, in the shader's order.
    pub entry_points: Vec<EntryPoint>,
}

/// Lowers the ray queries of `wgsl`. `library` gives the library's text with its bindings in the given group.
///
/// Each bind group that holds a structure gains the library's bindings. An entry point uses them only in the groups
/// whose structures it reaches.
pub fn lower(wgsl: &str, library: impl Fn(u32) -> String) -> Result<Lowered, Error> {
    let source = Source::new(wgsl);
    let (module, info) = module::load(&source)?;
    module::refuse_stages(&source, &module)?;
    let usage = queries::Usage::of(&module, &info);
    let (wgsl, added_from) = rewrite::rewrite(&source, &module, &usage, &library)?;
    let (lowered, lowered_info) = module::load(&Source::new(&wgsl)).map_err(|error| error.after_lowering(&source))?;
    let entry_points = report::entry_points(&module, &usage, &lowered, &lowered_info, added_from);
    Ok(Lowered { wgsl, entry_points })
}

/// Whether a shader has an `enable` directive for this extension.
pub fn enables(wgsl: &str, extension: &str) -> bool {
    Source::new(wgsl).enables(extension).next().is_some()
}

/// A shader without what browsers accept and naga does not: a byte-order mark, and `enable subgroups;`.
pub fn for_naga(wgsl: &str) -> Cow<'_, str> {
    module::without_enable_subgroups(&Source::new(wgsl))
}
