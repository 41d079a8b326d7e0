//! What each entry point pays.

use anyray_lower::Binding;

use crate::{lower, shader};

const STACK_BYTES: u32 = 100;

#[test]
fn only_the_entry_points_that_reach_a_query_pay() {
    let declarations = "@group(2) @binding(5) var other: acceleration_structure;
        fn trace(s: acceleration_structure) { var q: ray_query; rayQueryInitialize(&q, s, RAY(0u)); rayQueryProceed(&q); }
        fn indirectly() { trace(other); }
        @vertex fn plain() -> @builtin(position) vec4f { return vec4f(); }
        @fragment fn far() { indirectly(); }
        @fragment fn both() { indirectly(); trace(scene); }
        @fragment fn idle() { var q: ray_query; rayQueryProceed(&q); }";
    let pairs = |bindings: &[Binding]| bindings.iter().map(|at| (at.group, at.binding)).collect::<Vec<_>>();
    let entries = lower(&shader(declarations, "trace(scene);")).entry_points;
    let summaries = entries.iter().map(|entry| {
        (&*entry.name, entry.queries, pairs(&entry.structures), pairs(&entry.added_bindings), entry.private_bytes)
    });
    let expected = [
        ("plain", 0, vec![], vec![], 0),
        ("far", 1, vec![(2, 5)], vec![(2, 900)], STACK_BYTES),
        ("both", 1, vec![(0, 0), (2, 5)], vec![(0, 900), (2, 900)], STACK_BYTES),
        ("idle", 1, vec![], vec![], 0),
        ("main", 1, vec![(0, 0)], vec![(0, 900)], STACK_BYTES),
    ];
    assert_eq!(summaries.collect::<Vec<_>>(), expected);
}

#[test]
fn queries_share_a_stack_unless_they_are_in_mid_traversal_together() {
    let cases = [
        ("START(&a); NEXT(&a); START(&b); NEXT(&b); helper();", 1),
        ("START(&a); START(&b); while NEXT(&a) {} while NEXT(&b) {}", 2),
        ("loop { START(&a); while NEXT(&a) {} START(&b); if NEXT(&b) { break; } }", 1),
        ("START(&a); if NEXT(&a) { helper(); return; } NEXT(&a);", 1),
        ("START(&a); while NEXT(&a) { helper(); }", 2),
        ("START(&a); START(&b); loop { NEXT(&a); if NEXT(&b) { continue; } break; }", 2),
        ("START(&a); loop { NEXT(&a); continuing { helper(); break if unknown == 0u; } }", 2),
        ("START(&a); NEXT(&a); switch unknown { case 0u, 1u: { helper(); break; } default: {} } NEXT(&a);", 2),
        ("START(&a); while NEXT(&a) { START(&b); while NEXT(&b) { helper(); } }", 3),
    ];
    let helper = "fn helper() { var c: ray_query; START(&c); NEXT(&c); }";
    for (body, stacks) in cases {
        let mut wgsl = shader(helper, &format!("var a: ray_query; var b: ray_query; {body}"));
        for query in ["a", "b", "c"] {
            wgsl = wgsl.replace(&format!("START(&{query}"), &format!("rayQueryInitialize(&{query}, scene, RAY(0u)"));
        }
        let lowered = lower(&wgsl.replace("NEXT", "rayQueryProceed"));
        assert_eq!(lowered.entry_points[0].private_bytes, stacks * STACK_BYTES, "{body}");
    }
}
