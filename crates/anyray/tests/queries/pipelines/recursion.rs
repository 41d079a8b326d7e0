//! Stages that trace rays of their own.

use anyray::{Context, Error, Path, RayTracingIntersectionDescriptor, RayTracingPipelineDescriptor, RayTracingStage};
use fastrand::Rng;
use pollster::block_on;
use wgpu::{Features, ShaderStages};

use super::{create, descriptor, launch, module, stage};
use crate::{
    bindings::layouts,
    harness::{forced, lowered, native, native_gpu, on_both},
    rays::{Ray, clear_rays},
    world::{World, build_top},
};

const RAYS: u32 = 500;
const GROUPS: [&[&str]; 3] = [&["in_expressions", "clobber"], &["in_loops"], &["leaf"]];

fn scenes() -> ([World; 2], Vec<Ray>) {
    let worlds = [1, 2].map(World::of_triangles);
    let rays = clear_rays(&worlds.each_ref(), 1, RAYS as usize);
    (worlds, rays)
}

/// `stages` with what they share. They stop tracing at `depth`.
fn tree(stages: &str, depth: u32) -> String {
    format!("const DEPTH = {depth}u; {}{stages}", include_str!("tree.wgsl"))
}

fn run(
    context: &Context,
    wgsl: &str,
    groups: &[&[&str]],
    depth: u32,
    (worlds, rays): &([World; 2], Vec<Ray>),
) -> Vec<[u32; 4]> {
    let pipeline = create(context, wgsl, groups, depth).unwrap();
    let results = launch(context, &pipeline, [RAYS, 1, 1], rays, &worlds.each_ref().map(|world| world.build(context)));
    block_on(pipeline.check()).unwrap();
    results
}

#[test]
fn trees_of_rays_agree() {
    let (wgsl, scenes) = (tree(include_str!("recursion.wgsl"), 4), scenes());
    let (native, lowered) = on_both(|context| run(context, &wgsl, &GROUPS, 4, &scenes));
    assert!(native.iter().any(|[_, _, misses, _]| *misses > 8));
    assert_eq!(native, lowered);
}

#[test]
fn a_device_with_only_ray_queries_runs_pipelines_on_them() {
    let context = forced(&native_gpu(Features::EXPERIMENTAL_RAY_TRACING_PIPELINES), Path::Hardware);
    assert!(!context.has_native_pipelines() && native().has_native_pipelines());
    let (wgsl, mut scenes) = (tree(include_str!("recursion.wgsl"), 3), scenes());
    assert!(matches!(build_top(&context, &scenes.0[0].create(&context)), Err(Error::NeedsSoftware(_))));
    for placement in scenes.0.iter_mut().flat_map(|world| world.slots.iter_mut().flatten()) {
        placement.intersection_index = 0;
    }
    assert_eq!(run(&native(), &wgsl, &GROUPS[..1], 3, &scenes), run(&context, &wgsl, &GROUPS[..1], 3, &scenes));
}

#[test]
fn a_stage_that_traces_can_also_query() {
    let stages = "
        @miss @incoming_payload(incoming) fn missed() { incoming.sum++; }
        @closest_hit @incoming_payload(incoming) fn hit() {
            var query: ray_query;
            rayQueryInitialize(&query, second, pick(incoming.sum));
            while rayQueryProceed(&query) {
                if rayQueryGetCandidateIntersection(&query).front_face { rayQueryConfirmIntersection(&query); }
            }
            let found = rayQueryGetCommittedIntersection(&query);
            incoming.sum += follow(first, incoming.depth, incoming.sum + 1u) + found.primitive_index;
        }";
    let (wgsl, scenes) = (format!("enable wgpu_ray_query; {}", tree(stages, 3)), scenes());
    let (native, lowered) = on_both(|context| run(context, &wgsl, &[&["hit"][..]; 3], 3, &scenes));
    assert_eq!(native, lowered);
}

/// Random statements over the variables `a` and `b`. `jumps` are those that may be taken here.
fn statements(rng: &mut Rng, depth: u32, jumps: &[&str]) -> String {
    let statement = |_| {
        let [x, y] = [(); 2].map(|()| rng.choice(["a", "b[a % 2u]", "b.y", "incoming.sum", "state"]).unwrap());
        let inner = |rng: &mut Rng, more: &[&str]| statements(rng, depth - 1, &[jumps, more].concat());
        match rng.u32(..if depth == 0 { 4 } else { 10 }) {
            0 => format!("{x} = hash({x} + {y} + 1u);"),
            1 => format!("{x} ^= follow(first, incoming.depth, {y} + next());"),
            2 => format!("if {y} % 4u == 0u {{ incoming.sum += a; {}; }}", rng.choice(jumps).unwrap()),
            3 => format!("if {x} % 2u == 0u || follow_into(&a, incoming.depth) {{ {y}++; }}"),
            4 => format!("{{ let kept = {x}; {} {y} += kept; }}", inner(rng, &[])),
            5 | 6 => format!("if {x} % 2u == 0u {{ {} }} else {{ {} }}", inner(rng, &[]), inner(rng, &[])),
            7 => format!("for (var i = {x} % 3u; i < 2u; i++) {{ {} a += i; }}", inner(rng, &["break", "continue"])),
            8 => format!(
                "{{ var n = 0u; loop {{ {} continuing {{ n++; break if n > {y} % 2u; }} }} }}",
                inner(rng, &["break", "continue"])
            ),
            _ => format!(
                "switch {x} % 4u {{ case 1u, 3u: {{ {} }} default: {{ {} }} }}",
                inner(rng, &["break"]),
                inner(rng, &["break"])
            ),
        }
    };
    (0..2).map(statement).collect()
}

#[test]
fn random_control_flow_agrees() {
    let scenes = scenes();
    for seed in 0..3 {
        let rng = &mut Rng::with_seed(seed);
        let stage = |(kind, name)| {
            let body = statements(rng, 2, &["return"]);
            format!(
                "@{kind} @incoming_payload(incoming) fn {name}() {{
                    var a = hash(incoming.sum); var b = vec2u(a, next()); {body} incoming.sum += a + b.x + b.y + state;
                }}\n"
            )
        };
        let stages = [("miss", "m"), ("closest_hit", "p"), ("closest_hit", "q"), ("closest_hit", "r")].map(stage);
        let wgsl = tree(&stages.concat(), 3);
        let (native, lowered) = on_both(|context| run(context, &wgsl, &[&["p"], &["q"], &["r"]], 3, &scenes));
        assert!(native == lowered, "{wgsl}");
    }
}

/// Each stage counts itself and traces on, so every ray is a chain as long as the pipeline allows.
const CHAIN: &str = "
    @group(0) @binding(1) var<storage, read_write> results: array<vec2u>;
    @group(1) @binding(0) var scene: acceleration_structure;
    var<ray_payload> outgoing: vec2u;
    var<incoming_ray_payload> incoming: vec2u;
    fn deepen() {
        let depth = incoming.x + 1u;
        outgoing = vec2u(depth, 0u);
        traceRay(scene, describe(rays[depth], RAY_FLAG_NONE), &outgoing);
        incoming = vec2u(outgoing.x, outgoing.y + depth);
    }
    @ray_generation fn generate(@builtin(ray_invocation_id) id: vec3u) {
        traceRay(scene, describe(rays[id.x], RAY_FLAG_NONE), &outgoing);
        results[id.x] = outgoing;
    }
    @miss @incoming_payload(incoming) fn missed() { deepen(); }
    @closest_hit @incoming_payload(incoming) fn hit() { deepen(); }";

#[test]
fn going_too_deep_is_reported_and_corrupts_nothing() {
    let (context, ([world, _], rays)) = (lowered(), scenes());
    let tlases = [world.build(&context)];
    for depth in [1, 2, 64] {
        let pipeline = create(&context, CHAIN, &[&["hit"][..]; 3], depth).unwrap();
        let results = launch::<[u32; 2]>(&context, &pipeline, [RAYS, 1, 1], &rays, &tlases);
        assert!(results.iter().all(|&result| result == [depth, depth * (depth + 1) / 2]), "{results:?}");
        assert_eq!(block_on(pipeline.check()), Err(Error::RecursionTooDeep(depth)));
        assert_eq!(block_on(pipeline.check()), Ok(()));
    }
    assert!(matches!(create(&context, CHAIN, &[], 65), Err(Error::OverLimit { limit: 64, .. })));
}

#[test]
fn a_hit_without_a_hit_group_is_reported() {
    let (context, (worlds, rays)) = (lowered(), scenes());
    let pipeline = create(&context, &tree(include_str!("recursion.wgsl"), 1), &[&["leaf"][..]; 2], 1).unwrap();
    launch::<[u32; 4]>(&context, &pipeline, [RAYS, 1, 1], &rays, &worlds.map(|world| world.build(&context)));
    assert_eq!(block_on(pipeline.check()), Err(Error::NoHitGroup(2)));
}

#[test]
fn stages_of_several_modules_share_bindings_and_payloads_but_not_names_or_constants() {
    let generation = "
        struct Carried { sum: u32 }
        @group(0) @binding(1) var<storage, read_write> results: array<Carried>;
        @group(1) @binding(0) var scene: acceleration_structure;
        @id(0) override step = 1u;
        var<ray_payload> payload: Carried;
        fn select(x: u32) -> u32 { return x + step; }
        @fragment fn unrelated(@builtin(front_facing) front: bool) -> @location(0) f32 { return f32(front); }
        @ray_generation fn main(@builtin(ray_invocation_id) id: vec3u) {
            payload = Carried();
            traceRay(scene, describe(rays[id.x], RAY_FLAG_NONE), &payload);
            results[id.x].sum += select(payload.sum);
        }";
    let others = "
        struct Total { sum: u32 }
        @group(0) @binding(1) var<storage, read_write> totals: array<Total>;
        @group(1) @binding(0) var world: acceleration_structure;
        @id(0) override step: u32;
        override twice = 2u * step;
        var<incoming_ray_payload> payload: Total;
        var<private> start = twice;
        @miss @incoming_payload(payload) fn missed() { payload.sum += start; start = 0u; }
        @closest_hit @incoming_payload(payload) fn main(@builtin(ray_invocation_id) id: vec3u) {
            totals[id.x].sum += 100000u;
            payload.sum += start;
            start++;
            if payload.sum == twice {
                traceRay(world, describe(rays[id.x / 2u], RAY_FLAG_NONE), &payload);
            }
            payload.sum += start;
        }";
    let ([world, _], rays) = scenes();
    let (native, lowered) = on_both(|context| {
        let (generation, others) = (module(context, generation), module(context, others));
        let with = |constants| RayTracingStage {
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            ..stage(&others, "")
        };
        let group =
            |constants| RayTracingIntersectionDescriptor::Triangle { closest_hit: with(constants), any_hit: None };
        let visibility = ShaderStages::RAY_GENERATION | ShaderStages::CLOSEST_HIT;
        let groups = layouts(context, visibility, None);
        let layout =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &groups.each_ref().map(Some), ..Default::default() };
        let pipeline = context.create_ray_tracing_pipeline(&RayTracingPipelineDescriptor {
            layout: Some(&layout),
            miss: with(&[("0", 5.0)]),
            intersections: &[group(&[("0", 50.0)]), group(&[("0", 500.0)]), group(&[("0", 500.0), ("twice", 7.0)])],
            ..descriptor(&generation, 2)
        });
        launch::<u32>(context, &pipeline.unwrap(), [RAYS, 1, 1], &rays, &[world.build(context)])
    });
    assert!(native.iter().collect::<std::collections::BTreeSet<_>>().len() > 8);
    assert_eq!(native, lowered);
}
