use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{
    Error, Tiers, adapter::check_driver, kernels::Kernels, memory::Memory, self_test, staging::Pair, timing::Stages,
};

/// A device, the tiers in use on it, and the kernels and scratch memory kept for it. Clones share all of these.
#[derive(Clone, Debug)]
pub struct Gpu {
    device: wgpu::Device,
    queue: wgpu::Queue,
    tiers: Tiers,
    software: bool,
    failure: Arc<OnceLock<String>>,
    pub(crate) shared: Arc<Shared>,
}

#[derive(Debug, Default)]
pub(crate) struct Shared {
    pub kernels: Mutex<Kernels>,
    pub memory: Mutex<Memory>,
    pub idle_pairs: Mutex<Vec<Pair>>,
    pub stages: Mutex<Option<Stages>>,
}

/// Locks a cache, which stays sound even if another thread panicked while holding it.
pub(crate) fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Gpu {
    /// Wraps the caller's device, on the fastest tiers that its features allow and that pass their self-tests.
    ///
    /// To have them all, request `Tiers::ALL.features() & adapter.features()`.
    pub async fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self, Error> {
        Self::baseline(device, queue).with_tiers(None).await
    }

    /// Wraps the caller's device on the baseline tier, which needs no self-test and so no wait.
    pub fn baseline(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self {
            device: device.clone(),
            queue: queue.clone(),
            tiers: Tiers::BASELINE,
            software: device.adapter_info().device_type == wgpu::DeviceType::Cpu,
            failure: Arc::default(),
            shared: Arc::default(),
        }
    }

    /// The same device on the `forced` tiers, or on the fastest that work if there are none.
    pub async fn with_tiers(&self, forced: Option<Tiers>) -> Result<Self, Error> {
        let info = self.device.adapter_info();
        check_driver(&info.driver, &info.driver_info)?;
        // A CPU converts each f16 to f32 and back, so that tier only slows it.
        let wanted = forced.unwrap_or(Tiers { f16: !self.software, ..Tiers::ALL });
        let usable = self_test(self, wanted).await?.passed;
        if forced.is_some() && usable != wanted {
            return Err(Error::TierUnavailable { adapter: info.name, wanted, usable });
        }
        Ok(Self { tiers: usable, ..self.clone() })
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The tiers that kernels may use.
    pub fn tiers(&self) -> Tiers {
        self.tiers
    }

    /// Whether the adapter is a CPU that imitates a GPU.
    pub fn is_software(&self) -> bool {
        self.software
    }

    /// Submits what `record` puts in a fresh encoder, without waiting for it, and passes on its result.
    pub fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    /// Keeps the first error or loss of the device for [`Self::check`], in place of wgpu's panic.
    pub(crate) fn capture_failures(&self) {
        let failure = self.failure.clone();
        self.device.on_uncaptured_error(Arc::new(move |error| _ = failure.set(error.to_string())));
        let failure = self.failure.clone();
        self.device.set_device_lost_callback(move |_, cause| _ = failure.set(format!("the device was lost: {cause}")));
    }

    /// The first failure of a device that [`Gpu::open`] opened. Nothing that it computed afterwards can be trusted.
    pub fn check(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::device(cause)))
    }
}
