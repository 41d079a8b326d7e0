//! What lowering added to each entry point.

use std::{collections::BTreeSet, fmt};

use naga::{AddressSpace, GlobalVariable, Module, valid::ModuleInfo};

use crate::queries::Usage;

/// The place of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// Its `@group`.
    pub group: u32,
    /// Its `@binding`.
    pub binding: u32,
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@group({}) @binding({})", self.group, self.binding)
    }
}

impl Binding {
    pub(crate) fn of(global: &GlobalVariable) -> Option<Self> {
        global.binding.map(|place| Self { group: place.group, binding: place.binding })
    }
}

/// What lowering costs one entry point. One that reaches no query and no structure has nothing but its name here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryPoint {
    /// The function's name.
    pub name: String,
    /// The number of `ray_query` variables that it reaches.
    pub queries: usize,
    /// Its acceleration structures, which are now uniform buffers.
    pub structures: Vec<Binding>,
    /// The library's bindings that it now uses.
    pub added_bindings: Vec<Binding>,
    /// The `var<private>` memory that each invocation gained, for traversal stacks.
    pub private_bytes: u32,
}

/// Compares each entry point with its lowered form, in which the library's variables start at byte `added_from`.
pub fn entry_points(
    module: &Module,
    usage: &Usage,
    lowered: &Module,
    lowered_info: &ModuleInfo,
    added_from: usize,
) -> Vec<EntryPoint> {
    let is_added =
        |global| lowered.global_variables.get_span(global).to_range().is_some_and(|at| at.start >= added_from);
    let mut reports = Vec::new();
    for (entry, reach) in module.entry_points.iter().zip(&usage.functions[module.functions.len()..]) {
        let Some(index) = lowered.entry_points.iter().position(|other| other.name == entry.name) else { continue };
        let info = lowered_info.get_entry_point(index);
        let used = lowered.global_variables.iter().filter(|&(handle, _)| !info[handle].is_empty() && is_added(handle));
        let added: Vec<_> = used.map(|(_, global)| global).collect();
        let private = added.iter().filter(|global| global.space == AddressSpace::Private);
        reports.push(EntryPoint {
            name: entry.name.clone(),
            queries: reach.queries.len(),
            structures: sorted(reach.structures.iter().map(|&global| &module.global_variables[global])),
            added_bindings: sorted(added.iter().copied()),
            private_bytes: private.map(|global| lowered.types[global.ty].inner.size(lowered.to_ctx())).sum(),
        });
    }
    reports
}

fn sorted<'a>(globals: impl Iterator<Item = &'a GlobalVariable>) -> Vec<Binding> {
    globals.filter_map(Binding::of).collect::<BTreeSet<_>>().into_iter().collect()
}
