//! Writes naga's expressions as WGSL.

use naga::{
    Expression, Handle, ImageClass, ImageQuery, Literal, RelationalFunction, SampleLevel, Span, TypeInner,
    UnaryOperator, back::binary_operation_str, common::wgsl::TryToWgsl,
};

use super::{
    blocks::{Cutter, Scope},
    graph::Operand,
};
use crate::Error;

impl<'a> Cutter<'a> {
    pub fn type_of<'s>(&'s self, scope: &'s Scope, expression: Handle<Expression>) -> &'s TypeInner {
        scope.info[expression].ty.inner_with(&self.stages.module.types)
    }

    /// The type that a pointer refers to, or else the expression's own.
    pub fn referent<'s>(&'s self, scope: &'s Scope, expression: Handle<Expression>) -> &'s TypeInner {
        match *self.type_of(scope, expression) {
            TypeInner::Pointer { base, .. } => &self.stages.module.types[base].inner,
            ref value => value,
        }
    }

    /// Evaluates an expression at this point. Pointers and handles cannot be stored, and some arguments must stay
    /// constant expressions, so those are written out wherever they are used.
    pub fn emit(&mut self, scope: &mut Scope, expression: Handle<Expression>) -> Result<(), Error> {
        let (mut operand, ty) = (self.operand(scope, expression)?, self.type_of(scope, expression));
        let is_constructor =
            matches!(scope.function.expressions[expression], Expression::Compose { .. } | Expression::Splat { .. });
        if !(ty.pointer_space().is_some() || ty.is_handle() || (is_constructor && operand.reads.is_empty())) {
            operand =
                self.evaluate(operand, &scope.info[expression].ty, scope.function.expressions.get_span(expression));
        }
        scope.values.insert(expression, operand);
        Ok(())
    }

    /// A call with the arguments that are present, in which a pointer is an address.
    pub fn call(
        &self,
        scope: &Scope,
        function: &str,
        arguments: impl IntoIterator<Item = Option<Handle<Expression>>>,
    ) -> Result<Operand, Error> {
        let argument = |argument| {
            let is_pointer = self.type_of(scope, argument).pointer_space().is_some();
            Ok(self.operand(scope, argument)?.wrapped(if is_pointer { "&" } else { "" }, ""))
        };
        Ok(Operand::call(function, &arguments.into_iter().flatten().map(argument).collect::<Result<Vec<_>, Error>>()?))
    }

    /// The built-in function that is called at a span. naga folds whole families of them into one kind of node.
    pub fn function_at(&self, span: Span) -> &'a str {
        self.stages.source.token_at(span).map_or("", |token| self.stages.source.token(token))
    }

    pub fn operand(&self, scope: &Scope, handle: Handle<Expression>) -> Result<Operand, Error> {
        if let Some(evaluated) = scope.values.get(&handle) {
            return Ok(evaluated.clone());
        }
        let (module, span) = (self.stages.module, scope.function.expressions.get_span(handle));
        let of = |operand| self.operand(scope, operand);
        let call = |function: &str, arguments: &[_]| self.call(scope, function, arguments.iter().copied().map(Some));
        let ty = || self.type_name(&scope.info[handle].ty);
        let named = |name: &Option<String>| Operand::fixed(name.clone().unwrap_or_default());
        Ok(match scope.function.expressions[handle] {
            Expression::Literal(value) => Operand::fixed(literal(value)),
            Expression::Constant(constant) => named(&module.constants[constant].name),
            Expression::Override(constant) => named(&module.overrides[constant].name),
            Expression::GlobalVariable(global) => named(&module.global_variables[global].name),
            Expression::FunctionArgument(index) => scope.arguments[index as usize].clone(),
            Expression::LocalVariable(local) => scope.locals[local.index()].clone(),
            Expression::ZeroValue(_) => call(&ty(), &[])?,
            Expression::Compose { ref components, .. } => call(&ty(), components)?,
            Expression::Splat { value: expr, .. } | Expression::As { expr, .. } => call(&ty(), &[expr])?,
            Expression::Bitcast { expr, .. } => call(&format!("bitcast<{} >", ty()), &[expr])?,
            Expression::Access { base, index } => {
                let parts = [of(base)?, of(index)?];
                Operand::from_parts(format!("{}[{}]", parts[0].text, parts[1].text), &parts)
            }
            Expression::AccessIndex { base, index } => match self.referent(scope, base) {
                TypeInner::Struct { members, .. } => {
                    of(base)?.wrapped("", &format!(".{}", named(&members[index as usize].name).text))
                }
                _ => of(base)?.wrapped("", &format!("[{index}]")),
            },
            Expression::Swizzle { size, vector, pattern } => {
                let letters =
                    pattern[..size as usize].iter().map(|&component| ['x', 'y', 'z', 'w'][component as usize]);
                of(vector)?.wrapped("", &format!(".{}", letters.collect::<String>()))
            }
            Expression::Load { pointer } => match self.referent(scope, pointer) {
                TypeInner::Atomic(_) => call("atomicLoad", &[pointer])?,
                _ => of(pointer)?,
            },
            Expression::Unary { op: UnaryOperator::Negate, expr } => call("-", &[expr])?,
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => call("!", &[expr])?,
            Expression::Unary { op: UnaryOperator::BitwiseNot, expr } => call("~", &[expr])?,
            Expression::Binary { op, left, right } => {
                let parts = [of(left)?, of(right)?];
                Operand::from_parts(
                    format!("({} {} {})", parts[0].text, binary_operation_str(op), parts[1].text),
                    &parts,
                )
            }
            Expression::Select { condition, accept, reject } => call("select", &[reject, accept, condition])?,
            Expression::Relational { fun: RelationalFunction::All, argument } => call("all", &[argument])?,
            Expression::Relational { fun: RelationalFunction::Any, argument } => call("any", &[argument])?,
            Expression::Math { fun, arg, arg1, arg2, arg3 } if let Some(function) = fun.try_to_wgsl() => {
                self.call(scope, function, [Some(arg), arg1, arg2, arg3])?
            }
            Expression::ArrayLength(array) => call("arrayLength", &[array])?,
            Expression::RayQueryGetIntersection { query, .. } | Expression::RayQueryVertexPositions { query, .. } => {
                call(self.function_at(span), &[query])?
            }
            Expression::ImageLoad { image, coordinate, array_index, sample, level } => {
                self.call(scope, "textureLoad", [Some(image), Some(coordinate), array_index, sample, level])?
            }
            Expression::ImageQuery { image, query } => {
                let level = if let ImageQuery::Size { level } = query { level } else { None };
                self.call(scope, self.function_at(span), [Some(image), level])?
            }
            Expression::ImageSample {
                image,
                sampler,
                gather,
                coordinate,
                array_index,
                offset,
                level,
                depth_ref,
                ..
            } => {
                let [x, y] = match level {
                    SampleLevel::Auto | SampleLevel::Zero => [None, None],
                    SampleLevel::Exact(level) | SampleLevel::Bias(level) => [Some(level), None],
                    SampleLevel::Gradient { x, y } => [Some(x), Some(y)],
                };
                let arguments = [Some(image), Some(sampler), Some(coordinate), array_index, depth_ref, x, y, offset];
                let mut call = self.call(scope, self.function_at(span), arguments)?;
                let is_depth =
                    matches!(self.type_of(scope, image), TypeInner::Image { class: ImageClass::Depth { .. }, .. });
                if let Some(component) = gather.filter(|_| !is_depth) {
                    call.text = call.text.replacen('(', &format!("({}, ", component as u8), 1);
                }
                call
            }
            _ => return Err(self.unsupported(span, "in a hit or miss stage that traces, this expression")),
        })
    }
}

fn literal(literal: Literal) -> String {
    match literal {
        Literal::Bool(value) => value.to_string(),
        Literal::U32(value) => format!("{value}u"),
        Literal::U64(value) => format!("{value}lu"),
        // The most negative value of a signed type has no literal.
        Literal::I32(value) => format!("i32({value})"),
        Literal::I64(value) | Literal::AbstractInt(value) => format!("i64({} - 1)", i128::from(value) + 1),
        Literal::U16(value) => format!("u16({value})"),
        Literal::I16(value) => format!("i16({value})"),
        Literal::F16(value) => format!("({:?}h)", value.to_f32()),
        Literal::F32(value) => format!("({:?}f)", f64::from(value)),
        Literal::F64(value) | Literal::AbstractFloat(value) => format!("({value:?}lf)"),
    }
}
