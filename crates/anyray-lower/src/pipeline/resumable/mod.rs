//! Rewrites the hit and miss stages that trace as functions that can stop at a `traceRay` and resume after it.
//!
//! A stage's IR, with the helpers that trace inlined, is cut into basic blocks. They are written in order, each as
//! `if at == N { ... }`, inside the stage's own loops. So a call can start at any block, and lanes that took different
//! branches meet again at the next block that they share.

mod blocks;
mod calls;
mod expressions;
mod graph;

use std::fmt::Write;

use self::graph::{Graph, Item, Trace};
use super::{PREFIX, scheduler::entry, stages::Stages};
use crate::{Error, ErrorKind, module::holds_structures};

/// The rewritten stages, and what the scheduler must know of them.
#[derive(Default)]
pub struct Resumables {
    pub wgsl: String,
    /// Each place where one starts or resumes, and its function.
    pub entries: Vec<(usize, String)>,
    /// The members of a frame that hold values.
    pub slots: String,
    /// The structures that they trace, which are numbered from 1. Number 0 is that of the first ray.
    pub structures: Vec<String>,
    /// The type of each slot. Stages and sites share them, so a frame is as large as the neediest site for each type.
    slot_types: Vec<String>,
    /// Added to a stage's block numbers, which keeps them apart from all other entries.
    first_label: usize,
}

impl Resumables {
    pub fn of(stages: &Stages) -> Result<Self, Error> {
        let mut resumables = Self { first_label: entry(stages.module.entry_points.len()), ..Self::default() };
        for stage in stages.called().filter(|&stage| stages.stage_traces(stage)) {
            let graph = blocks::cut(stages, stage)?;
            resumables.write_stage(stages, stage, &graph)?;
            resumables.first_label += graph.blocks.len();
        }
        Ok(resumables)
    }

    fn write_stage(&mut self, stages: &Stages, stage: usize, graph: &Graph) -> Result<(), Error> {
        let (name, first) = (format!("{PREFIX}stage_{stage}"), self.first_label);
        let live = graph.live_in();
        if let Some((variable, what)) = graph.unkeepable(&live) {
            return Err(Error::in_span(stages.source, variable.span, ErrorKind::Unsupported(what)));
        }
        self.entries.push((entry(stage), name.clone()));
        let mut out = format!(
            "\nfn {name}(entry: u32, level: u32, hit: RayIntersection, ray: ptr<function, RayDesc>, \
             scene: ptr<function, u32>) -> bool {{\n    var at = select(entry - {first}u, 0u, entry == {}u);\n",
            entry(stage),
        );
        for (index, variable) in graph.variables.iter().enumerate() {
            out.extend(variable.ty.as_ref().map(|ty| format!("    var v{index}: {ty};\n")));
        }
        for item in &graph.order {
            _ = match *item {
                Item::LoopStart => writeln!(out, "    loop {{"),
                Item::LoopEnd { header } => writeln!(out, "    if at != {header}u {{ break; }} }}"),
                Item::Block(index) => {
                    let block = &graph.blocks[index];
                    let steps: String = block.steps.iter().map(|step| format!("        {}\n", step.text)).collect();
                    let trace = block.trace.as_ref().map(|trace| {
                        self.entries.push((first + trace.resume, name.clone()));
                        let needed =
                            live[trace.after].iter().map(|&index| (format!("v{index}"), &graph.variables[index]));
                        let needed = needed.filter_map(|(name, variable)| Some((name, variable.ty.clone()?)));
                        self.write_trace(stages, stage, trace, needed.collect())
                    });
                    writeln!(out, "    if at == {index}u {{\n{steps}{}    }}", trace.unwrap_or_default())
                }
            };
        }
        self.wgsl += &(out + "    return false;\n}\n");
        Ok(())
    }

    /// The end of a block that traces, and the start of the one that resumes. `needed` has names and types.
    fn write_trace(
        &mut self,
        stages: &Stages,
        stage: usize,
        trace: &Trace,
        mut needed: Vec<(String, String)>,
    ) -> String {
        let Trace { ray, resume, after, .. } = trace;
        // The stages that run meanwhile use the same variables as their own. The one that is passed gets their result.
        let globals = stages.private_variables(stage).chain([stages.payload]).filter(|&global| global != trace.payload);
        let with_type =
            |global| (stages.name(global).to_owned(), stages.type_name(stages.module.global_variables[global].ty));
        needed.extend(globals.map(with_type));

        let frame = format!("{PREFIX}frames[level]");
        let (mut saves, mut restores, mut taken) = (String::new(), String::new(), Vec::new());
        for (name, ty) in needed {
            let slot = self.free_slot(ty, &taken);
            taken.push(slot);
            _ = write!(saves, "{frame}.slot_{slot} = {name}; ");
            _ = write!(restores, "{name} = {frame}.slot_{slot}; ");
        }
        let (incoming, passed) = (stages.name(stages.payload), stages.name(trace.payload));
        let (label, scene) = (self.first_label + resume, self.structure_number(stages, &trace.structure));
        format!(
            "        if {PREFIX}may_trace(level, {ray}) {{
            {frame}.entry = {label}u; {saves}
            {incoming} = {passed}; *ray = {ray}; *scene = {scene}u;
            return true;
        }}
        at = {after}u;
    }}
    if at == {resume}u {{
        {passed} = {incoming}; {restores}
        at = {after}u;\n"
        )
    }

    fn free_slot(&mut self, ty: String, taken: &[usize]) -> usize {
        let count = self.slot_types.len();
        (0..count).find(|slot| self.slot_types[*slot] == ty && !taken.contains(slot)).unwrap_or_else(|| {
            _ = write!(self.slots, "\n    slot_{count}: {ty},");
            self.slot_types.push(ty);
            count
        })
    }

    fn structure_number(&mut self, stages: &Stages, structure: &str) -> usize {
        let mut all = stages.module.global_variables.iter().filter(|(_, it)| holds_structures(stages.module, it.ty));
        // Where there is only one structure, it is the first ray's.
        if all.all(|(handle, _)| stages.name(handle) == structure) {
            return 0;
        }
        if !self.structures.iter().any(|known| known == structure) {
            self.structures.push(structure.to_owned());
        }
        1 + self.structures.iter().take_while(|&known| known != structure).count()
    }
}
