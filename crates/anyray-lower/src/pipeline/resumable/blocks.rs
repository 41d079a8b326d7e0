//! Cuts a stage's statements into basic blocks, inlining the helpers that trace.

use std::collections::HashMap;

use naga::{
    Block, Expression, Function, Handle, RayPipelineFunction, Span, Statement, SwitchCase, SwitchValue, TypeInner,
    common::wgsl::TypeContext, proc::TypeResolution, valid::FunctionInfo,
};

use super::graph::{Graph, Item, Operand, Step, Trace, Variable};
use crate::{Error, ErrorKind, pipeline::stages::Stages};

/// Inlining can double a stage's size with each level of calls, so both are limited.
const MAX_VARIABLES: usize = 1 << 16;
const MAX_INLINE_DEPTH: usize = 32;

pub struct Cutter<'a> {
    pub stages: &'a Stages<'a>,
    graph: Graph,
    current: usize,
}

/// One inlined call.
pub struct Scope<'a> {
    pub function: &'a Function,
    pub info: &'a FunctionInfo,
    pub arguments: Vec<Operand>,
    pub locals: Vec<Operand>,
    /// The expressions that have been evaluated.
    pub values: HashMap<Handle<Expression>, Operand>,
    result: Option<Operand>,
    depth: usize,
}

/// The blocks that `break`, `continue` and `return` lead to.
#[derive(Clone, Copy)]
struct Jumps {
    breaks: usize,
    continues: usize,
    returns: usize,
}

pub fn cut<'a>(stages: &'a Stages<'a>, stage: usize) -> Result<Graph, Error> {
    let mut cutter = Cutter { stages, graph: Graph::default(), current: 0 };
    cutter.start_unreached_block();
    cutter.perform(Operand::fixed(stages.resets(stage)), "");
    let function = &stages.module.entry_points[stage].function;
    let mut arguments = Vec::new();
    for (argument, value) in function.arguments.iter().zip(stages.arguments(stage)) {
        arguments.push(cutter.evaluate(Operand::fixed(value), &TypeResolution::Handle(argument.ty), Span::UNDEFINED));
    }
    cutter.inline(function, stages.info.get_entry_point(stage), arguments, None, 0)?;
    Ok(cutter.graph)
}

impl<'a> Cutter<'a> {
    pub fn unsupported(&self, span: Span, what: &'static str) -> Error {
        Error::in_span(self.stages.source, span, ErrorKind::Unsupported(what))
    }

    pub fn type_name(&self, ty: &TypeResolution) -> String {
        self.stages.module.to_ctx().type_resolution_to_string(ty)
    }

    fn variable(&mut self, ty: &TypeResolution, span: Span) -> Operand {
        let index = self.graph.variables.len();
        // naga's names for the results of built-in functions start so, and no WGSL name may.
        self.graph.variables.push(Variable { ty: Some(self.type_name(ty)).filter(|ty| !ty.starts_with("__")), span });
        Operand { text: format!("v{index}"), reads: vec![index], whole: Some(index) }
    }

    /// Adds a statement.
    pub fn perform(&mut self, action: Operand, end: &str) {
        self.graph.blocks[self.current].steps.push(Step {
            text: action.text + end,
            reads: action.reads,
            replaces: None,
        });
    }

    /// Adds a statement that gives the whole of `variable` a new value.
    pub fn replace(&mut self, variable: &Operand, mut action: Operand) {
        action.reads.retain(|&read| Some(read) != variable.whole);
        let step = Step { text: action.text + ";", reads: action.reads, replaces: variable.whole };
        self.graph.blocks[self.current].steps.push(step);
    }

    pub fn assign(&mut self, place: &Operand, value: &Operand) {
        let is_let = place.whole.is_some_and(|index| self.graph.variables[index].ty.is_none());
        let text = format!("{}{} = {};", if is_let { "let " } else { "" }, place.text, value.text);
        let reads = if place.whole.is_some() { value.reads.clone() } else { [&*place.reads, &value.reads].concat() };
        self.graph.blocks[self.current].steps.push(Step { text, reads, replaces: place.whole });
    }

    /// Evaluates `value` now, and gives the variable that holds it.
    pub fn evaluate(&mut self, value: Operand, ty: &TypeResolution, span: Span) -> Operand {
        let variable = self.variable(ty, span);
        self.assign(&variable, &value);
        variable
    }

    fn new_block(&mut self) -> usize {
        self.graph.blocks.push(Default::default());
        self.graph.blocks.len() - 1
    }

    fn start(&mut self, block: usize) {
        self.graph.order.push(Item::Block(block));
        self.current = block;
    }

    fn start_unreached_block(&mut self) {
        let block = self.new_block();
        self.start(block);
    }

    /// Ends the current block with a statement that sets `at` to one of `successors`.
    fn end(&mut self, statement: Operand, successors: &[usize]) {
        self.perform(statement, "");
        self.graph.blocks[self.current].successors.extend(successors);
    }

    fn jump(&mut self, to: usize) {
        self.end(Operand::fixed(format!("at = {to}u;")), &[to]);
    }

    fn branch(&mut self, condition: &Operand, accept: usize, reject: usize) {
        self.end(condition.wrapped(&format!("at = select({reject}u, {accept}u, "), ");"), &[accept, reject]);
    }

    fn inline(
        &mut self,
        function: &'a Function,
        info: &'a FunctionInfo,
        arguments: Vec<Operand>,
        result: Option<Operand>,
        depth: usize,
    ) -> Result<(), Error> {
        let mut scope = Scope { function, info, arguments, locals: Vec::new(), values: HashMap::new(), result, depth };
        for (handle, local) in function.local_variables.iter() {
            let (ty, span) = (TypeResolution::Handle(local.ty), function.local_variables.get_span(handle));
            // A query cannot be assigned, so it must be initialised on every way to its other uses.
            if matches!(self.stages.module.types[local.ty].inner, TypeInner::RayQuery { .. }) {
                scope.locals.push(self.variable(&ty, span));
                continue;
            }
            let value = match local.init {
                Some(init) => self.operand(&scope, init)?,
                None => Operand::call(&self.type_name(&ty), &[]),
            };
            if value.text.starts_with("__") {
                return Err(
                    self.unsupported(span, "in a stage that traces, a `var` of a built-in function's result type")
                );
            }
            scope.locals.push(self.evaluate(value, &ty, span));
        }
        let end = self.new_block();
        self.cut_into(&mut scope, &function.body, Jumps { breaks: end, continues: end, returns: end }, end)?;
        self.start(end);
        Ok(())
    }

    /// Cuts `block`, and leads its end to `next`.
    fn cut_into(&mut self, scope: &mut Scope<'a>, block: &'a Block, jumps: Jumps, next: usize) -> Result<(), Error> {
        if self.cut_block(scope, block, jumps)? {
            self.jump(next);
        }
        Ok(())
    }

    /// Returns whether the block's end can be reached.
    fn cut_block(&mut self, scope: &mut Scope<'a>, block: &'a Block, jumps: Jumps) -> Result<bool, Error> {
        for (statement, &span) in block.span_iter() {
            let leaves_for = match *statement {
                Statement::Break => jumps.breaks,
                Statement::Continue => jumps.continues,
                Statement::Return { value } => {
                    if let (Some(value), Some(result)) = (value, &scope.result) {
                        self.assign(result, &self.operand(scope, value)?);
                    }
                    jumps.returns
                }
                Statement::Block(ref inner) if self.cut_block(scope, inner, jumps)? => continue,
                Statement::Block(_) => return Ok(false),
                _ => {
                    self.cut_statement(scope, statement, span, jumps)?;
                    continue;
                }
            };
            self.jump(leaves_for);
            return Ok(false);
        }
        Ok(true)
    }

    fn cut_statement(
        &mut self,
        scope: &mut Scope<'a>,
        statement: &'a Statement,
        span: Span,
        jumps: Jumps,
    ) -> Result<(), Error> {
        match *statement {
            Statement::If { condition, ref accept, ref reject } => {
                let after = self.new_block();
                let arms = [accept, reject].map(|arm| (arm, if arm.is_empty() { after } else { self.new_block() }));
                self.branch(&self.operand(scope, condition)?, arms[0].1, arms[1].1);
                for (arm, block) in arms.into_iter().filter(|&(_, block)| block != after) {
                    self.start(block);
                    self.cut_into(scope, arm, jumps, after)?;
                }
                self.start(after);
            }
            Statement::Switch { selector, ref cases } => self.cut_switch(scope, selector, cases, jumps)?,
            Statement::Loop { ref body, ref continuing, break_if } => {
                let [header, continues, breaks] = [(); 3].map(|()| self.new_block());
                self.jump(header);
                self.graph.order.push(Item::LoopStart);
                self.start(header);
                self.cut_into(scope, body, Jumps { breaks, continues, ..jumps }, continues)?;
                self.start(continues);
                self.cut_block(scope, continuing, jumps)?;
                match break_if {
                    Some(condition) => self.branch(&self.operand(scope, condition)?, breaks, header),
                    None => self.jump(header),
                }
                self.graph.order.push(Item::LoopEnd { header });
                self.start(breaks);
            }
            Statement::Call { function, ref arguments, result } if self.stages.traces[function.index()] => {
                if scope.depth == MAX_INLINE_DEPTH
                    || self.graph.variables.len() + self.graph.blocks.len() > MAX_VARIABLES
                {
                    return Err(self.unsupported(span, "a stage with this many calls of functions that trace"));
                }
                let arguments =
                    arguments.iter().map(|&argument| self.operand(scope, argument)).collect::<Result<_, _>>()?;
                let variable = result.map(|result| self.variable(&scope.info[result].ty, span));
                scope.values.extend(result.zip(variable.clone()));
                let (callee, info) = (&self.stages.module.functions[function], &self.stages.info[function]);
                self.inline(callee, info, arguments, variable, scope.depth + 1)?;
            }
            Statement::RayPipelineFunction(RayPipelineFunction::TraceRay {
                acceleration_structure,
                descriptor,
                payload,
            }) => {
                let Expression::GlobalVariable(payload) = scope.function.expressions[payload] else {
                    unreachable!("naga requires a payload to be a global")
                };
                let ray = self.evaluate(self.operand(scope, descriptor)?, &scope.info[descriptor].ty, span).text;
                let structure = self.operand(scope, acceleration_structure)?.text;
                let [resume, after] = [(); 2].map(|()| self.new_block());
                let block = &mut self.graph.blocks[self.current];
                block.trace = Some(Trace { structure, ray, payload, resume, after });
                block.successors.push(after);
                self.start(after);
            }
            _ => self.write_statement(scope, statement, span)?,
        }
        Ok(())
    }

    fn cut_switch(
        &mut self,
        scope: &mut Scope<'a>,
        selector: Handle<Expression>,
        cases: &'a [SwitchCase],
        jumps: Jumps,
    ) -> Result<(), Error> {
        let blocks: Vec<_> = cases.iter().map(|_| self.new_block()).collect();
        let after = self.new_block();
        let arm = |(case, block): (&SwitchCase, &usize)| match case.value {
            SwitchValue::I32(value) => format!(" case {value}: {{ at = {block}u; }}"),
            SwitchValue::U32(value) => format!(" case {value}u: {{ at = {block}u; }}"),
            SwitchValue::Default => format!(" default: {{ at = {block}u; }}"),
        };
        let arms: String = cases.iter().zip(&blocks).map(arm).collect();
        self.end(self.operand(scope, selector)?.wrapped("switch ", &format!(" {{{arms} }}")), &blocks);
        for (index, case) in cases.iter().enumerate() {
            self.start(blocks[index]);
            let next = blocks.get(index + 1).filter(|_| case.fall_through).copied().unwrap_or(after);
            self.cut_into(scope, &case.body, Jumps { breaks: after, ..jumps }, next)?;
        }
        self.start(after);
        Ok(())
    }
}
