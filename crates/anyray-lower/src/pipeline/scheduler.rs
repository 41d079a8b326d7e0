//! Writes the compute entry point and the functions that trace rays and call stages, by filling in two templates.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Faults, PREFIX,
    launch::{LAUNCH_STRUCT, WORKGROUP},
    resumable::Resumables,
    stages::Stages,
    template::fill,
};
use crate::Error;

/// Where a stage starts. Zero is no stage, and the places where stages resume come after these.
pub fn entry(stage: usize) -> usize {
    stage + 1
}

/// The cases of a switch, from its selectors with their bodies. Those with one body share a case.
fn cases(bodies: impl Iterator<Item = (usize, String)>) -> String {
    let mut selectors: BTreeMap<_, Vec<_>> = BTreeMap::new();
    bodies.for_each(|(selector, body)| selectors.entry(body).or_default().push(format!("{selector}u")));
    selectors.iter().map(|(body, selectors)| format!("\n        case {}: {{ {body} }}", selectors.join(", "))).collect()
}

fn call(stages: &Stages, stage: usize) -> String {
    format!("{}({});", stages.module.entry_points[stage].name, stages.arguments(stage).join(", "))
}

pub fn write(stages: &Stages, max_recursion_depth: u32, launch_group: u32) -> Result<String, Error> {
    let resumables = Resumables::of(stages)?;
    let support = support(stages, &resumables, max_recursion_depth, launch_group);
    let mut tracers = BTreeSet::new();
    for site in &stages.sites {
        let structure = format!("acceleration_structure{}", if site.returns_vertices { "<vertex_return>" } else { "" });
        let name = format!("{PREFIX}schedule_{}", u8::from(site.returns_vertices));
        let (payload, ty) =
            (stages.name(site.payload), stages.type_name(stages.module.global_variables[site.payload].ty));
        // The pointer goes unused, as WGSL forbids reaching a variable both through one and by name.
        tracers.insert(format!(
            "fn {}(structure: {structure}, ray: RayDesc, unused: ptr<private, {ty}>) {{ \
             {payload} = {name}(structure, ray, {payload}); }}\n",
            stages.tracer(site),
        ));
        tracers.insert(scheduler(stages, &resumables, &name, &structure, &ty));
    }
    Ok([support, stages.initial_values(), resumables.wgsl].into_iter().chain(tracers).collect())
}

fn support(stages: &Stages, resumables: &Resumables, max_recursion_depth: u32, launch_group: u32) -> String {
    let start = |stage| stages.resets(stage) + &call(stages, stage);
    let groups = || stages.hit_groups.iter().enumerate();
    let any_hits = cases(groups().filter_map(|(index, &(_, any_hit))| Some((index, start(any_hit?)))));
    let closest_hits = cases(groups().map(|(index, &(stage, _))| (index, format!("return {}u;", entry(stage)))));
    let plain = stages.hit_groups.iter().map(|&(stage, _)| stage).chain([stages.miss]).collect::<BTreeSet<_>>();
    let plain =
        plain.into_iter().filter(|&stage| !stages.stage_traces(stage)).map(|stage| (entry(stage), start(stage)));
    let resumed = resumables
        .entries
        .iter()
        .map(|(entry, name)| (*entry, format!("return {name}(entry, level, hit, ray, scene);")));

    let mut arguments = stages.called().chain([stages.ray_generation]).flat_map(|stage| stages.arguments(stage));
    let (subgroup_inputs, subgroup_statement) = match arguments.any(|value| value.contains("anyray_pipeline_subgroup"))
    {
        true => (
            "\n    @builtin(subgroup_size) size: u32, @builtin(subgroup_invocation_id) rank: u32,",
            "\n    anyray_pipeline_subgroup = vec2u(size, rank);",
        ),
        false => ("", ""),
    };
    let values: [(_, &str); _] = [
        ("LAUNCH_STRUCT", LAUNCH_STRUCT),
        ("GROUP", &launch_group.to_string()),
        ("DEPTH", &max_recursion_depth.to_string()),
        ("WORKGROUP", &format!("{WORKGROUP}u")),
        ("TOO_DEEP", &Faults::TOO_DEEP.to_string()),
        ("NO_HIT_GROUP", &Faults::NO_HIT_GROUP.to_string()),
        ("SLOTS", &resumables.slots),
        ("HAS_ANY_HIT", &(!any_hits.is_empty()).to_string()),
        ("ANY_HIT_CASES", &any_hits),
        ("CLOSEST_HIT_CASES", &closest_hits),
        ("MISS_ENTRY", &entry(stages.miss).to_string()),
        ("ENTRY_CASES", &cases(plain.chain(resumed))),
        ("SUBGROUP_INPUTS", subgroup_inputs),
        ("SUBGROUP_STATEMENT", subgroup_statement),
        ("RAY_GENERATION", &call(stages, stages.ray_generation)),
    ];
    fill(include_str!("support.wgsl"), &values)
}

fn scheduler(stages: &Stages, resumables: &Resumables, name: &str, structure: &str, payload_type: &str) -> String {
    let overwritten: BTreeSet<_> = stages.called().flat_map(|stage| stages.private_variables(stage)).collect();
    let kept = stages.private_variables(stages.ray_generation).filter(|variable| overwritten.contains(variable));
    let kept: Vec<_> = kept.map(|variable| (format!("kept_{}", variable.index()), stages.name(variable))).collect();
    let initialize = |structure| format!("rayQueryInitialize(&query, {structure}, anyray_pipeline_describe(ray));");
    let values: [(_, &str); _] = [
        ("NAME", name),
        ("STRUCTURE", structure),
        ("PAYLOAD_TYPE", payload_type),
        ("PAYLOAD", stages.name(stages.payload)),
        ("KEEP", &kept.iter().map(|(copy, name)| format!("let {copy} = {name}; ")).collect::<String>()),
        ("RESTORE", &kept.iter().map(|(copy, name)| format!("{name} = {copy}; ")).collect::<String>()),
        ("SCENE_CASES", &cases((1..).zip(resumables.structures.iter().map(initialize)))),
        ("RECURSES", &(!resumables.entries.is_empty()).to_string()),
    ];
    fill(include_str!("scheduler.wgsl"), &values)
}
