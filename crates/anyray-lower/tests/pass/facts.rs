//! What the pass proves of a query.

use fastrand::Rng;

use crate::{lower, shader};

/// The possible flags, the certain flags, and whether candidates are ignored, for the one query `q`.
#[track_caller]
fn facts(declarations: &str, body: &str) -> (u32, u32, bool) {
    let wgsl = lower(&shader(declarations, &format!("var q: ray_query; {body}"))).wgsl;
    let (_, rest) = wgsl.split_once("= AnyrayQueryFacts(").unwrap();
    let arguments: Vec<_> = rest.split([',', ')']).map(|argument| argument.trim().trim_end_matches('u')).collect();
    let word = |index: usize| u32::from_str_radix(&arguments[index][2..], 16).unwrap();
    (word(0), word(1), arguments[2] == "true")
}

#[test]
fn constant_flags_are_followed_through_the_shader() {
    let cases = [
        ("", "let r = RAY(RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_SKIP_AABBS);", (0x201, 0x201)),
        ("const FLAGS = 5u;", "var r = RAY(FLAGS); r.tmax = f32(unknown);", (5, 0)),
        ("", "let r = RAY(select(1u, 5u, unknown == 0u));", (5, 1)),
        ("", "let r = RAY((unknown & 0x30u) | 4u);", (0x34, 4)),
        ("", "let r = RAY(unknown);", (0x3ff, 0)),
        ("override flags = 1u;", "let r = RAY(flags);", (0x3ff, 0)),
        ("", "var r = RAY(1u); r.flags = unknown;", (0x3ff, 0)),
        ("fn edit(p: ptr<function, RayDesc>) { (*p).flags = 2u; }", "var r = RAY(1u); edit(&r);", (0x3ff, 0)),
    ];
    for (declarations, body, expected) in cases {
        let (possible, certain, _) = facts(declarations, &format!("{body} rayQueryInitialize(&q, scene, r);"));
        assert_eq!((possible, certain), expected, "{body}");
    }
}

/// A random expression, and its value when `unknown` has the given one. It adds the statements that it needs.
fn expression(rng: &mut Rng, depth: u32, unknown: u32, statements: &mut String) -> (String, u32) {
    if depth == 0 {
        let word = rng.u32(..1024);
        return if rng.u32(..4) == 0 { ("unknown".into(), unknown) } else { (format!("{word}u"), word) };
    }
    let [(a, x), (b, y)] = [(); 2].map(|()| expression(rng, depth - 1, unknown, statements));
    let name = format!("v{}", statements.len());
    let (by_parity, odd) = (if unknown % 2 == 1 { y } else { x }, "unknown % 2u == 1u");
    let (statement, text, value) = match rng.u32(..12) {
        0 => (String::new(), format!("({a} | {b})"), x | y),
        1 => (String::new(), format!("({a} & {b})"), x & y),
        2 => (String::new(), format!("({a} ^ {b})"), x ^ y),
        3 => (String::new(), format!("select({a}, {b}, {odd})"), by_parity),
        4 => (String::new(), format!("second({a}, {b})"), y),
        5 => (String::new(), format!("vec2u({a}, {b}).yx.x"), y),
        6 => (String::new(), format!("(vec2u({a}, {b}) | vec2u({b})).x"), x | y),
        7 => (format!("var {name} = {a}; if {odd} {{ {name} = {b}; }}"), name, by_parity),
        8 => (format!("var {name} = {a}; put(&{name}, {b});"), name, y),
        9 => (format!("var {name} = array({a}, 0u); {name}[1u - unknown % 2u] = {b};"), name + "[0]", by_parity),
        10 => (format!("var {name} = vec2u({a}, {b}); {name}.x |= {name}.y;"), name + ".x", x | y),
        _ => (
            format!("var {name}: u32; for (var i = 0u; i < unknown % 2u; i++) {{ {name} = {b}; }}"),
            name,
            y * (unknown % 2),
        ),
    };
    statements.push_str(&statement);
    (text, value)
}

#[test]
fn the_bounds_hold_for_random_programs() {
    let helpers = "fn second(a: u32, b: u32) -> u32 { return b; } fn put(p: ptr<function, u32>, b: u32) { *p = b; }";
    let mut proved = 0;
    for seed in 0..600 {
        let (rng, mut statements) = (&mut Rng::with_seed(seed), String::new());
        let unknown = rng.u32(..1024);
        let (text, value) = expression(rng, 1 + seed as u32 % 3, unknown, &mut statements);
        let body = format!("{statements} rayQueryInitialize(&q, scene, RAY({text}));");
        let (possible, certain, _) = facts(helpers, &body);
        assert!(
            value & !possible == 0 && certain & !value == 0,
            "{value:#x} is outside {possible:#x}, {certain:#x}: {body}"
        );
        proved += u32::from((possible, certain) != (0x3ff, 0));
    }
    assert!(proved > 100, "only {proved} programs had anything proved");
}

#[test]
fn candidates_are_ignored_only_by_a_loop_that_does_nothing_else() {
    let cases = [
        ("while NEXT {}", true),
        ("for (; NEXT;) {}", true),
        ("loop { if !NEXT { break; } }", true),
        ("loop { let more = NEXT; continuing { break if !more; } }", true),
        ("NEXT;", false),
        ("while NEXT {} NEXT;", false),
        ("while !NEXT {}", false),
        ("while NEXT { break; }", false),
        ("while NEXT { unknown++; }", false),
        ("while NEXT { rayQueryConfirmIntersection(&q); }", false),
        ("while NEXT && unknown == 0u {}", false),
        ("loop { if NEXT { break; } }", false),
    ];
    for (body, expected) in cases {
        let body = format!("rayQueryInitialize(&q, scene, RAY(0u)); {}", body.replace("NEXT", "rayQueryProceed(&q)"));
        assert_eq!(facts("", &body).2, expected, "{body}");
    }
}
