//! Lowers the calls of query functions.
//!
//! An entry point traverses through the library's bindings in its *home*: the lowest group among its structures. A
//! helper that traverses for entry points with different homes is written once for each.

use std::collections::{BTreeSet, HashMap};

use super::{Rewriter, Substitutes, declarations::OWN_PREFIX};
use crate::{module::functions, queries::Site, source::Item};

/// wgpu's query functions, and the ends of the library's names for them.
const OPERATIONS: [(&str, &str); 9] = [
    ("rayQueryInitialize", "initialize"),
    ("rayQueryProceed", "proceed"),
    ("rayQueryConfirmIntersection", "confirm"),
    ("rayQueryGenerateIntersection", "generate"),
    ("rayQueryTerminate", "terminate"),
    ("rayQueryGetCommittedIntersection", "committed"),
    ("rayQueryGetCandidateIntersection", "candidate"),
    ("getCommittedHitVertexPositions", "committed_vertices"),
    ("getCandidateHitVertexPositions", "candidate_vertices"),
];

/// The ten ray flags. Other bits mean nothing.
const RAY_FLAGS: u32 = naga::RayFlag::all().bits();

/// What the functions' tokens mean.
struct Calls<'a> {
    sites: HashMap<usize, &'a Site>,
    /// The homes of each function that reaches a query. It keeps its name in the first.
    homes: HashMap<&'a str, BTreeSet<u32>>,
}

impl<'a> Rewriter<'a> {
    pub(super) fn lower_functions(&mut self) {
        let source = self.source;
        let sites = self.usage.sites.iter().filter_map(|site| Some((source.token_at(site.span)?, site))).collect();
        let calls = Calls { sites, homes: self.homes() };
        for item in source.items.iter().filter(|item| source.token(item.keyword) == "fn") {
            let mut homes = item.name.and_then(|name| calls.homes.get(name)).into_iter().flatten().copied();
            let first_home = homes.next().unwrap_or(self.first_group);
            for home in homes {
                let kept = item.tokens.clone().filter_map(|token| Some((token, self.substitutes.get(&token)?.clone())));
                let mut substitutes: Substitutes = kept.collect();
                substitutes.extend(self.lower_function(item, home, &calls));
                let mut copy = String::new();
                source.write(item, &substitutes, &mut copy);
                self.additions.insert(copy);
            }
            let substitutes = self.lower_function(item, first_home, &calls);
            self.substitutes.extend(substitutes);
        }
        self.use_bindings();
    }

    /// The groups of the structures that a function reaches.
    fn groups(&self, function: usize) -> BTreeSet<u32> {
        let structures = self.usage.functions[function].structures.iter();
        structures.filter_map(|&global| Some(self.module.global_variables[global].binding?.group)).collect()
    }

    fn homes(&self) -> HashMap<&'a str, BTreeSet<u32>> {
        let reaches = &self.usage.functions;
        let mut homes = vec![BTreeSet::new(); reaches.len()];
        for function in (0..reaches.len()).rev() {
            if function >= self.module.functions.len() {
                homes[function].extend(self.groups(function).first());
            }
            let inherited = homes[function].clone();
            reaches[function].callees.iter().for_each(|&callee| homes[callee].extend(&inherited));
        }
        let traversing =
            functions(self.module).zip(reaches).zip(homes).filter(|((_, reach), _)| !reach.queries.is_empty());
        traversing.filter_map(|((function, _), homes)| Some((function.name.as_deref()?, homes))).collect()
    }

    fn lower_function(&mut self, item: &Item, home: u32, calls: &Calls) -> Substitutes {
        let source = self.source;
        let mut substitutes = Substitutes::new();
        for (token, name) in source.identifiers(item).filter(|&(token, _)| source.token(token + 1) == "(") {
            if calls.homes.get(name).is_some_and(|homes| homes.contains(&home) && homes.first() != Some(&home)) {
                substitutes.insert(token, format!("{OWN_PREFIX}group_{home}_{name}"));
            } else if let Some(&(_, operation)) = OPERATIONS.iter().find(|(function, _)| *function == name)
                && source.declaration(name).is_none()
            {
                let (function, leading_arguments) = self.lower_call(operation, calls.sites.get(&token).copied(), home);
                substitutes.extend([(token, function), (token + 1, format!("({leading_arguments}"))]);
            }
        }
        substitutes
    }

    /// The function to call, and the arguments that go before the user's. A call with no site is one that naga
    /// dropped because it is never evaluated or its value is never used.
    fn lower_call(&mut self, operation: &str, site: Option<&Site>, home: u32) -> (String, String) {
        let query = site.map(|site| &self.usage.queries[site.query]);
        let flags = query.and_then(|query| query.flags);
        let state = if flags.is_some() || operation == "initialize" { "query" } else { "idle" };
        let function = self.linker.link(home, &format!("anyray_{state}_{operation}"));
        if !matches!(operation, "initialize" | "proceed") {
            return (self.converting(function, site), String::new());
        }
        let (possible, certain) = flags.map_or((0, 0), |flags| (flags.possible, flags.certain & flags.possible));
        let facts = format!("{OWN_PREFIX}facts_{}", site.map_or(self.usage.queries.len(), |site| site.query));
        self.additions.insert(format!(
            "const {facts} = {}({:#x}u, {:#x}u, {});",
            self.linker.link(home, "AnyrayQueryFacts"),
            possible & RAY_FLAGS,
            certain & RAY_FLAGS,
            query.is_some_and(|query| query.ignores_candidates),
        ));
        let mut leading_arguments = format!("{facts}, ");
        if let ("proceed", Some(stack)) = (operation, query.and_then(|query| query.stack)) {
            let stack = format!("{OWN_PREFIX}stack_{stack}");
            self.additions.insert(format!("var<private> {stack}: {};", self.linker.link(home, "AnyrayStack")));
            leading_arguments += &format!("&{stack}, ");
        }
        (self.converting(function, site), leading_arguments)
    }

    /// naga takes any float as a distance, and any struct with the members of `RayDesc` as a ray. Such a call goes
    /// through a function that converts its last argument.
    fn converting(&mut self, function: String, site: Option<&Site>) -> String {
        const QUERY: &str = "query: ptr<function, AnyrayQuery>";
        let Some(ty) = site.and_then(|site| site.argument_type.as_deref()) else { return function };
        let name = format!("{OWN_PREFIX}{ty}_{function}");
        let declaration = self.source.declaration(ty);
        let ty = declaration.and_then(|item| self.substitutes.get(&(item.keyword + 1))).map_or(ty, String::as_str);
        self.additions.insert(match ty {
            "f16" | "f64" => format!("fn {name}({QUERY}, t: {ty}) {{ {function}(query, f32(t)); }}"),
            _ if declaration.is_some() => format!(
                "fn {name}(facts: AnyrayQueryFacts, {QUERY}, structure: AnyrayStructure, r: {ty}) {{ \
                 {function}(facts, query, structure, AnyrayRayDesc(r.flags, r.cull_mask, r.tmin, r.tmax, r.origin, r.dir)); }}"
            ),
            _ => return function,
        });
        name
    }

    /// Each group with a structure has the library's bindings, since a layout is made without seeing the shader. So
    /// that a layout derived from the shader agrees, an entry point mentions them in each group whose structures it uses.
    fn use_bindings(&mut self) {
        for (index, entry) in self.module.entry_points.iter().enumerate() {
            let item = self.source.declaration(&entry.name);
            let Some(body) = item.and_then(|item| self.source.find(item.tokens.clone(), "{")) else { continue };
            let groups = self.groups(self.module.functions.len() + index).into_iter();
            let calls: String =
                groups.map(|group| format!(" {}();", self.linker.link(group, "anyray_use_bindings"))).collect();
            self.substitutes.insert(body, format!("{{{calls}"));
        }
    }
}
