//! A stage as basic blocks of WGSL statements, and which variables each block still needs.

use std::collections::BTreeSet;

use naga::{GlobalVariable, Handle, Span};

/// A local variable or an evaluated expression. Number N is written `vN`.
pub struct Variable {
    /// None if WGSL has no name for its type, so that it can only be a `let` inside one block.
    pub ty: Option<String>,
    pub span: Span,
}

/// The WGSL for a value, or for the memory that a pointer refers to.
#[derive(Clone, Default)]
pub struct Operand {
    pub text: String,
    pub reads: Vec<usize>,
    /// The variable that it is, if it is the whole of one.
    pub whole: Option<usize>,
}

pub struct Step {
    pub text: String,
    pub reads: Vec<usize>,
    /// The variable whose earlier value it does away with.
    pub replaces: Option<usize>,
}

/// A `traceRay` at the end of a block.
pub struct Trace {
    pub structure: String,
    pub ray: String,
    pub payload: Handle<GlobalVariable>,
    /// The block that a later call starts at, and the one that follows it.
    pub resume: usize,
    pub after: usize,
}

#[derive(Default)]
pub struct Block {
    pub steps: Vec<Step>,
    pub successors: Vec<usize>,
    pub trace: Option<Trace>,
}

pub enum Item {
    Block(usize),
    LoopStart,
    LoopEnd { header: usize },
}

/// Block 0 is the start. A jump goes to a later block in `order`, or to the header of a loop that it is in.
#[derive(Default)]
pub struct Graph {
    pub variables: Vec<Variable>,
    pub blocks: Vec<Block>,
    pub order: Vec<Item>,
}

impl Operand {
    pub fn fixed(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A text that is made of these operands' texts.
    pub fn from_parts<'a>(text: String, parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self { text, reads: parts.into_iter().flat_map(|part| &part.reads).copied().collect(), whole: None }
    }

    pub fn call(function: &str, arguments: &[Self]) -> Self {
        let texts: Vec<_> = arguments.iter().map(|argument| &*argument.text).collect();
        Self::from_parts(format!("{function}({})", texts.join(", ")), arguments)
    }

    pub fn wrapped(&self, before: &str, after: &str) -> Self {
        Self::from_parts(format!("{before}{}{after}", self.text), [self])
    }
}

impl Graph {
    /// A variable that is needed where it cannot be kept, and what to call that. `live` is from [`Self::live_in`].
    pub fn unkeepable(&self, live: &[BTreeSet<usize>]) -> Option<(&Variable, &'static str)> {
        let variables = |block: usize| live[block].iter().map(|&index| &self.variables[index]);
        let is_query = |variable: &&Variable| variable.ty.as_ref().is_some_and(|ty| ty.starts_with("ray_query"));
        let after_traces = self.blocks.iter().filter_map(|block| Some(block.trace.as_ref()?.after));
        let found = [
            (
                (0..live.len()).flat_map(variables).find(|variable| variable.ty.is_none()),
                "in a stage that traces, keeping the whole result of modf, frexp or atomicCompareExchangeWeak",
            ),
            (variables(0).find(is_query), "in a stage that traces, a ray query that may be used uninitialised"),
            (after_traces.flat_map(variables).find(is_query), "a ray query that is still in use after a traceRay"),
        ];
        found.into_iter().find_map(|(variable, what)| Some((variable?, what)))
    }

    /// The variables whose values each block, or one after it, may read.
    pub fn live_in(&self) -> Vec<BTreeSet<usize>> {
        let mut live = vec![BTreeSet::new(); self.blocks.len()];
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for item in self.order.iter().rev() {
                let &Item::Block(index) = item else { continue };
                let block = &self.blocks[index];
                let mut needed: BTreeSet<_> = block.successors.iter().flat_map(|&next| &live[next]).copied().collect();
                for step in block.steps.iter().rev() {
                    step.replaces.inspect(|variable| _ = needed.remove(variable));
                    needed.extend(&step.reads);
                }
                is_settled &= needed == live[index];
                live[index] = needed;
            }
        }
        live
    }
}
