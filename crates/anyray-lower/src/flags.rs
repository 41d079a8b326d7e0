//! Proves which ray flags a query can have.
//!
//! Each expression gets bounds on the bits of its first word. That is a `u32` itself or the `flags` of a `RayDesc`, so
//! one rule follows flags through descriptors, variables, arguments and results.

use naga::{Arena, BinaryOperator, Expression, Function, Handle, Literal, Module, Statement};

use crate::module::{functions, statements};

/// A round carries bounds across one more store, result or argument. Every round's bounds are sound, so this only
/// limits how far a constant is followed.
const ROUNDS: usize = 4;

/// Bounds on a word: it has no bit outside `possible`, and every bit of `certain`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub possible: u32,
    pub certain: u32,
}

impl Bits {
    /// The bounds on no value at all, which joining leaves behind.
    pub const NO_VALUE: Self = Self { possible: 0, certain: !0 };
    const ANY: Self = Self { possible: !0, certain: 0 };

    fn exactly(word: u32) -> Self {
        Self { possible: word, certain: word }
    }

    /// The bounds on a word that is either of two.
    pub fn join(self, other: Self) -> Self {
        Self { possible: self.possible | other.possible, certain: self.certain & other.certain }
    }
}

/// What flows into one function's expressions from statements.
#[derive(Clone)]
struct Inflow {
    arguments: Vec<Bits>,
    locals: Vec<Bits>,
    result: Bits,
}

impl Inflow {
    fn all(function: &Function, bits: Bits) -> Self {
        Self {
            arguments: vec![bits; function.arguments.len()],
            locals: vec![bits; function.local_variables.len()],
            result: bits,
        }
    }
}

/// The bounds on each expression of each function.
pub fn bounds(module: &Module) -> Vec<Vec<Bits>> {
    let constants = evaluate(&module.global_expressions, |expression, earlier| match *expression {
        Expression::Constant(constant) => earlier[module.constants[constant].init.index()],
        _ => Bits::ANY,
    });
    let mut inflows: Vec<_> = functions(module).map(|function| Inflow::all(function, Bits::ANY)).collect();
    let mut bounds = Vec::new();
    for _ in 0..ROUNDS {
        let values = functions(module).zip(&inflows).map(|(function, inflow)| {
            evaluate(&function.expressions, |expression, _| match *expression {
                Expression::Constant(constant) => constants[module.constants[constant].init.index()],
                Expression::FunctionArgument(index) => inflow.arguments[index as usize],
                Expression::LocalVariable(local) => inflow.locals[local.index()],
                Expression::CallResult(callee) => inflows[callee.index()].result,
                _ => Bits::ANY,
            })
        });
        bounds = values.collect();
        inflows = flow(module, &bounds);
    }
    bounds
}

/// Bounds an arena's expressions in order. `leaf` bounds those that take their value from outside the arena.
fn evaluate(expressions: &Arena<Expression>, leaf: impl Fn(&Expression, &[Bits]) -> Bits) -> Vec<Bits> {
    let mut values: Vec<Bits> = Vec::with_capacity(expressions.len());
    for (_, expression) in expressions.iter() {
        let of = |operand: Handle<Expression>| values[operand.index()];
        values.push(match *expression {
            Expression::Literal(Literal::U32(word)) => Bits::exactly(word),
            Expression::ZeroValue(_) => Bits::exactly(0),
            Expression::Compose { ref components, .. } => components.first().map_or(Bits::ANY, |&first| of(first)),
            Expression::AccessIndex { base: whole, index: 0 } | Expression::Load { pointer: whole } => of(whole),
            Expression::Select { accept, reject, .. } => of(accept).join(of(reject)),
            Expression::Binary { op: BinaryOperator::InclusiveOr, left, right } => {
                Bits { possible: of(left).possible | of(right).possible, certain: of(left).certain | of(right).certain }
            }
            Expression::Binary { op: BinaryOperator::And, left, right } => {
                Bits { possible: of(left).possible & of(right).possible, certain: of(left).certain & of(right).certain }
            }
            _ => leaf(expression, &values),
        });
    }
    values
}

/// Joins everything that is stored, passed and returned.
fn flow(module: &Module, bounds: &[Vec<Bits>]) -> Vec<Inflow> {
    let mut inflows: Vec<_> = functions(module).map(|function| Inflow::all(function, Bits::NO_VALUE)).collect();
    for (index, (function, values)) in functions(module).zip(bounds).enumerate() {
        if index >= module.functions.len() {
            inflows[index].arguments.fill(Bits::ANY);
        }
        let locals = function.local_variables.iter();
        let mut locals: Vec<_> =
            locals.map(|(_, local)| local.init.map_or(Bits::exactly(0), |init| values[init.index()])).collect();
        let mut store = |pointer, bits| {
            if let Some(local) = local_whose_first_word_may_be(function, pointer) {
                locals[local] = locals[local].join(bits);
            }
        };
        for (statement, _) in statements(&function.body) {
            match *statement {
                Statement::Store { pointer, value } => store(pointer, values[value.index()]),
                Statement::Return { value: Some(value) } => {
                    inflows[index].result = inflows[index].result.join(values[value.index()]);
                }
                Statement::Call { function: callee, ref arguments, .. } => {
                    for (joined, &argument) in inflows[callee.index()].arguments.iter_mut().zip(arguments) {
                        *joined = joined.join(values[argument.index()]);
                        // The callee may store anything through a pointer.
                        store(argument, Bits::ANY);
                    }
                }
                _ => {}
            }
        }
        inflows[index].locals = locals;
    }
    inflows
}

fn local_whose_first_word_may_be(function: &Function, mut pointer: Handle<Expression>) -> Option<usize> {
    loop {
        match function.expressions[pointer] {
            Expression::LocalVariable(local) => return Some(local.index()),
            Expression::AccessIndex { base, index: 0 } | Expression::Access { base, .. } => pointer = base,
            _ => return None,
        }
    }
}
