use crate::Workspace;

#[test]
fn lists_the_adapters_and_names_the_one_in_use() {
    let report = Workspace::new().run("doctor --adapter 0 --tiers baseline");
    let first = report.lines().next().and_then(|line| line.strip_prefix("0: ")).unwrap();
    assert!(report.contains(&format!("anyray uses {first} on the tiers `baseline`")), "{report}");
    assert!(report.contains("subgroups:") && !report.contains("FAILED"), "{report}");
}

#[test]
fn refuses_unknown_adapters_and_tiers() {
    let workspace = Workspace::new();
    workspace.refuses("doctor --adapter abacus", "no adapter matches `abacus`");
    workspace.refuses("--tiers f8 doctor", "unknown tier `f8`");
}

#[test]
fn says_what_to_install_when_there_is_no_adapter() {
    let output = Workspace::new().command("doctor").env("WGPU_BACKEND", "noop").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("install the Vulkan loader"));
}
