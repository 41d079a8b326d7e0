use std::fs;

use crate::Workspace;

const SHADER: &str = "enable wgpu_ray_query;
@group(1) @binding(2) var scene: acceleration_structure;
@vertex fn place() -> @builtin(position) vec4f { return vec4f(); }
@fragment fn shade() -> @location(0) f32 {
    var query: ray_query;
    rayQueryInitialize(&query, scene, RayDesc(RAY_FLAG_NONE, 0xffu, 0.0, 1.0, vec3f(), vec3f(1.0)));
    while rayQueryProceed(&query) {}
    return rayQueryGetCommittedIntersection(&query).t;
}
";

#[test]
fn writes_a_shader_that_stands_alone_without_a_gpu() {
    let workspace = Workspace::new();
    fs::write(workspace.path("in.wgsl"), format!("\u{feff}{}", SHADER.replace('\n', "\r\n"))).unwrap();
    let report = workspace.run("lower in.wgsl -o out.wgsl --adapter absent --tiers baseline");
    let heap = format!("@group(1) @binding({})", anyray::HEAP_BINDING);
    let start = format!("place: nothing added\nshade: structures at @group(1) @binding(2); the heap at {heap}; ");
    assert!(report.starts_with(&start) && report.ends_with(" private bytes\n"), "{report}");

    let lowered = fs::read_to_string(workspace.path("out.wgsl")).unwrap();
    let module = naga::front::wgsl::parse_str(&lowered).unwrap();
    let plain_webgpu = naga::valid::Capabilities::default();
    naga::valid::Validator::new(naga::valid::ValidationFlags::all(), plain_webgpu).validate(&module).unwrap();
    assert!(!lowered.contains("enable"));

    workspace.run("lower in.wgsl -o out.wgsl --tiers f16");
    assert!(fs::read_to_string(workspace.path("out.wgsl")).unwrap().starts_with("enable f16;"));
}

#[test]
fn refuses_with_the_cause() {
    let workspace = Workspace::new();
    fs::write(workspace.path("in.wgsl"), SHADER).unwrap();
    fs::write(workspace.path("bad.wgsl"), SHADER.replace("(&query) {}", "(&other) {}")).unwrap();
    fs::write(workspace.path("binary.wgsl"), [0xff, 0xfe, 0]).unwrap();
    workspace.refuses("lower bad.wgsl -o out.wgsl", "bad.wgsl: line 7, column 28");
    workspace.refuses("lower binary.wgsl -o out.wgsl", "UTF-8");
    workspace.refuses("lower absent.wgsl -o out.wgsl", "cannot read absent.wgsl");
    workspace.refuses("lower in.wgsl -o absent/out.wgsl", "does not exist");
    workspace.refuses("lower in.wgsl -o ./in.wgsl", "would replace in.wgsl");
}
