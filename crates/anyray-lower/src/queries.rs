//! Finds a module's queries, what can be proved of each, and which functions reach which queries and structures.

use std::collections::{BTreeSet, HashMap};

use naga::{
    Block, Expression, Function, GlobalVariable, Handle, LocalVariable, Module, RayQueryFunction, Span, Statement,
    TypeInner, UnaryOperator, valid::ModuleInfo,
};

use crate::{
    flags::{self, Bits},
    module::{functions, holds_structures, infos, statements},
    stacks,
};

/// One `var` of type `ray_query`.
pub struct Query {
    /// Bounds on its ray flags, unless nothing initialises it.
    pub flags: Option<Bits>,
    /// Whether it only ever proceeds in a loop that does nothing else, so that no candidate can be seen or committed.
    pub ignores_candidates: bool,
    /// The stack that it uses, if it traverses.
    pub stack: Option<usize>,
}

/// A call of a query function.
pub struct Site {
    /// Starts at the function's name.
    pub span: Span,
    pub query: usize,
    /// The name of its argument's type, if that can differ from the type that the library takes.
    pub argument_type: Option<String>,
}

/// What one function does with rays. The sets include those of the functions that it calls.
#[derive(Default)]
pub struct Reach {
    /// The query that each of its own `ray_query` variables is.
    locals: HashMap<Handle<LocalVariable>, usize>,
    pub callees: BTreeSet<usize>,
    pub queries: BTreeSet<usize>,
    pub structures: BTreeSet<Handle<GlobalVariable>>,
}

impl Reach {
    /// The query that a query function's first argument points to. Validation has made sure that it is a variable.
    pub fn query(&self, function: &Function, pointer: Handle<Expression>) -> Option<usize> {
        match function.expressions[pointer] {
            Expression::LocalVariable(local) => self.locals.get(&local).copied(),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Usage {
    pub queries: Vec<Query>,
    pub sites: Vec<Site>,
    /// In the order of [`functions`].
    pub functions: Vec<Reach>,
}

impl Usage {
    pub fn of(module: &Module, info: &ModuleInfo) -> Self {
        let mut usage = Self::default();
        for ((function, info), bounds) in functions(module).zip(infos(module, info)).zip(flags::bounds(module)) {
            let type_name = |expression: Handle<Expression>| match *info[expression].ty.inner_with(&module.types) {
                TypeInner::Scalar(scalar) => Some(format!("f{}", scalar.width * 8)),
                _ => info[expression].ty.handle().and_then(|ty| module.types[ty].name.clone()),
            };
            let mut reach = usage.declare(module, function);
            usage.read_expressions(module, function, &mut reach);
            usage.read_statements(function, &bounds, type_name, &mut reach);
            usage.functions.push(reach);
        }
        stacks::assign(module, &mut usage);
        usage
    }

    fn declare(&mut self, module: &Module, function: &Function) -> Reach {
        let mut reach = Reach::default();
        for (handle, local) in function.local_variables.iter() {
            if matches!(module.types[local.ty].inner, TypeInner::RayQuery { .. }) {
                reach.locals.insert(handle, self.queries.len());
                reach.queries.insert(self.queries.len());
                self.queries.push(Query { flags: None, ignores_candidates: true, stack: None });
            }
        }
        reach
    }

    fn read_expressions(&mut self, module: &Module, function: &Function, reach: &mut Reach) {
        for (handle, expression) in function.expressions.iter() {
            match *expression {
                Expression::GlobalVariable(global) if holds_structures(module, module.global_variables[global].ty) => {
                    reach.structures.insert(global);
                }
                Expression::RayQueryGetIntersection { query, .. }
                | Expression::RayQueryVertexPositions { query, .. } => {
                    let span = function.expressions.get_span(handle);
                    let site = |query| Site { span, query, argument_type: None };
                    self.sites.extend(reach.query(function, query).map(site));
                }
                _ => {}
            }
        }
    }

    fn read_statements(
        &mut self,
        function: &Function,
        bounds: &[Bits],
        type_name: impl Fn(Handle<Expression>) -> Option<String>,
        reach: &mut Reach,
    ) {
        // A loop is listed before the statements inside it.
        let mut draining = BTreeSet::new();
        for (statement, span) in statements(&function.body) {
            match *statement {
                Statement::Call { function: callee, .. } if reach.callees.insert(callee.index()) => {
                    reach.queries.extend(&self.functions[callee.index()].queries);
                    reach.structures.extend(&self.functions[callee.index()].structures);
                }
                Statement::Loop { ref body, ref continuing, break_if } => {
                    draining.extend(drained_result(function, body, continuing, break_if));
                }
                Statement::RayQuery { query, ref fun } => {
                    let Some(index) = reach.query(function, query) else { continue };
                    let query = &mut self.queries[index];
                    let mut argument_type = None;
                    match *fun {
                        RayQueryFunction::Initialize { descriptor, .. } => {
                            query.flags = Some(query.flags.unwrap_or(Bits::NO_VALUE).join(bounds[descriptor.index()]));
                            argument_type = type_name(descriptor);
                        }
                        RayQueryFunction::Proceed { result } => query.ignores_candidates &= draining.contains(&result),
                        RayQueryFunction::GenerateIntersection { hit_t } => argument_type = type_name(hit_t),
                        RayQueryFunction::ConfirmIntersection | RayQueryFunction::Terminate => {}
                        // Not a call: WGSL zeroes a variable each time that its declaration is reached.
                        RayQueryFunction::Begin => continue,
                    }
                    self.sites.push(Site { span, query: index, argument_type });
                }
                _ => {}
            }
        }
    }
}

/// The result of the loop's Proceed, if the loop does nothing but proceed until that is false.
fn drained_result(
    function: &Function,
    body: &Block,
    continuing: &Block,
    break_if: Option<Handle<Expression>>,
) -> Option<Handle<Expression>> {
    let effects = [effects(body), effects(continuing)].concat();
    let [Statement::RayQuery { fun: RayQueryFunction::Proceed { result }, .. }, exit @ ..] = &effects[..] else {
        return None;
    };
    let is_negated = |condition: Handle<Expression>| {
        matches!(function.expressions[condition],
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } if expr == *result)
    };
    let drains = match (exit, break_if) {
        ([], Some(condition)) => is_negated(condition),
        ([Statement::If { condition, accept, reject }], None) => {
            match (&self::effects(accept)[..], &self::effects(reject)[..]) {
                ([], [Statement::Break]) => condition == result,
                ([Statement::Break], []) => is_negated(*condition),
                _ => false,
            }
        }
        _ => false,
    };
    drains.then_some(*result)
}

/// A block's statements, without those that only evaluate or group.
fn effects(block: &Block) -> Vec<&Statement> {
    let flattened = block.iter().flat_map(|statement| match statement {
        Statement::Emit(_) => Vec::new(),
        Statement::Block(inner) => effects(inner),
        _ => vec![statement],
    });
    flattened.collect()
}
