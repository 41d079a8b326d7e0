//! Joins the stages' shaders into one, line for line.
//!
//! Every module-scope name gains its shader's number, so none clashes or hides a built-in. Structs with the same
//! layout, variables at the same binding and incoming payloads are declared once, which lets the stages share them.

use std::{
    collections::{BTreeSet, HashMap},
    iter,
};

use naga::{AddressSpace, Handle, Module, ShaderStage, StructMember, Type, TypeInner};

use super::{PREFIX, Pipeline, Stage};
use crate::{Error, ErrorKind, module, source::Source};

/// A shader with one set of constants.
struct Part<'a> {
    stage: Stage<'a>,
    source: Source<'a>,
    module: Module,
}

pub struct Joined<'a> {
    pub wgsl: String,
    pub constants: Vec<(String, f64)>,
    parts: Vec<Part<'a>>,
}

fn renamed(part: usize, name: &str) -> String {
    format!("{PREFIX}{part}_{name}")
}

impl Stage<'_> {
    fn shares_a_part_with(&self, other: &Self) -> bool {
        self.wgsl == other.wgsl && self.constants == other.constants
    }
}

impl<'a> Joined<'a> {
    pub fn of(pipeline: &Pipeline<'a>) -> Result<Self, Error> {
        let hit_stages =
            pipeline.hit_groups.iter().flat_map(|group| iter::once(group.closest_hit).chain(group.any_hit));
        let mut parts: Vec<Part> = Vec::new();
        for stage in [pipeline.ray_generation, pipeline.miss].into_iter().chain(hit_stages) {
            if !parts.iter().any(|part| part.stage.shares_a_part_with(&stage)) {
                let source = Source::new(stage.wgsl);
                parts.push(Part { stage, module: module::load(&source)?.0, source });
            }
        }
        let mut wgsl = directives(&parts);
        let (mut constants, mut shared) = (Vec::new(), HashMap::new());
        for (index, part) in parts.iter().enumerate() {
            part.write(index, &mut shared, &mut wgsl)?;
            // The space keeps this apart from a last carriage return.
            wgsl.push_str(" \n");
            for &(key, value) in part.stage.constants {
                constants.push((renamed(index, part.override_name(key)?), value));
            }
        }
        Ok(Self { wgsl, constants, parts })
    }

    /// The joined shader's name for a stage, which must be of this kind.
    pub fn entry_point(&self, stage: &Stage, kind: ShaderStage) -> Result<String, Error> {
        let index = self.parts.iter().position(|part| part.stage.shares_a_part_with(stage));
        let index = index.expect("each stage's shader was joined");
        let part = &self.parts[index];
        let mut matching = part.module.entry_points.iter();
        let mut next =
            || matching.find(|entry| entry.stage == kind && stage.entry_point.is_none_or(|name| name == entry.name));
        let problem = match (next(), next(), stage.entry_point) {
            (Some(entry), None, _) => return Ok(renamed(index, &entry.name)),
            (Some(_), Some(_), _) => format!("the shader has several {kind:?} stages; name one"),
            (None, _, Some(name)) => format!("the shader has no {kind:?} stage named `{name}`"),
            (None, _, None) => format!("the shader has no {kind:?} stage"),
        };
        Err(Error::unplaced(ErrorKind::Mismatch(problem)))
    }

    /// Moves an error in the joined text to the line of the shader that it came from.
    pub fn trace_back(&self, error: Error) -> Error {
        let mut line = error.line;
        for (index, Part { source, .. }) in self.parts.iter().enumerate() {
            let lines = source.line_starts().count();
            if line <= lines {
                let unprefixed = |message: String| message.replace(&renamed(index, ""), "");
                let kind = match error.kind {
                    ErrorKind::Invalid(message) => ErrorKind::Invalid(unprefixed(message)),
                    ErrorKind::InvalidWhenLowered(message) => ErrorKind::InvalidWhenLowered(unprefixed(message)),
                    kind => kind,
                };
                return Error::in_line(source, line, kind);
            }
            line -= lines;
        }
        Error::unplaced(error.kind)
    }
}

/// All the parts' directives, on one line.
fn directives(parts: &[Part]) -> String {
    let mut directives = BTreeSet::new();
    for Part { source, .. } in parts {
        for item in source.items.iter().filter(|item| source.is_directive(item)) {
            if source.token(item.keyword) == "enable" {
                directives.extend(source.extensions(item).map(|name| format!("enable {name}; ")));
            } else {
                directives.insert(item.tokens.clone().flat_map(|token| [source.token(token), " "]).collect());
            }
        }
    }
    directives.into_iter().collect()
}

impl Part<'_> {
    /// `shared` has the name under which each thing that can be shared was first declared.
    fn write(&self, index: usize, shared: &mut HashMap<String, String>, out: &mut String) -> Result<(), Error> {
        let source = &self.source;
        let mut earlier = HashMap::new();
        for (name, identity) in self.shareable() {
            let first = shared.entry(identity).or_insert_with(|| renamed(index, name));
            if *first != renamed(index, name) {
                earlier.insert(name, first.clone());
            }
        }
        let mut substitutes = HashMap::new();
        for item in &source.items {
            if source.is_directive(item) || item.name.is_some_and(|name| earlier.contains_key(name)) {
                substitutes.extend(item.tokens.clone().map(|token| (token, String::new())));
                continue;
            }
            for (token, name) in source.identifiers(item) {
                if name.starts_with(PREFIX) {
                    return Err(Error::at(source, source.offset(token), ErrorKind::NameTaken(name.to_owned())));
                }
                if source.declaration(name).is_some() {
                    substitutes.insert(token, earlier.get(name).cloned().unwrap_or_else(|| renamed(index, name)));
                }
            }
            // Ids would clash, so the constants go by name.
            let id = source.attributes(item).filter(|attribute| source.token(attribute.start + 1) == "id");
            substitutes.extend(id.flatten().map(|token| (token, String::new())));
        }
        source.write_all(&substitutes, out);
        Ok(())
    }

    /// The names of the declarations that another shader may have too, each with a text that is then the same.
    fn shareable(&self) -> Vec<(&str, String)> {
        let types = self.module.types.iter().filter(|(_, ty)| matches!(ty.inner, TypeInner::Struct { .. }));
        let structs = types.filter_map(|(handle, ty)| Some((ty.name.as_deref()?, self.layout(handle))));
        let globals = self.module.global_variables.iter().map(|(_, global)| global);
        let variables =
            globals.filter(|global| global.binding.is_some() || global.space == AddressSpace::IncomingRayPayload);
        let variables = variables.filter_map(|global| {
            Some((
                global.name.as_deref()?,
                format!("{:?} {:?} {}", global.binding, global.space, self.layout(global.ty)),
            ))
        });
        structs.chain(variables).filter(|(name, _)| self.source.declaration(name).is_some()).collect()
    }

    /// Everything about a type but the names of structs, with no handles.
    fn layout(&self, ty: Handle<Type>) -> String {
        match &self.module.types[ty].inner {
            TypeInner::Struct { members, span } => {
                let members = members.iter().map(|StructMember { name, ty, binding, offset }| {
                    format!("{name:?} {binding:?} {offset} {},", self.layout(*ty))
                });
                format!("{span} {{{}}}", members.collect::<String>())
            }
            TypeInner::Array { base, size, stride } => format!("[{} {size:?} {stride}]", self.layout(*base)),
            TypeInner::BindingArray { base, size } => format!("[{} {size:?}]", self.layout(*base)),
            inner => format!("{inner:?}"),
        }
    }

    fn override_name(&self, key: &str) -> Result<&str, Error> {
        let named =
            self.module.overrides.iter().filter_map(|(_, constant)| Some((constant.id, constant.name.as_deref()?)));
        let mut matching = named.filter(|&(id, name)| id.map_or(name == key, |id| id.to_string() == key));
        let absent = || Error::unplaced(ErrorKind::Mismatch(format!("the shader has no override `{key}`")));
        matching.next().map(|(_, name)| name).ok_or_else(absent)
    }
}
