//! Choosing an adapter and opening a device on it.

use wgpu::{DeviceType, Features};

use crate::{Error, Gpu, Tiers, cuda};

/// Features that anyray uses where the adapter has them, apart from those of its tiers.
const OPTIONAL_FEATURES: Features = Features::TIMESTAMP_QUERY;

/// Lavapipe 22 builds broken trees and silently ends long loops. This is the oldest that is known to do neither.
pub(crate) const LEAST_LAVAPIPE: u32 = 25;

/// What [`Gpu::open`] opens. The default is the first of [`visible_adapters`], on its fastest tiers.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// An index into [`adapters`], `cuda:N` as CUDA numbers its devices, `cpu`, or part of an adapter's name in any
    /// letter case.
    pub adapter: Option<String>,
    /// Forces these tiers. Forcing [`Tiers::BASELINE`] also holds the device to WebGPU's default limits.
    pub tiers: Option<Tiers>,
    /// More features to turn on, where the adapter has them.
    pub features: Features,
}

impl Options {
    /// The defaults, changed by the variables `ANYRAY_ADAPTER` and `ANYRAY_TIERS`.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Ok(Self {
            adapter: variable("ANYRAY_ADAPTER"),
            tiers: variable("ANYRAY_TIERS").map(|names| names.parse()).transpose()?,
            ..Self::default()
        })
    }

    /// The adapter that these options choose.
    pub async fn choose_adapter(&self) -> Result<wgpu::Adapter, Error> {
        let mut adapters = adapters().await;
        if adapters.is_empty() {
            return Err(Error::NoAdapter);
        }
        let index = match &self.adapter {
            None => *visible_adapters(&adapters).first().ok_or(Error::AllHidden)?,
            Some(wanted) => find(&adapters, &wanted.to_lowercase()).ok_or_else(|| Error::UnknownAdapter {
                wanted: wanted.clone(),
                present: adapters.iter().map(|adapter| adapter.get_info().name).collect(),
            })?,
        };
        Ok(adapters.swap_remove(index))
    }
}

fn find(adapters: &[wgpu::Adapter], wanted: &str) -> Option<usize> {
    let first_with =
        |test: &dyn Fn(wgpu::AdapterInfo) -> bool| adapters.iter().map(wgpu::Adapter::get_info).position(test);
    match wanted.strip_prefix("cuda:") {
        Some(ordinal) => *cuda::devices_among(adapters)?.get(ordinal.parse::<usize>().ok()?)?,
        None if wanted == "cpu" => first_with(&|info| info.device_type == DeviceType::Cpu),
        None => {
            let by_index = wanted.parse().ok().filter(|&index| index < adapters.len());
            by_index.or_else(|| first_with(&|info| info.name.to_lowercase().contains(wanted)))
        }
    }
}

/// The indices of those of [`adapters`] that this process should use, the best first. NVIDIA's cards are those that CUDA
/// shows it, in CUDA's order, so `CUDA_VISIBLE_DEVICES` holds here too.
pub fn visible_adapters(adapters: &[wgpu::Adapter]) -> Vec<usize> {
    let is_nvidia: Vec<_> = adapters.iter().map(cuda::is_nvidia).collect();
    let (cards, choice) = (is_nvidia.iter().filter(|&&is| is).count(), std::env::var(cuda::VARIABLE).ok());
    // Starting CUDA takes a good part of a second, so it is asked only where its answer can matter.
    let devices = match choice.as_deref() {
        Some("" | "-1") => Some(Vec::new()),
        Some(_) if cards > 0 => cuda::devices_among(adapters),
        None if cards > 1 => cuda::devices_among(adapters).filter(|devices| devices.iter().any(Option::is_some)),
        _ => None,
    };
    devices.map_or_else(|| (0..adapters.len()).collect(), |devices| cuda::visible(&is_nvidia, &devices))
}

/// Every adapter that can run compute shaders, the fastest kind first.
pub async fn adapters() -> Vec<wgpu::Adapter> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Debug builds would otherwise load validation layers, and each indirect dispatch would cost a checking dispatch.
    descriptor.flags = wgpu::InstanceFlags::empty();
    let descriptor = descriptor.with_env();
    let backends = descriptor.backends;
    let mut adapters = wgpu::Instance::new(descriptor).enumerate_adapters(backends).await;
    adapters
        .retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// Refuses a driver that would give wrong answers without failing.
pub(crate) fn check_driver(name: &str, description: &str) -> Result<(), Error> {
    let version = description.strip_prefix("Mesa ").and_then(|version| version.split('.').next()?.parse().ok());
    match version {
        Some(version) if name == "llvmpipe" && version < LEAST_LAVAPIPE => Err(Error::OldLavapipe(version)),
        _ => Ok(()),
    }
}

impl Gpu {
    /// Opens a device of anyray's own. A software adapter is announced with a warning in the log.
    ///
    /// Such a device does not panic when it fails: the next [`Gpu::read`] or [`Gpu::finish`] returns the cause.
    pub async fn open(options: &Options) -> Result<Self, Error> {
        let adapter = options.choose_adapter().await?;
        let info = adapter.get_info();
        if info.device_type == DeviceType::Cpu {
            log::warn!("running on the CPU through the software adapter {}, which is far slower than a GPU", info.name);
        }
        let mut wanted = options.tiers.unwrap_or(Tiers::ALL).features() | OPTIONAL_FEATURES | options.features;
        if options.tiers != Some(Tiers::BASELINE) {
            wanted |= Features::MAPPABLE_PRIMARY_BUFFERS;
        }
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("anyray"),
            required_features: wanted & adapter.features(),
            required_limits: match options.tiers {
                Some(Tiers::BASELINE) => wgpu::Limits::default(),
                _ => adapter.limits(),
            },
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(Error::device)?;
        let baseline = Self::baseline(&device, &queue);
        baseline.capture_failures();
        baseline.with_tiers(options.tiers).await
    }
}

#[test]
fn only_old_lavapipes_are_refused() {
    assert_eq!(check_driver("llvmpipe", "Mesa 22.3.6 (LLVM 15.0.6)"), Err(Error::OldLavapipe(22)));
    assert_eq!(check_driver("llvmpipe", "Mesa 25.0.7-2~bpo12+1 (LLVM 15.0.6)"), Ok(()));
    assert_eq!(check_driver("radv", "Mesa 22.3.6"), Ok(()));
}
