//! Parsing and validating with naga, and walking the result.

use std::{borrow::Cow, error::Error as _, iter};

use naga::{
    ArraySize, Block, Expression, Function, Handle, Module,
    RayPipelineFunction::ReorderThread,
    ShaderStage, Span, Statement, Type, TypeInner,
    valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator},
};

use crate::{Error, ErrorKind, MAX_ARRAY_LENGTH, source::Source};

/// The validated IR of a shader that can be lowered.
pub fn load(source: &Source) -> Result<(Module, ModuleInfo), Error> {
    let module = naga::front::wgsl::parse_str(&without_enable_subgroups(source)).map_err(|error| {
        let (span, label) = error.labels().next().unwrap_or((Span::UNDEFINED, ""));
        let parts = [error.message(), label].into_iter().chain(error.notes()).filter(|part| !part.is_empty());
        let mut parts: Vec<_> = parts.collect();
        parts.dedup_by(|label, message| message.contains(*label));
        Error::in_span(source, span, ErrorKind::Invalid(parts.join(": ")))
    })?;
    refuse_unsupported(source, &module)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).map_err(|error| {
        let causes = iter::successors(error.as_inner().source(), |&cause| cause.source()).map(ToString::to_string);
        let message = iter::once(error.as_inner().to_string()).chain(causes).collect::<Vec<_>>().join(": ");
        // Spans run from the enclosing declaration inwards.
        let span = error.spans().last().map_or(Span::UNDEFINED, |&(span, _)| span);
        misplaced_query(source, &module).unwrap_or_else(|| Error::in_span(source, span, ErrorKind::Invalid(message)))
    })?;
    Ok((module, info))
}

/// Browsers require `enable subgroups;` and naga rejects it, so it is blanked. Every other byte stays in place.
pub fn without_enable_subgroups<'a>(source: &Source<'a>) -> Cow<'a, str> {
    let mut blanks = Vec::new();
    for item in source.enable_directives() {
        if source.extensions(item).all(|name| name == "subgroups") {
            blanks.extend(item.tokens.clone());
        } else {
            let names = item.tokens.clone().filter(|&token| source.token(token) == "subgroups");
            blanks.extend(names.flat_map(|token| token..token + 1 + usize::from(source.token(token + 1) == ",")));
        }
    }
    let mut text = Cow::Borrowed(source.text);
    for token in blanks {
        let (start, length) = (source.offset(token), source.token(token).len());
        text.to_mut().replace_range(start..start + length, &" ".repeat(length));
    }
    text
}

/// The usual mistakes with a query, in plainer words than naga's validator has.
fn misplaced_query(source: &Source, module: &Module) -> Option<Error> {
    const LOCAL: &str = "a ray query must be a local `var`: it cannot be a global or be passed, copied or stored";
    const VERTICES: &str = "only a `ray_query<vertex_return>` returns vertices";
    let is_query = |ty| matches!(module.types[ty].inner, TypeInner::RayQuery { .. });
    let mistake = |function: &Function, expression: &Expression| {
        let local_type = |query| match function.expressions[query] {
            Expression::LocalVariable(local) => Some(function.local_variables[local].ty),
            _ => None,
        };
        match *expression {
            Expression::Load { pointer } if local_type(pointer).is_some_and(is_query) => Some(LOCAL),
            Expression::GlobalVariable(global) if is_query(module.global_variables[global].ty) => Some(LOCAL),
            Expression::FunctionArgument(index) => match module.types[function.arguments[index as usize].ty].inner {
                TypeInner::Pointer { base, .. } if is_query(base) => Some(LOCAL),
                _ => None,
            },
            Expression::RayQueryVertexPositions { query, .. } => (module.types[local_type(query)?].inner
                == TypeInner::RayQuery { vertex_return: false })
            .then_some(VERTICES),
            _ => None,
        }
    };
    functions(module).find_map(|function| {
        function.expressions.iter().find_map(|(handle, expression)| {
            let kind = ErrorKind::Invalid(mistake(function, expression)?.to_owned());
            // A load has no span of its own.
            let span = match *expression {
                Expression::Load { pointer }
                    if let Expression::LocalVariable(local) = function.expressions[pointer] =>
                {
                    function.local_variables.get_span(local)
                }
                _ => function.expressions.get_span(handle),
            };
            Some(Error::in_span(source, span, kind))
        })
    })
}

fn refuse_unsupported(source: &Source, module: &Module) -> Result<(), Error> {
    let refuse = |span, what| Err(Error::in_span(source, span, ErrorKind::Unsupported(what)));
    for (handle, global) in module.global_variables.iter() {
        let what = match structure_array_size(module, global.ty) {
            Some(ArraySize::Pending(_)) => "an array of structures sized by an override",
            Some(ArraySize::Constant(length)) if length.get() > MAX_ARRAY_LENGTH => "an array of over 1,024 structures",
            _ => continue,
        };
        return refuse(module.global_variables.get_span(handle), what);
    }
    for function in functions(module) {
        for (statement, span) in statements(&function.body) {
            if matches!(statement, Statement::RayPipelineFunction(ReorderThread { .. }) | Statement::HitObject { .. }) {
                return refuse(span, "invocation reordering");
            }
        }
        for (handle, expression) in function.expressions.iter() {
            // naga's validator panics on this, so wgpu cannot run it either.
            if let Expression::Access { base, .. } = *expression
                && let Expression::GlobalVariable(global) = function.expressions[base]
                && structure_array_size(module, module.global_variables[global].ty).is_some()
            {
                return refuse(function.expressions.get_span(handle), "a run-time index into an array of structures");
            }
        }
    }
    Ok(())
}

/// Stages are lowered only as a whole pipeline.
pub fn refuse_stages(source: &Source, module: &Module) -> Result<(), Error> {
    use ShaderStage::{AnyHit, ClosestHit, Miss, RayGeneration};
    let stages =
        module.entry_points.iter().filter(|entry| matches!(entry.stage, RayGeneration | Miss | AnyHit | ClosestHit));
    let stages = stages.filter_map(|entry| source.declaration(&entry.name)).map(|item| source.bytes(item).into());
    let calls = functions(module).flat_map(|function| statements(&function.body));
    let traces = calls.filter(|(statement, _)| matches!(statement, Statement::RayPipelineFunction(_)));
    let what = "outside a ray tracing pipeline, a stage or traceRay";
    let first = stages.chain(traces.map(|(_, span)| span)).next();
    first.map_or(Ok(()), |span| Err(Error::in_span(source, span, ErrorKind::Unsupported(what))))
}

/// The size of a `binding_array` of acceleration structures.
pub fn structure_array_size(module: &Module, ty: Handle<Type>) -> Option<ArraySize> {
    match module.types[ty].inner {
        TypeInner::BindingArray { base, size } if holds_structures(module, base) => Some(size),
        _ => None,
    }
}

/// Whether a type is an acceleration structure or a `binding_array` of them.
pub fn holds_structures(module: &Module, ty: Handle<Type>) -> bool {
    matches!(module.types[ty].inner, TypeInner::AccelerationStructure { .. })
        || structure_array_size(module, ty).is_some()
}

/// Every function and then every entry point, which puts callees before callers. The pass numbers them in this order.
pub fn functions(module: &Module) -> impl DoubleEndedIterator<Item = &Function> {
    let helpers = module.functions.iter().map(|(_, function)| function);
    helpers.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// What validation found out about each of [`functions`].
pub fn infos<'a>(module: &'a Module, info: &'a ModuleInfo) -> impl Iterator<Item = &'a FunctionInfo> {
    let helpers = module.functions.iter().map(|(handle, _)| &info[handle]);
    helpers.chain((0..module.entry_points.len()).map(|index| info.get_entry_point(index)))
}

/// The statements of a block and of all the blocks inside it.
pub fn statements(block: &Block) -> Vec<(&Statement, Span)> {
    let (mut found, mut blocks) = (Vec::new(), vec![block]);
    while let Some(block) = blocks.pop() {
        for (statement, &span) in block.span_iter() {
            found.push((statement, span));
            match statement {
                Statement::Block(inner) => blocks.push(inner),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Switch { cases, .. } => blocks.extend(cases.iter().map(|case| &case.body)),
                Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                _ => {}
            }
        }
    }
    found
}
