//! Whatever cannot be lowered is an error at the user's own line.

use anyray_lower::{Binding, ErrorKind};

use crate::{shader, try_lower};

/// The error for a fault on the third line.
#[track_caller]
fn refusal(enable: &str, declarations: &str) -> ErrorKind {
    let error = try_lower(&format!("{enable} {}", shader(declarations, ""))).unwrap_err();
    assert_eq!((error.line, &*error.excerpt), (3, declarations), "{error}");
    error.kind
}

#[test]
fn what_naga_rejects_is_invalid() {
    for declarations in [
        "fn f() { let x = ; }",
        "fn f() { rayQueryProceed(&absent); }",
        "fn f() { var q: ray_query; rayQueryInitialize(&q, scene, 1u); }",
        "fn f(q: ptr<function, ray_query>) { rayQueryProceed(q); }",
        "var<private> q: ray_query; fn f() { rayQueryProceed(&q); }",
    ] {
        assert!(matches!(refusal("", declarations), ErrorKind::Invalid(_)), "{declarations}");
    }
}

#[test]
fn the_usual_mistakes_with_a_query_are_explained() {
    let vertices = "enable wgpu_ray_query_vertex_return;";
    for (declarations, advice) in [
        ("fn f(q: ptr<function, ray_query>) { rayQueryProceed(q); }", "must be a local `var`"),
        ("var<private> q: ray_query; fn f() { _ = rayQueryGetCommittedIntersection(&q); }", "must be a local `var`"),
        ("fn f() { var q: ray_query; var r: ray_query; r = q; }", "must be a local `var`"),
        ("fn f() { var q: ray_query; _ = getCommittedHitVertexPositions(&q); }", "ray_query<vertex_return>"),
    ] {
        let message = refusal(vertices, declarations).to_string();
        assert!(message.contains(advice), "{message}");
    }
    assert!(matches!(refusal("enable subgroups;", "var<private> x: f16;"), ErrorKind::Invalid(_)));
}

#[test]
fn no_place_is_invented_where_naga_has_none() {
    let error = try_lower(&shader("", "var q: ray_query; var r = q;")).unwrap_err();
    assert_eq!((error.line, error.to_string()), (0, error.kind.to_string()));
}

#[test]
fn every_line_end_counts_once() {
    for end in ["\n", "\r\n", "\r", "\u{85}", "\u{2028}"] {
        let error = try_lower(&["// one", "", "const x = ;", "// four"].join(end)).unwrap_err();
        assert_eq!((error.line, error.column, &*error.excerpt), (3, 11, "const x = ;"));
    }
}

#[test]
fn what_the_pass_lacks_is_named() {
    let arrays = "enable wgpu_binding_array;";
    let many = "@group(0) @binding(1) var a: binding_array<acceleration_structure, 2>;";
    for (enable, declarations) in [
        (arrays, &*format!("{many} fn f() {{ _ = a[unknown]; }}")),
        (arrays, "@group(0) @binding(1) var a: binding_array<acceleration_structure, 1025>;"),
        (arrays, "override n: u32; @group(0) @binding(1) var a: binding_array<acceleration_structure, n>;"),
        ("enable wgpu_ray_tracing_pipeline;", "@ray_generation fn generate() {}"),
    ] {
        assert!(matches!(refusal(enable, declarations), ErrorKind::Unsupported(_)), "{declarations}");
    }
}

#[test]
fn the_librarys_names_and_bindings_are_not_taken_silently() {
    assert_eq!(refusal("", "const anyray_heap = 1;"), ErrorKind::NameTaken("anyray_heap".into()));
    assert_eq!(refusal("", "fn f() { let AnyrayQuery = 1; }"), ErrorKind::NameTaken("AnyrayQuery".into()));
    assert_eq!(refusal("", "override min = 1;"), ErrorKind::NameTaken("min".into()));
    let taken = ErrorKind::BindingTaken(Binding { group: 0, binding: 900 });
    assert_eq!(refusal("", "@group(0) @binding(900) var<uniform> x: u32;"), taken);
    // The library has a parameter of this name, but does not call the built-in.
    try_lower(&shader("override step = 1;", "")).unwrap();
    try_lower(&shader("@group(1) @binding(900) var<uniform> x: u32;", "")).unwrap();
}

#[test]
fn a_column_counts_characters_and_a_long_line_is_cut() {
    let error = try_lower(&format!("/* {} */ const x = ;", "é".repeat(10_000))).unwrap_err();
    assert_eq!((error.line, error.column), (1, 10_018));
    assert!(error.excerpt.ends_with("const x = ;") && error.excerpt.chars().count() < 300);
}

#[test]
fn damaged_shaders_never_panic() {
    let body = "var q: ray_query; rayQueryInitialize(&q, scene, RAY(RAY_FLAG_NONE)); /* é */
        while rayQueryProceed(&q) { rayQueryGenerateIntersection(&q, rayQueryGetCandidateIntersection(&q).t); }";
    let whole: Vec<_> = shader("alias A = array<u32, 2>;", body).chars().collect();
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut lowered = 0;
    for _ in 0..3000 {
        let mut text = whole.clone();
        let start = rng.usize(..text.len());
        let end = (start + rng.usize(..12)).min(text.len());
        text.splice(start..end, rng.choice(*b"(){}<>;,@&/*\" \n").map(char::from));
        let text = String::from_iter(text);
        match try_lower(&text) {
            Ok(_) => lowered += 1,
            Err(error) => assert!(matches!(error.kind, ErrorKind::Invalid(_)), "{error}\n{text}"),
        }
    }
    assert!(lowered > 10);
}
