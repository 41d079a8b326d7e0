//! The pipeline's stages in the joined shader, and their form as plain functions.

use std::collections::{BTreeSet, HashMap};

use naga::{
    AddressSpace, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, RayPipelineFunction,
    ShaderStage, Span, Statement, Type, TypeInner,
    common::wgsl::TypeContext,
    valid::{FunctionInfo, ModuleInfo},
};

use super::{PREFIX, Pipeline, Stage, join::Joined};
use crate::{
    Error, ErrorKind,
    module::{functions, infos, statements},
    source::Source,
};

/// A call of `traceRay`.
pub struct Site {
    span: Span,
    pub payload: Handle<GlobalVariable>,
    pub returns_vertices: bool,
}

/// A stage is known by its entry point's index.
pub struct Stages<'a> {
    pub source: &'a Source<'a>,
    pub module: &'a Module,
    pub info: &'a ModuleInfo,
    pub ray_generation: usize,
    pub miss: usize,
    /// The closest-hit and any-hit stage for each intersection index.
    pub hit_groups: Vec<(usize, Option<usize>)>,
    /// The incoming payload of every stage that has one.
    pub payload: Handle<GlobalVariable>,
    pub sites: Vec<Site>,
    /// Whether each of [`functions`] reaches a `traceRay`.
    pub traces: Vec<bool>,
}

impl<'a> Stages<'a> {
    pub fn find(
        pipeline: &Pipeline,
        joined: &Joined,
        source: &'a Source<'a>,
        module: &'a Module,
        info: &'a ModuleInfo,
    ) -> Result<Self, Error> {
        let find = |stage: &Stage, kind| {
            let name = joined.entry_point(stage, kind)?;
            Ok(module.entry_points.iter().position(|entry| entry.name == name).expect("joining keeps entry points"))
        };
        let hit_groups = pipeline.hit_groups.iter().map(|group| {
            let any_hit = group.any_hit.map(|stage| find(&stage, ShaderStage::AnyHit)).transpose()?;
            Ok((find(&group.closest_hit, ShaderStage::ClosestHit)?, any_hit))
        });
        let miss = find(&pipeline.miss, ShaderStage::Miss)?;
        let (sites, traces) = sites(module, info);
        let stages = Self {
            source,
            module,
            info,
            ray_generation: find(&pipeline.ray_generation, ShaderStage::RayGeneration)?,
            miss,
            hit_groups: hit_groups.collect::<Result<_, Error>>()?,
            payload: module.entry_points[miss].incoming_ray_payload.expect("naga requires a miss stage's payload"),
            sites,
            traces,
        };
        stages.check(pipeline.max_recursion_depth)?;
        Ok(stages)
    }

    fn check(&self, max_recursion_depth: u32) -> Result<(), Error> {
        let mismatch =
            |span, problem: &str| Err(Error::in_span(self.source, span, ErrorKind::Mismatch(problem.into())));
        let globals = &self.module.global_variables;
        let incoming = self.called().filter_map(|stage| self.module.entry_points[stage].incoming_ray_payload);
        for payload in incoming.chain(self.sites.iter().map(|site| site.payload)) {
            if self.type_name(globals[payload].ty) != self.type_name(globals[self.payload].ty) {
                return mismatch(globals.get_span(payload), "this payload's type is not that of the miss stage's");
            }
        }
        if let Some(stage) = self.hit_groups.iter().find_map(|group| group.1.filter(|&stage| self.stage_traces(stage)))
        {
            return mismatch(self.span(stage), "an any-hit stage cannot call traceRay");
        }
        if max_recursion_depth == 0 && self.stage_traces(self.ray_generation) {
            return mismatch(self.span(self.ray_generation), "this stage calls traceRay, but max_recursion_depth is 0");
        }
        Ok(())
    }

    fn span(&self, stage: usize) -> Span {
        let item = self.source.declaration(&self.module.entry_points[stage].name);
        item.map_or(Span::UNDEFINED, |item| self.source.bytes(item).into())
    }

    /// Each stage that a ray can run, once.
    pub fn called(&self) -> impl Iterator<Item = usize> {
        let hit_stages = self.hit_groups.iter().flat_map(|&(closest, any)| [Some(closest), any]).flatten();
        hit_stages.chain([self.miss]).collect::<BTreeSet<_>>().into_iter()
    }

    /// One more than the last bind group that a stage uses.
    pub fn group_count(&self) -> u32 {
        let uses: Vec<_> =
            self.called().chain([self.ray_generation]).map(|stage| self.info.get_entry_point(stage)).collect();
        let used =
            self.module.global_variables.iter().filter(|&(global, _)| uses.iter().any(|uses| !uses[global].is_empty()));
        used.filter_map(|(_, global)| Some(global.binding?.group.saturating_add(1))).max().unwrap_or(0)
    }

    pub fn stage_traces(&self, stage: usize) -> bool {
        self.traces[self.module.functions.len() + stage]
    }

    pub fn type_name(&self, ty: Handle<Type>) -> String {
        self.module.to_ctx().type_to_string(ty)
    }

    pub fn name(&self, global: Handle<GlobalVariable>) -> &'a str {
        self.module.global_variables[global].name.as_deref().unwrap_or_default()
    }

    /// The variables that a stage uses, and of which each of its invocations has a copy of its own.
    pub fn private_variables(&self, stage: usize) -> impl Iterator<Item = Handle<GlobalVariable>> {
        let uses = self.info.get_entry_point(stage);
        let is_own = move |(handle, global): &(Handle<GlobalVariable>, &GlobalVariable)| {
            matches!(global.space, AddressSpace::Private | AddressSpace::RayPayload) && !uses[*handle].is_empty()
        };
        self.module.global_variables.iter().filter(is_own).map(|(handle, _)| handle)
    }

    /// Statements that give a stage's private variables their initial values.
    pub fn resets(&self, stage: usize) -> String {
        let reset = |handle| match (&self.module.global_variables[handle], self.name(handle)) {
            (GlobalVariable { init: Some(_), .. }, name) => format!("{name} = {name}{PREFIX}initial; "),
            (global, name) => format!("{name} = {}(); ", self.type_name(global.ty)),
        };
        self.private_variables(stage).map(reset).collect()
    }

    /// Copies of the variables that [`Self::resets`] takes initial values from. Nothing writes to them.
    pub fn initial_values(&self) -> String {
        let variables: BTreeSet<_> = self.called().flat_map(|stage| self.private_variables(stage)).collect();
        let mut out = String::new();
        for handle in variables.into_iter().filter(|&handle| self.module.global_variables[handle].init.is_some()) {
            let name = self.name(handle);
            let Some(item) = self.source.declaration(name) else { continue };
            let token = self.source.find(item.tokens.clone(), name);
            self.source.write(
                item,
                &token.map(|token| (token, format!("{name}{PREFIX}initial"))).into_iter().collect(),
                &mut out,
            );
            out.push('\n');
        }
        out
    }

    /// The value of each of a stage's arguments, where `hit` and `ray` are as in the scheduler.
    pub fn arguments(&self, stage: usize) -> Vec<String> {
        let arguments = self.module.entry_points[stage].function.arguments.iter();
        let is_miss = self.module.entry_points[stage].stage == ShaderStage::Miss;
        arguments.map(|argument| self.input(argument.ty, argument.binding.as_ref(), is_miss)).collect()
    }

    fn input(&self, ty: Handle<Type>, binding: Option<&Binding>, is_miss: bool) -> String {
        let parts: Vec<_> = match (binding, &self.module.types[ty].inner) {
            (Some(&Binding::BuiltIn(built_in)), _) => return built_in_value(built_in, is_miss).to_owned(),
            (_, TypeInner::Struct { members, .. }) => {
                members.iter().map(|member| self.input(member.ty, member.binding.as_ref(), is_miss)).collect()
            }
            _ => Vec::new(),
        };
        format!("{}({})", self.type_name(ty), parts.join(", "))
    }

    /// The name of the function that takes the place of `traceRay` at a site.
    pub fn tracer(&self, site: &Site) -> String {
        format!("{PREFIX}trace_{}_{}", site.payload.index(), u8::from(site.returns_vertices))
    }

    /// The joined shader with no entry point, and with nothing of ray tracing pipelines but their ray types.
    ///
    /// It lacks the hit and miss stages that trace, which are written anew.
    pub fn as_functions(&self) -> String {
        let source = self.source;
        let tracers = self.sites.iter().filter_map(|site| Some((source.token_at(site.span)?, self.tracer(site))));
        let mut substitutes: HashMap<_, _> = tracers.collect();
        let mut removed = Vec::new();
        for item in &source.items {
            for (token, name) in source.identifiers(item) {
                let is_address_space = matches!(source.token(token.wrapping_sub(2)), "var" | "ptr");
                if is_address_space && matches!(name, "ray_payload" | "incoming_ray_payload") {
                    substitutes.insert(token, "private".to_owned());
                }
            }
            let is_input = |at: &std::ops::Range<_>| {
                source.token(at.start + 1) == "builtin" && source.token(at.start + 3) != "position"
            };
            removed.extend(source.attributes(item).filter(is_input));
        }
        let plain: BTreeSet<_> = self.called().filter(|&stage| !self.stage_traces(stage)).collect();
        for (stage, entry) in self.module.entry_points.iter().enumerate() {
            let Some(item) = source.declaration(&entry.name) else { continue };
            let is_kept = stage == self.ray_generation || plain.contains(&stage);
            removed.push(item.tokens.start..if is_kept { item.keyword } else { item.tokens.end });
        }
        for token in source.enables("wgpu_ray_tracing_pipeline").chain(source.enables("primitive_index")) {
            substitutes.insert(token, "wgpu_ray_query".to_owned());
        }
        substitutes.extend(removed.into_iter().flatten().map(|token| (token, String::new())));
        let mut out = String::new();
        source.write_all(&substitutes, &mut out);
        out
    }
}

/// Every call of `traceRay`, and whether each function reaches one.
fn sites(module: &Module, info: &ModuleInfo) -> (Vec<Site>, Vec<bool>) {
    let (mut sites, mut traces) = (Vec::new(), Vec::<bool>::new());
    for (function, info) in functions(module).zip(infos(module, info)) {
        let earlier = sites.len();
        let mut calls_a_tracer = false;
        for (statement, span) in statements(&function.body) {
            sites.extend(site(module, function, info, statement, span));
            calls_a_tracer |= matches!(statement, Statement::Call { function, .. } if traces[function.index()]);
        }
        traces.push(calls_a_tracer || sites.len() > earlier);
    }
    (sites, traces)
}

fn site(module: &Module, function: &Function, info: &FunctionInfo, statement: &Statement, span: Span) -> Option<Site> {
    let &Statement::RayPipelineFunction(RayPipelineFunction::TraceRay { acceleration_structure, payload, .. }) =
        statement
    else {
        return None;
    };
    let Expression::GlobalVariable(payload) = function.expressions[payload] else { return None };
    let structure = info[acceleration_structure].ty.inner_with(&module.types);
    Some(Site {
        span,
        payload,
        returns_vertices: *structure == TypeInner::AccelerationStructure { vertex_return: true },
    })
}

fn built_in_value(built_in: BuiltIn, is_miss: bool) -> &'static str {
    match built_in {
        BuiltIn::RayInvocationId => "anyray_pipeline_invocation",
        BuiltIn::NumRayInvocations => "anyray_pipeline_launch.size",
        BuiltIn::SubgroupSize => "anyray_pipeline_subgroup.x",
        BuiltIn::SubgroupInvocationId => "anyray_pipeline_subgroup.y",
        BuiltIn::WorldRayOrigin => "(*ray).origin",
        BuiltIn::WorldRayDirection => "(*ray).dir",
        BuiltIn::RayTmin => "(*ray).tmin",
        BuiltIn::RayTCurrentMax if is_miss => "(*ray).tmax",
        BuiltIn::RayTCurrentMax => "hit.t",
        BuiltIn::ObjectRayOrigin => "hit.world_to_object * vec4f((*ray).origin, 1.0)",
        BuiltIn::ObjectRayDirection => "hit.world_to_object * vec4f((*ray).dir, 0.0)",
        BuiltIn::ObjectToWorld => "hit.object_to_world",
        BuiltIn::WorldToObject => "hit.world_to_object",
        BuiltIn::InstanceIndex => "hit.instance_index",
        BuiltIn::InstanceCustomData => "hit.instance_custom_data",
        BuiltIn::GeometryIndex => "hit.geometry_index",
        BuiltIn::PrimitiveIndex => "hit.primitive_index",
        BuiltIn::HitKind => "select(255u, 254u, hit.front_face)",
        BuiltIn::HitBarycentrics => "hit.barycentrics",
        _ => unreachable!("naga allows no other built-in in a ray tracing stage"),
    }
}
