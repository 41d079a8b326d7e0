//! The pass alone, against a library that does nothing. The `anyray` crate's tests run what it writes.

mod errors;
mod facts;
mod pipelines;
mod report;
mod text;

use anyray_lower::{Error, Lowered};
use naga::valid::{Capabilities, ValidationFlags, Validator};

/// Two lines that most of these shaders start with.
const HEAD: &str = "enable wgpu_ray_query;
@group(0) @binding(0) var scene: acceleration_structure; var<private> unknown: u32;
";

fn try_lower(wgsl: &str) -> Result<Lowered, Error> {
    anyray_lower::lower(wgsl, |group| include_str!("library.wgsl").replace("GROUP", &group.to_string()))
}

/// Lowers a shader, and checks that the result needs no ray tracing.
#[track_caller]
fn lower(wgsl: &str) -> Lowered {
    let lowered = try_lower(wgsl).unwrap_or_else(|error| panic!("{error}\n{wgsl}"));
    assert_plain(&lowered.wgsl);
    lowered
}

#[track_caller]
fn assert_plain(wgsl: &str) -> naga::Module {
    let module = naga::front::wgsl::parse_str(wgsl).unwrap_or_else(|error| panic!("{}", error.emit_to_string(wgsl)));
    let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16;
    Validator::new(ValidationFlags::all(), capabilities).validate(&module).unwrap();
    module
}

/// A shader of `declarations` and an entry point with this body. `RAY(` starts a `RayDesc` whose flags follow.
fn shader(declarations: &str, body: &str) -> String {
    let ray = "fn RAY(flags: u32) -> RayDesc { return RayDesc(flags, 0xffu, 0.0, 1.0, vec3f(), vec3f(1.0)); }";
    format!("{HEAD}{declarations}\n@compute @workgroup_size(1) fn main() {{ {body} }}\n{ray}")
}
