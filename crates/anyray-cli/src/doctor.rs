//! `anyray doctor`: the adapters, what each can run, and which one the other subcommands would use.

use std::io::{Write, stdout};

use anyhow::Result;
use anyray_gpu::{Gpu, Options, Tiers, wgpu::DeviceType};

use crate::gpu_args::GpuArgs;

pub fn run(gpu: &GpuArgs) -> Result<()> {
    let mut out = stdout();
    for (number, adapter) in pollster::block_on(anyray_gpu::adapters()).iter().enumerate() {
        let info = adapter.get_info();
        writeln!(out, "{number}: {}", info.name)?;
        writeln!(out, "   kind:       {}, through {}", kind(info.device_type), info.backend)?;
        writeln!(out, "   driver:     {} {}", info.driver, info.driver_info)?;
        match pollster::block_on(examine(number)) {
            Ok(lines) => lines.iter().try_for_each(|line| writeln!(out, "   {line}"))?,
            Err(error) => writeln!(out, "   unusable:   {error}")?,
        }
    }
    let gpu = gpu.open()?;
    writeln!(out, "anyray uses {} on the tiers `{}`.", gpu.device().adapter_info().name, gpu.tiers())?;
    if gpu.is_software() {
        writeln!(
            out,
            "If this machine has a GPU, install its Vulkan driver; in an NVIDIA container, add `graphics` to \
             NVIDIA_DRIVER_CAPABILITIES."
        )?;
    }
    Ok(())
}

/// Opens an adapter and runs the self-tests of all its tiers.
async fn examine(number: usize) -> Result<[String; 3], anyray_gpu::Error> {
    // The notice about a software adapter is for the one in use, which is opened last.
    let level = log::max_level();
    log::set_max_level(log::LevelFilter::Error);
    let gpu = Gpu::open(&Options { adapter: Some(number.to_string()), ..Options::default() }).await;
    log::set_max_level(level);
    let gpu = gpu?;
    let test = anyray_gpu::self_test(&gpu, Tiers::ALL).await?;
    let verdict = |tested, passed| match (tested, passed) {
        (false, _) => "not offered",
        (true, false) => "FAILED its self-test, so it is not used",
        (true, true) => "passed",
    };
    let lanes = test.subgroup_size.map(|size| format!(", {size} lanes")).unwrap_or_default();
    Ok([
        format!("buffers:    up to {} MiB", gpu.max_binding_bytes() >> 20),
        format!("subgroups:  {}{lanes}", verdict(test.tested.subgroups, test.passed.subgroups)),
        format!("f16:        {}", verdict(test.tested.f16, test.passed.f16)),
    ])
}

fn kind(device: DeviceType) -> &'static str {
    match device {
        DeviceType::DiscreteGpu => "discrete GPU",
        DeviceType::IntegratedGpu => "integrated GPU",
        DeviceType::VirtualGpu => "virtual GPU",
        DeviceType::Cpu => "software, on the CPU",
        DeviceType::Other => "unknown",
    }
}
