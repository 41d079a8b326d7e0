//! Times the lowering pass, on the CPU.

use std::time::Instant;

use anyhow::Result;
use anyray::Tiers;

const RUNS: usize = 21;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The least number of lines in each generated shader
    #[arg(default_values_t = [20, 2000, 20000])]
    lines: Vec<usize>,
}

/// Copies of one helper with a query and some shading, all called from one entry point.
fn shader(lines: usize) -> String {
    let helper = include_str!("shaders/lower.wgsl");
    let numbers = (0..lines.div_ceil(helper.lines().count() + 1)).map(|number| format!("shade_{number}"));
    let helpers: String = numbers.clone().map(|name| helper.replace("shade", &name)).collect();
    let calls: String = numbers.map(|name| format!("    colour += {name}(position.xyz, colour);\n")).collect();
    format!(
        "enable wgpu_ray_query;
@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var<storage> materials: array<vec4f>;
{helpers}@fragment fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {{
    var colour = vec3f(1.0);
{calls}    return vec4f(colour, 1.0);
}}"
    )
}

pub fn run(args: &Args) -> Result<()> {
    for wgsl in args.lines.iter().copied().map(shader) {
        let time = |_| {
            let start = Instant::now();
            anyray::lower(&wgsl, Tiers::ALL).map(|_| start.elapsed())
        };
        let mut times = (0..RUNS).map(time).collect::<Result<Vec<_>, _>>()?;
        times.sort();
        println!("{} lines, {} bytes: {:.1?}", wgsl.lines().count(), wgsl.len(), times[RUNS / 2]);
    }
    Ok(())
}
