//! The forms of WGSL that a stage which traces may use, and what is refused.

use anyray_lower::{
    Error, ErrorKind,
    pipeline::{HitGroup, Pipeline, Stage},
};
use naga::TypeInner;

/// A whole pipeline but for its closest-hit stage, on one line.
const OTHERS: &str = "enable wgpu_ray_tracing_pipeline, wgpu_ray_query, wgpu_ray_query_vertex_return, f16; \
    @group(0) @binding(0) var scene: acceleration_structure; \
    var<ray_payload> outgoing: u32; var<incoming_ray_payload> incoming: u32; \
    fn trace() -> u32 { traceRay(scene, RayDesc(), &outgoing); return outgoing; } \
    @ray_generation fn generate() { trace(); } \
    @miss @incoming_payload(incoming) fn missed() {}\n";

fn stage(wgsl: &str) -> Stage<'_> {
    Stage { wgsl, entry_point: None, constants: &[] }
}

fn try_lower(others: &str, closest_hit: Stage, max_recursion_depth: u32) -> Result<String, Error> {
    let (ray_generation, miss, hit_groups) = (stage(others), stage(others), &[HitGroup { closest_hit, any_hit: None }]);
    Ok(Pipeline { ray_generation, miss, hit_groups, max_recursion_depth, launch_group: None }.lower(None)?.wgsl)
}

/// The declarations are on line 2, and the body of the closest-hit stage on line 3.
fn shader(declarations: &str, body: &str) -> String {
    format!("{OTHERS}{declarations}\n@closest_hit @incoming_payload(incoming) fn hit() {{ {body} }}")
}

/// The lowered text, which the pass has validated, without the prefix of the shader's own names.
#[track_caller]
fn lower(declarations: &str, body: &str) -> String {
    let wgsl = shader(declarations, body);
    try_lower(&wgsl, stage(&wgsl), 4).unwrap_or_else(|error| panic!("{error}")).replace("anyray_pipeline_0_", "")
}

#[test]
fn built_in_calls_keep_their_functions_and_the_order_of_their_arguments() {
    let declarations = "
        @group(1) @binding(0) var flat: texture_2d<f32>;
        @group(1) @binding(1) var layers: texture_2d_array<f32>;
        @group(1) @binding(2) var depths: texture_depth_2d_array;
        @group(1) @binding(3) var samples: texture_multisampled_2d<f32>;
        @group(1) @binding(4) var image: texture_storage_2d_array<r32uint, write>;
        @group(1) @binding(5) var plain: sampler;
        @group(1) @binding(6) var comparing: sampler_comparison;
        @group(1) @binding(7) var<storage, read_write> words: array<atomic<u32>>;";
    let calls = [
        "textureSampleLevel(layers, plain, vec2<f32>(), 1u, (2.0f), vec2<i32>(i32(3), i32(4)))",
        "textureSampleGrad(flat, plain, vec2<f32>(), vec2<f32>((1.0f)), vec2<f32>((2.0f)))",
        "textureSampleCompareLevel(depths, comparing, vec2<f32>(), 1u, (0.5f))",
        "textureSampleBaseClampToEdge(flat, plain, vec2<f32>())",
        "textureGather(2, layers, plain, vec2<f32>(), 1u)",
        "textureGather(depths, plain, vec2<f32>(), 1u)",
        "textureLoad(layers, vec2<u32>(), 1u, 2u)",
        "textureLoad(samples, vec2<u32>(), 3u)",
        "textureDimensions(flat, 1u)",
        "textureNumLayers(layers)",
        "textureStore(image, vec2<u32>(), 1u, vec4<u32>())",
        "arrayLength(&words)",
        "atomicLoad(&words[1])",
        "atomicStore(&words[1], 2u)",
        "atomicMax(&words[1], 2u)",
        "atomicCompareExchangeWeak(&words[1], 2u, 3u)",
    ];
    let statement = |call: &str| if call.contains("Store(") { format!("{call};") } else { format!("_ = ({call});") };
    let lowered = lower(declarations, &format!("trace(); {}", calls.map(statement).concat()));
    for call in calls {
        assert!(lowered.contains(call), "{call}\n{lowered}");
    }
}

#[test]
fn values_of_every_kind_can_wait_for_a_ray() {
    let cases = [
        ("", "let x = -f16(incoming) * 0.1h; trace(); incoming = u32(x);"),
        ("", "let x = i32(incoming) + -2147483648; trace(); incoming = bitcast<vec2u>(vec2i(x, ~x)).y;"),
        ("", "let x = f32(incoming) * 3.4028234e38 * 1e-45; trace(); incoming = u32(frexp(x).exp);"),
        ("", "var m = mat2x2f(); m[incoming][1] = 1.0; let b = m[0] < m[1]; trace(); incoming = u32(any(!b));"),
        (
            "struct S { @size(32) a: array<bool, 2> }",
            "var s: S; s.a[incoming] = true; trace(); incoming = u32(s.a[0]);",
        ),
        ("fn add() { let p: ptr<ray_payload, u32> = &outgoing; *p += trace(); }", "add();"),
        (
            "@group(0) @binding(1) var other: acceleration_structure<vertex_return>;",
            "traceRay(other, RayDesc(), &incoming);",
        ),
        (
            "fn ask() -> bool { var q: ray_query; rayQueryInitialize(&q, scene, RayDesc()); return rayQueryProceed(&q); }",
            "if ask() { trace(); }",
        ),
    ];
    for (declarations, body) in cases {
        lower(declarations, body);
    }
}

#[test]
fn a_frame_holds_only_what_is_still_needed() {
    let frame_bytes = |body| {
        let module = naga::front::wgsl::parse_str(&lower("", body)).unwrap();
        let (_, frame) =
            module.types.iter().find(|(_, ty)| ty.name.as_deref() == Some("anyray_pipeline_Frame")).unwrap();
        let TypeInner::Struct { span, .. } = frame.inner else { unreachable!() };
        span
    };
    // Each frame has the place to resume at, and the stage's own payload.
    assert_eq!(frame_bytes("var big = array<u32, 50>(); big[incoming]++; outgoing = big[1]; trace();"), 8);
    assert_eq!(frame_bytes("var big = array<u32, 50>(); big[incoming]++; trace(); incoming = big[1];"), 208);
    assert_eq!(frame_bytes("let a = trace(); let b = a + trace(); incoming = b + trace();"), 12);
}

#[test]
fn what_cannot_wait_for_a_ray_is_refused_at_its_line() {
    let doubling: String = (1..30).map(|level| format!("fn f{level}() {{ f{0}(); f{0}(); }} ", level - 1)).collect();
    let cases = [
        ("", "var q: ray_query; rayQueryProceed(&q); trace();", 3),
        ("", "var q: ray_query; rayQueryInitialize(&q, scene, RayDesc()); trace(); rayQueryProceed(&q);", 3),
        ("", "let parts = modf(f32(incoming)); trace(); incoming = u32(parts.whole);", 3),
        ("", "var parts = modf(f32(incoming)); incoming = u32(parts.whole); trace();", 3),
        (&*format!("fn f0() {{ trace(); }} {doubling}"), "f29();", 2),
    ];
    for (declarations, body, line) in cases {
        let error = try_lower(OTHERS, stage(&shader(declarations, body)), 4).unwrap_err();
        assert!(matches!(error.kind, ErrorKind::Unsupported(_)) && error.line == line, "{error}");
        assert!(!error.excerpt.contains("anyray"), "{error}");
    }
}

#[test]
fn stages_that_do_not_fit_together_are_refused() {
    let whole = shader("", "");
    let second = shader("@closest_hit @incoming_payload(incoming) fn other() {}", "");
    let taken_name = shader("const anyray_pipeline_launch = 1;", "");
    let other_payload = "enable wgpu_ray_tracing_pipeline;
        var<incoming_ray_payload> incoming: f32;
        @closest_hit @incoming_payload(incoming) fn hit() {}";
    let other_binding = shader("", "trace();")
        .replace("var scene: acceleration_structure", "var scene: acceleration_structure<vertex_return>");
    let cases = [
        (stage(OTHERS), 1, "no ClosestHit stage"),
        (stage(&second), 1, "several ClosestHit stages"),
        (Stage { entry_point: Some("missed"), ..stage(&whole) }, 1, "no ClosestHit stage named `missed`"),
        (Stage { constants: &[("absent", 1.0)], ..stage(&whole) }, 1, "no override `absent`"),
        (stage(other_payload), 1, "line 2, column 1: this payload's type"),
        (stage(&whole), 0, "max_recursion_depth is 0"),
        (stage(&other_binding), 2, "Bindings for"),
        (stage(&taken_name), 1, "rename this declaration"),
    ];
    for (closest_hit, depth, cause) in cases {
        let error = try_lower(OTHERS, closest_hit, depth).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
