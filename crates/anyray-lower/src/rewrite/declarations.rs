//! Lowers directives, types, constants and bindings.

use std::collections::HashSet;

use naga::{
    ArraySize, GlobalVariable, Handle, Module, ResourceBinding, Type, TypeInner, keywords::wgsl::BUILTIN_IDENTIFIERS,
};

use super::Rewriter;
use crate::{
    Binding, Error, ErrorKind, MAX_ARRAY_LENGTH,
    module::{holds_structures, structure_array_size},
    source::{Item, Source},
};

const RAY_EXTENSIONS: [&str; 4] = [
    "wgpu_ray_query",
    "wgpu_ray_query_vertex_return",
    "wgpu_ray_tracing_pipeline",
    "wgpu_ray_tracing_invocation_reorder",
];

/// naga's predeclared types, and the library's for them.
const TYPES: [(&str, &str); 4] = [
    ("acceleration_structure", "AnyrayStructure"),
    ("ray_query", "AnyrayQuery"),
    ("RayDesc", "AnyrayRayDesc"),
    ("RayIntersection", "AnyrayRayIntersection"),
];

/// naga's predeclared constants.
const CONSTANTS: [(&str, u32); 15] = [
    ("RAY_FLAG_NONE", 0),
    ("RAY_FLAG_FORCE_OPAQUE", 0x1),
    ("RAY_FLAG_FORCE_NO_OPAQUE", 0x2),
    ("RAY_FLAG_TERMINATE_ON_FIRST_HIT", 0x4),
    ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8),
    ("RAY_FLAG_CULL_BACK_FACING", 0x10),
    ("RAY_FLAG_CULL_FRONT_FACING", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40),
    ("RAY_FLAG_CULL_NO_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAY_FLAG_SKIP_AABBS", 0x200),
    ("RAY_QUERY_INTERSECTION_NONE", 0),
    ("RAY_QUERY_INTERSECTION_TRIANGLE", 1),
    ("RAY_QUERY_INTERSECTION_GENERATED", 2),
    ("RAY_QUERY_INTERSECTION_AABB", 3),
];

/// The start of the names that the pass itself declares.
pub const OWN_PREFIX: &str = "anyray_lowered_";

/// The variables that hold acceleration structures.
pub fn structures(module: &Module) -> impl Iterator<Item = (&GlobalVariable, ResourceBinding)> {
    let globals = module.global_variables.iter().filter(|(_, global)| holds_structures(module, global.ty));
    globals.filter_map(|(_, global)| Some((global, global.binding?)))
}

/// Whether WGSL predeclares a name. naga's list lacks the short forms of vectors and matrices, such as `vec3f`.
fn is_predeclared(name: &str) -> bool {
    let long_form = name.strip_suffix(['f', 'h', 'i', 'u']).filter(|rest| rest.ends_with(['2', '3', '4']));
    BUILTIN_IDENTIFIERS.contains(&long_form.unwrap_or(name))
}

/// The names that an item takes from outside itself.
fn unbound_names<'a>(source: &Source<'a>, item: &Item) -> impl Iterator<Item = &'a str> {
    let binds = |token: usize| {
        source.token(token + 1) == ":" || matches!(source.token(token.wrapping_sub(1)), "let" | "var" | "const")
    };
    let locals: HashSet<_> =
        source.identifiers(item).filter(|&(token, _)| binds(token)).map(|(_, name)| name).collect();
    let is_unbound = move |&(token, name): &(usize, &str)| !locals.contains(name) || source.token(token + 1) == "(";
    source.identifiers(item).filter(is_unbound).map(|(_, name)| name)
}

impl Rewriter<'_> {
    /// A module-scope `fn min` would capture the library's calls of the built-in one, so it is renamed. Names that the
    /// host can see cannot be.
    pub(super) fn free_library_names(&mut self) -> Result<(), Error> {
        let (source, library) = (self.source, self.linker.library());
        let mentioned = library.items.iter().flat_map(|item| unbound_names(library, item));
        let mentioned: HashSet<_> = mentioned.chain(["uniform", "private", "array"]).collect();
        let is_visible_to_host = |name| {
            self.module.entry_points.iter().any(|entry| entry.name == name)
                || self.module.overrides.iter().any(|(_, constant)| constant.name.as_deref() == Some(name))
        };
        for (token, name) in source.items.iter().flat_map(|item| source.identifiers(item)) {
            let shadows = source.declaration(name).is_some() && mentioned.contains(name) && is_predeclared(name);
            let reserved = library.declaration(name).is_some() || name.starts_with(OWN_PREFIX);
            if reserved || (shadows && is_visible_to_host(name)) {
                let token = source.declaration(name).map_or(token, |item| item.keyword);
                return Err(Error::at(source, source.offset(token), ErrorKind::NameTaken(name.to_owned())));
            }
            if shadows {
                self.substitutes.insert(token, format!("{OWN_PREFIX}own_{name}"));
            }
        }
        Ok(())
    }

    pub(super) fn check_library_bindings(&self) -> Result<(), Error> {
        let groups: HashSet<_> = structures(self.module).map(|(_, binding)| binding.group).collect();
        let taken = self.linker.library().binding_numbers();
        for (handle, global) in self.module.global_variables.iter() {
            if let Some(place) = Binding::of(global)
                && groups.contains(&place.group)
                && taken.contains(&place.binding)
            {
                let span = self.module.global_variables.get_span(handle);
                return Err(Error::in_span(self.source, span, ErrorKind::BindingTaken(place)));
            }
        }
        Ok(())
    }

    /// Declares the ray types and constants that the shader mentions, so that WGSL's own scope rules apply to them.
    pub(super) fn lower_predeclared_names(&mut self) {
        let source = self.source;
        let identifiers = source.items.iter().flat_map(|item| source.identifiers(item));
        for (token, name) in identifiers.filter(|(_, name)| source.declaration(name).is_none()) {
            if let Some((_, value)) = CONSTANTS.iter().find(|(constant, _)| *constant == name) {
                self.additions.insert(format!("const {name} = {value}u;"));
            } else if let Some((_, lowered)) = TYPES.iter().find(|(ty, _)| *ty == name) {
                self.additions.insert(format!("alias {name} = {};", self.linker.link(self.first_group, lowered)));
                // Every software structure returns its vertices.
                if [source.token(token + 1), source.token(token + 2)] == ["<", "vertex_return"]
                    && let Some(end) = source.find(token..token + 5, ">")
                {
                    self.remove(token + 1..end + 1);
                }
            }
        }
    }

    /// Makes each structure a uniform buffer at the same binding.
    pub(super) fn lower_structures(&mut self) {
        for (global, _) in structures(self.module) {
            let Some(item) = global.name.as_ref().and_then(|name| self.source.declaration(name)) else { continue };
            self.substitutes.insert(item.keyword, "var<uniform>".to_owned());
            self.lower_array(item, global.ty);
        }
        // naga gives the type in an alias the alias's name.
        for (ty, named) in self.module.types.iter() {
            if let Some(item) = named.name.as_ref().and_then(|name| self.source.declaration(name)) {
                self.lower_array(item, ty);
            }
        }
    }

    /// Writes a plain array after `var NAME :` or `alias NAME =`, if `ty` is an array of structures.
    fn lower_array(&mut self, item: &Item, ty: Handle<Type>) {
        let Some(size) = structure_array_size(self.module, ty) else { return };
        let length = if let ArraySize::Constant(length) = size { length.get() } else { MAX_ARRAY_LENGTH };
        let element = self.linker.link(self.first_group, "AnyrayStructure");
        self.remove(item.keyword + 3..item.tokens.end - 1);
        self.substitutes.insert(item.keyword + 3, format!("array<{element}, {length}>"));
    }

    /// Drops the extensions that are no longer needed, and enables the library's where the first of them stood.
    pub(super) fn lower_directives(&mut self, uses_library: bool) {
        let (source, library) = (self.source, self.linker.library());
        let is_other_binding_array = |ty| {
            matches!(self.module.types[ty].inner, TypeInner::BindingArray { .. }) && !holds_structures(self.module, ty)
        };
        let needs_binding_arrays =
            self.module.global_variables.iter().any(|(_, global)| is_other_binding_array(global.ty));
        let is_needed =
            |name: &&str| !RAY_EXTENSIONS.contains(name) && (needs_binding_arrays || *name != "wgpu_binding_array");
        let is_missing = |name: &&str| uses_library && source.enables(name).next().is_none();
        let mut missing: Vec<_> =
            library.enable_directives().flat_map(|item| library.extensions(item)).filter(is_missing).collect();
        let mut rewritten = Vec::new();
        for item in source.enable_directives().filter(|item| !source.extensions(item).all(|name| is_needed(&name))) {
            let names: Vec<_> = source.extensions(item).filter(is_needed).chain(missing.drain(..)).collect();
            rewritten.push((item, (!names.is_empty()).then(|| format!("enable {};", names.join(", ")))));
        }
        for (item, directive) in rewritten {
            self.remove(item.tokens.clone());
            self.substitutes.extend(directive.map(|directive| (item.keyword, directive)));
        }
    }
}
