//! Gives each query a traversal stack, shared with the queries that are never in mid-traversal at the same time.
//!
//! Every invocation zeroes all of its private memory when it starts, so each stack costs time even if it is unused.
//! A query's stack is live from one Proceed to the next, unless the query is initialised between them.

use std::collections::{BTreeSet, HashMap};

use naga::{Block, Function, Module, RayQueryFunction, Statement};

use crate::{
    module::functions,
    queries::{Reach, Usage},
};

/// The queries that may go on to proceed from where they are.
type Live = BTreeSet<usize>;

pub fn assign(module: &Module, usage: &mut Usage) {
    let mut overlaps = vec![None; usage.queries.len()];
    for (function, reach) in functions(module).zip(&usage.functions).filter(|(_, reach)| !reach.queries.is_empty()) {
        let mut walk = Walk { usage, function, reach, overlaps: &mut overlaps, loops: HashMap::new(), settled: false };
        while !walk.settled {
            walk.settled = true;
            walk.block(&function.body, Live::new(), Jumps { breaks: &Live::new(), continues: &Live::new() });
        }
    }
    // A query overlaps only those of its own function and of its callees, and callees come first.
    let mut earlier = vec![BTreeSet::new(); overlaps.len()];
    for (query, others) in overlaps.iter().enumerate() {
        for &other in others.iter().flatten().filter(|&&other| other != query) {
            earlier[query.max(other)].insert(query.min(other));
        }
    }
    for query in (0..overlaps.len()).filter(|&query| overlaps[query].is_some()) {
        let taken: BTreeSet<_> = earlier[query].iter().filter_map(|&other| usage.queries[other].stack).collect();
        let free = (0..).find(|stack| !taken.contains(stack));
        usage.queries[query].stack = usage.queries[query].flags.and(free);
    }
}

/// What is live where `break` and `continue` lead.
#[derive(Clone, Copy)]
struct Jumps<'a> {
    breaks: &'a Live,
    continues: &'a Live,
}

/// A backward walk over one function, repeated until what is live at the top of each loop has settled.
struct Walk<'a> {
    usage: &'a Usage,
    function: &'a Function,
    reach: &'a Reach,
    /// For each query that proceeds, the queries that are live when it does.
    overlaps: &'a mut [Option<Live>],
    loops: HashMap<*const Statement, Live>,
    settled: bool,
}

impl Walk<'_> {
    /// What is live before a block, given what is live after it.
    fn block(&mut self, block: &Block, after: Live, jumps: Jumps) -> Live {
        block.iter().rev().fold(after, |live, statement| self.statement(statement, live, jumps))
    }

    fn statement(&mut self, statement: &Statement, mut live: Live, jumps: Jumps) -> Live {
        match statement {
            Statement::Block(inner) => return self.block(inner, live, jumps),
            Statement::Break => return jumps.breaks.clone(),
            Statement::Continue => return jumps.continues.clone(),
            Statement::Return { .. } => live.clear(),
            Statement::If { accept, reject, .. } => {
                return &self.block(accept, live.clone(), jumps) | &self.block(reject, live, jumps);
            }
            Statement::Switch { cases, .. } => {
                let (mut before, mut next_case) = (Live::new(), live.clone());
                for case in cases.iter().rev() {
                    let after = if case.fall_through { next_case } else { live.clone() };
                    next_case = self.block(&case.body, after, Jumps { breaks: &live, ..jumps });
                    before.extend(&next_case);
                }
                return before;
            }
            Statement::Loop { body, continuing, break_if } => {
                let assumed = self.loops.get(&std::ptr::from_ref(statement)).cloned().unwrap_or_default();
                let at_end = if break_if.is_some() { &assumed | &live } else { assumed.clone() };
                let continues = self.block(continuing, at_end, jumps);
                let top = self.block(body, continues.clone(), Jumps { breaks: &live, continues: &continues });
                self.settled &= top == assumed;
                self.loops.insert(statement, top.clone());
                return top;
            }
            Statement::Call { function, .. } if !live.is_empty() => {
                for &query in &self.usage.functions[function.index()].queries {
                    self.overlaps[query].iter_mut().for_each(|others| others.extend(&live));
                }
            }
            Statement::RayQuery { query, fun } => match (self.reach.query(self.function, *query), fun) {
                (Some(query), RayQueryFunction::Proceed { .. }) => {
                    self.overlaps[query].get_or_insert_default().extend(&live);
                    live.insert(query);
                }
                (Some(query), RayQueryFunction::Initialize { .. } | RayQueryFunction::Begin) => _ = live.remove(&query),
                _ => {}
            },
            _ => {}
        }
        live
    }
}
