//! Writes the lowered shader: the user's text with some tokens substituted, and then what those tokens need.

mod calls;
mod declarations;

use std::collections::{BTreeSet, HashMap};

use naga::Module;

use crate::{Error, link::Linker, queries::Usage, source::Source};

/// The text that takes the place of each token that changes.
type Substitutes = HashMap<usize, String>;

struct Rewriter<'a> {
    source: &'a Source<'a>,
    module: &'a Module,
    usage: &'a Usage,
    linker: Linker<'a>,
    /// The group for whatever no entry point ties to one.
    first_group: u32,
    substitutes: Substitutes,
    /// Declarations to add after the user's last line.
    additions: BTreeSet<String>,
}

/// The lowered text, and the byte at which the user's part of it ends.
pub fn rewrite(
    source: &Source,
    module: &Module,
    usage: &Usage,
    library: &dyn Fn(u32) -> String,
) -> Result<(String, usize), Error> {
    let mut groups: BTreeSet<_> = declarations::structures(module).map(|(_, binding)| binding.group).collect();
    let first_group = groups.first().copied().unwrap_or(0);
    groups.insert(first_group);
    let texts: Vec<_> = groups.into_iter().map(|group| (group, library(group))).collect();
    let (substitutes, additions) = Default::default();
    let mut rewriter =
        Rewriter { source, module, usage, linker: Linker::new(&texts), first_group, substitutes, additions };

    let traces = !usage.sites.is_empty() || declarations::structures(module).next().is_some();
    if traces {
        rewriter.free_library_names()?;
        rewriter.check_library_bindings()?;
    }
    rewriter.lower_predeclared_names();
    rewriter.lower_structures();
    rewriter.lower_directives(traces);
    rewriter.lower_functions();
    Ok(rewriter.finish())
}

impl Rewriter<'_> {
    fn finish(self) -> (String, usize) {
        let Self { source, substitutes, additions, linker, .. } = self;
        let mut out = String::new();
        source.write_all(&substitutes, &mut out);
        let added_from = out.len();
        let mut added: String = additions.into_iter().map(|declaration| declaration + "\n").collect();
        linker.write(&mut added);
        if !added.is_empty() {
            out.push_str("\n\n// anyray added the rest, in place of wgpu's ray queries.\n");
            out.push_str(&added);
        }
        (out, added_from)
    }

    fn remove(&mut self, tokens: impl Iterator<Item = usize>) {
        self.substitutes.extend(tokens.map(|token| (token, String::new())));
    }
}
