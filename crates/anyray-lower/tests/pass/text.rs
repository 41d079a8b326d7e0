//! What survives in the lowered text, and the forms of WGSL that the pass must see through.

use crate::{HEAD, assert_plain, lower, shader, try_lower};

const TRACE: &str = "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); while rayQueryProceed(&q) {}";

#[test]
fn a_shader_without_rays_is_unchanged() {
    let wgsl =
        "// rayQueryProceed(&q)\r\nfn min(a: u32) -> u32 { return a; }\r\nstruct RayDesc { anyray_heap: u32 }\r\n";
    assert_eq!(lower(wgsl).wgsl, wgsl);
}

#[test]
fn lines_without_rays_stay_as_and_where_they_are() {
    let declarations = "/* rayQueryProceed(&q) /* nested */ var q: ray_query; */
        @id(3) override size2: u32 = 4u;
        struct Größe1 { @size(48) a: f32, @align(64) rayQueryProceed: vec3f, ray_query: u32 }
        @group(0) @binding(1) var<uniform> item: Größe1;
        @diagnostic(off, derivative_uniformity) fn read() -> f32 { return item.rayQueryProceed.x; }
        @compute @workgroup_size(size2) fn other1() { _ = read(); }";
    let wgsl = shader(declarations, TRACE);
    for wgsl in [wgsl.clone(), wgsl.replace('\n', "\r\n")] {
        let lowered = lower(&wgsl).wgsl;
        let lines = (1..).zip(wgsl.lines().zip(lowered.lines()));
        let changed: Vec<_> = lines.filter(|(_, (before, after))| before != after).map(|(line, _)| line).collect();
        assert_eq!(changed, [1, 2, 9]);
        assert_eq!(lower(&format!("\u{feff}{wgsl}")).wgsl, lowered);
    }
}

#[test]
fn only_the_ray_extensions_are_dropped() {
    let wgsl = "enable subgroups; enable f16, wgpu_ray_query, wgpu_ray_query_vertex_return,;\nvar<private> x: f16;";
    let lowered = try_lower(wgsl).unwrap().wgsl;
    assert_eq!(lowered.split_whitespace().collect::<String>(), "enablesubgroups;enablef16;var<private>x:f16;");
}

#[test]
fn what_only_browsers_accept_is_removed_for_naga() {
    for directive in ["enable subgroups;", "enable subgroups, f16;", "enable f16, subgroups;", "enable subgroups,;"] {
        let wgsl = format!("\u{feff}{directive} const x = 1;");
        assert_plain(&anyray_lower::for_naga(&wgsl));
        assert_eq!(anyray_lower::enables(&anyray_lower::for_naga(&wgsl), "f16"), directive.contains("f16"));
    }
}

#[test]
fn every_way_to_write_a_query_is_lowered() {
    let cases = [
        ("alias Query = ray_query; alias Scene = acceleration_structure; fn f(s: Scene) {}", "var q: Query; f(scene);"),
        ("", "var q: ray_query; let p = &q; rayQueryInitialize(p, scene, RAY(0u)); _ = rayQueryProceed(p);"),
        ("", "var q: ray_query; rayQueryInitialize /* ( */ (&(q), (scene), RAY(0u),); _ = !(rayQueryProceed(&q));"),
        (
            "",
            "var q: ray_query; for (rayQueryInitialize(&q, scene, RAY(0u)); rayQueryProceed(&q); rayQueryTerminate(&q)) {}",
        ),
        ("", "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); _ = (rayQueryGetCommittedIntersection(&q)).t;"),
        ("", "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); if false && rayQueryProceed(&q) {}"),
        ("", "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); rayQueryGetCandidateIntersection(&q);"),
        ("", "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); rayQueryGenerateIntersection(&q, 1.5);"),
        ("", "var q: ray_query; rayQueryProceed(&q); rayQueryConfirmIntersection(&q); rayQueryTerminate(&q);"),
        ("", "var q: ray_query; { var q: ray_query; rayQueryInitialize(&q, scene, RayDesc()); } rayQueryProceed(&q);"),
        ("const RAY_FLAG_NONE = 4u;", "let RAY_FLAG_SKIP_AABBS = RAY_FLAG_NONE; _ = RAY(RAY_FLAG_SKIP_AABBS);"),
        ("struct Held { ray: RayDesc, hit: RayIntersection }", "var held: array<Held, 2>; held[1].hit.t = 1.0;"),
        (
            "@group(0) @binding(1) var<storage> rays: array<RayDesc>;",
            "var q: ray_query; rayQueryInitialize(&q, scene, rays[0]);",
        ),
        ("fn rayQueryTerminate(x: u32) {} fn min(x: u32) {}", "rayQueryTerminate(1u); min(1u);"),
        (
            "struct Like { flags: u32, cull_mask: u32, tmin: f32, tmax: f32, origin: vec3f, dir: vec3f }",
            "var q: ray_query; rayQueryInitialize(&q, scene, Like());",
        ),
    ];
    for (declarations, body) in cases {
        lower(&shader(declarations, body));
        lower(&shader(declarations, &format!("{{ {TRACE} }} {body}")));
    }
    let hiding = "struct min { flags: u32, cull_mask: u32, tmin: f32, tmax: f32, origin: vec3f, dir: vec3f }";
    lower(&shader(hiding, "var q: ray_query; rayQueryInitialize(&q, scene, min());"));
    let half = "var q: ray_query; rayQueryInitialize(&q, scene, RAY(0u)); rayQueryGenerateIntersection(&q, 1h);";
    lower(&format!("enable f16; {}", shader("", half)));
}

#[test]
fn vertex_return_and_arrays_of_structures_are_lowered() {
    let declarations = "@group(0) @binding(1) var many: binding_array<acceleration_structure<vertex_return>>;
        @group(1) @binding(0) var few: Same;
        alias Few = binding_array<acceleration_structure<vertex_return>, 2>; alias Same = Few;";
    let body = "var q: ray_query<vertex_return,>;
        rayQueryInitialize(&q, many[5], RAY(0u)); _ = getCandidateHitVertexPositions(&q)[0];
        rayQueryInitialize(&q, few[1], RAY(0u)); _ = getCommittedHitVertexPositions(&q)[2];";
    lower(&format!("enable wgpu_ray_query_vertex_return, wgpu_binding_array; {}", shader(declarations, body)));
}

#[test]
fn the_constants_have_nagas_values() {
    let flags = naga::RayFlag::all().iter_names().map(|(name, _)| format!("RAY_FLAG_{name}"));
    let kinds = ["NONE", "TRIANGLE", "GENERATED", "AABB"].map(|name| format!("RAY_QUERY_INTERSECTION_{name}"));
    for name in flags.chain(kinds).chain(["RAY_FLAG_NONE".to_owned()]) {
        let wgsl = format!("{HEAD}const value = {name};");
        let value = |module: naga::Module| {
            let (_, constant) = module.constants.iter().find(|(_, c)| c.name.as_deref() == Some("value")).unwrap();
            module.global_expressions[constant.init].clone()
        };
        assert_eq!(value(assert_plain(&lower(&wgsl).wgsl)), value(naga::front::wgsl::parse_str(&wgsl).unwrap()));
    }
}
