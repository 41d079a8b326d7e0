//! Writes out the parts of the library that a shader uses.
//!
//! WGSL functions name their buffers as globals, so a declaration that reaches a binding exists once for each bind
//! group that needs it. Every group but the first adds a suffix to such names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::source::{Item, Source};

/// The library with its bindings in one group.
struct Instance<'a> {
    source: Source<'a>,
    suffix: String,
    /// The declarations that reach a binding.
    bound: HashSet<&'a str>,
    wanted: BTreeSet<&'a str>,
}

pub struct Linker<'a> {
    instances: BTreeMap<u32, Instance<'a>>,
}

impl<'a> Linker<'a> {
    /// `texts` has the library for at least one group, in rising order.
    pub fn new(texts: &'a [(u32, String)]) -> Self {
        let instances = texts.iter().enumerate().map(|(index, (group, text))| {
            let source = Source::new(text);
            let suffix = if index == 0 { String::new() } else { format!("_group_{group}") };
            (*group, Instance { bound: bound_names(&source), source, suffix, wanted: BTreeSet::new() })
        });
        Self { instances: instances.collect() }
    }

    /// The library's text in any one group.
    pub fn library(&self) -> &Source<'a> {
        &self.instances.values().next().expect("there is at least one group").source
    }

    /// Links a declaration of the library for a group, and gives the name that it has there.
    pub fn link(&mut self, group: u32, name: &str) -> String {
        let instance = self.instances.get_mut(&group).expect("the library was written for each group in use");
        instance.wanted.extend(instance.source.declaration(name).and_then(|item| item.name));
        instance.name(name)
    }

    /// Appends the linked declarations and all that they use, in the library's order.
    pub fn write(self, out: &mut String) {
        let mut written = HashSet::new();
        for instance in self.instances.values() {
            let source = &instance.source;
            let used = closure(instance.wanted.iter().copied(), |name| {
                source.declaration(name).into_iter().flat_map(|item| uses(source, item)).collect()
            });
            for item in &source.items {
                if item.name.is_some_and(|name| used.contains(name) && written.insert(instance.name(name))) {
                    let bound = source.identifiers(item).filter(|(_, name)| instance.bound.contains(name));
                    source.write(item, &bound.map(|(token, name)| (token, instance.name(name))).collect(), out);
                    out.push('\n');
                }
            }
        }
    }
}

impl Instance<'_> {
    fn name(&self, name: &str) -> String {
        if self.bound.contains(name) { format!("{name}{}", self.suffix) } else { name.to_owned() }
    }
}

/// The module-scope declarations that an item mentions. The library never shadows one.
fn uses<'a>(source: &Source<'a>, item: &Item) -> impl Iterator<Item = &'a str> {
    source.identifiers(item).map(|(_, name)| name).filter(|name| source.declaration(name).is_some())
}

fn bound_names<'a>(source: &Source<'a>) -> HashSet<&'a str> {
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for item in &source.items {
        uses(source, item).for_each(|name| users.entry(name).or_default().extend(item.name));
    }
    let bindings = source.items.iter().filter(|item| source.has_attribute(item, "group"));
    closure(bindings.filter_map(|item| item.name), |name| users.get(name).cloned().unwrap_or_default())
}

/// Every name that `next` leads to from `roots`.
fn closure<'a>(roots: impl Iterator<Item = &'a str>, next: impl Fn(&str) -> Vec<&'a str>) -> HashSet<&'a str> {
    let (mut reached, mut pending) = (HashSet::new(), roots.collect::<Vec<_>>());
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(next(name));
        }
    }
    reached
}
