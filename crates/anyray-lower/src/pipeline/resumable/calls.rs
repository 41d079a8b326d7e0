//! Writes the statements that do not change where control goes: evaluations, stores and calls.

use naga::{AtomicFunction, GatherMode, RayQueryFunction, Span, Statement, TypeInner};

use super::blocks::{Cutter, Scope};
use crate::Error;

impl Cutter<'_> {
    pub fn write_statement(&mut self, scope: &mut Scope, statement: &Statement, span: Span) -> Result<(), Error> {
        let built_in = |arguments: &[_]| self.call(scope, self.function_at(span), arguments.iter().copied());
        let (call, result) = match *statement {
            Statement::Emit(ref range) => return range.clone().try_for_each(|expression| self.emit(scope, expression)),
            Statement::Store { pointer, value } if matches!(self.referent(scope, pointer), TypeInner::Atomic(_)) => {
                (self.call(scope, "atomicStore", [Some(pointer), Some(value)])?, None)
            }
            Statement::Store { pointer, value } => {
                self.assign(&self.operand(scope, pointer)?, &self.operand(scope, value)?);
                return Ok(());
            }
            Statement::Call { function, ref arguments, result } => {
                let name = self.stages.module.functions[function].name.as_deref().unwrap_or_default();
                (self.call(scope, name, arguments.iter().copied().map(Some))?, result)
            }
            Statement::ImageStore { image, coordinate, array_index, value }
            | Statement::ImageAtomic { image, coordinate, array_index, value, .. } => {
                (built_in(&[Some(image), Some(coordinate), array_index, Some(value)])?, None)
            }
            Statement::Atomic { pointer, fun, value, result } => {
                let expected = if let AtomicFunction::Exchange { compare } = fun { compare } else { None };
                (built_in(&[Some(pointer), expected, Some(value)])?, result)
            }
            Statement::RayQuery { query, ref fun } => match *fun {
                RayQueryFunction::Initialize { acceleration_structure, descriptor } => {
                    let call = built_in(&[Some(query), Some(acceleration_structure), Some(descriptor)])?;
                    self.replace(&self.operand(scope, query)?, call);
                    return Ok(());
                }
                RayQueryFunction::Proceed { result } => (built_in(&[Some(query)])?, Some(result)),
                RayQueryFunction::GenerateIntersection { hit_t } => (built_in(&[Some(query), Some(hit_t)])?, None),
                RayQueryFunction::ConfirmIntersection | RayQueryFunction::Terminate => {
                    (built_in(&[Some(query)])?, None)
                }
                RayQueryFunction::Begin => return Ok(()),
            },
            Statement::SubgroupBallot { predicate, result } => (built_in(&[predicate])?, Some(result)),
            Statement::SubgroupCollectiveOperation { argument, result, .. } => {
                (built_in(&[Some(argument)])?, Some(result))
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let lane = match mode {
                    GatherMode::BroadcastFirst | GatherMode::QuadSwap(_) => None,
                    GatherMode::Broadcast(lane)
                    | GatherMode::Shuffle(lane)
                    | GatherMode::ShuffleDown(lane)
                    | GatherMode::ShuffleUp(lane)
                    | GatherMode::ShuffleXor(lane)
                    | GatherMode::QuadBroadcast(lane) => Some(lane),
                };
                (built_in(&[Some(argument), lane])?, Some(result))
            }
            _ => return Err(self.unsupported(span, "in a hit or miss stage that traces, this statement")),
        };
        match result {
            Some(result) => _ = scope.values.insert(result, self.evaluate(call, &scope.info[result].ty, span)),
            None => self.perform(call, ";"),
        }
        Ok(())
    }
}
