//! Listing and opening GPUs.

use std::sync::{Mutex, PoisonError};

use anyray_gpu::{Gpu, Options};
use pollster::block_on;
use pyo3::prelude::*;

use crate::process::detach;

/// Each adapter that has been asked for. They stay open, so that scenes share kernels and scratch memory, and so that
/// no driver is shut down under a daemon thread as the interpreter exits.
static OPENED: Mutex<Vec<(Option<String>, Gpu)>> = Mutex::new(Vec::new());

#[pyclass(frozen, module = "anyray._native")]
pub struct Device {
    pub gpu: Gpu,
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python<'_>, adapter: Option<String>) -> PyResult<Self> {
        detach(py, || {
            let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some((_, gpu)) = opened.iter().find(|(known, gpu)| *known == adapter && gpu.check().is_ok()) {
                return Ok(Self { gpu: gpu.clone() });
            }
            let defaults = Options::from_env()?;
            let gpu = block_on(Gpu::open(&Options { adapter: adapter.clone().or(defaults.adapter), ..defaults }))?;
            opened.push((adapter, gpu.clone()));
            Ok(Self { gpu })
        })
    }

    #[getter]
    fn name(&self) -> String {
        self.gpu.device().adapter_info().name
    }

    #[getter]
    fn is_software(&self) -> bool {
        self.gpu.is_software()
    }

    #[getter]
    fn default_spp(&self) -> u32 {
        anyray_render::Settings::default_spp(self.gpu.is_software())
    }
}

/// The number, name, kind and back end of each adapter that this process should use.
#[pyfunction]
pub fn adapters(py: Python<'_>) -> PyResult<Vec<(usize, String, String, String)>> {
    detach(py, || {
        let adapters = block_on(anyray_gpu::adapters());
        if adapters.is_empty() {
            return Err(anyray_gpu::Error::NoAdapter.into());
        }
        let describe = |number: usize| {
            let info = adapters[number].get_info();
            (number, info.name, format!("{:?}", info.device_type), info.backend.to_string())
        };
        Ok(anyray_gpu::visible_adapters(&adapters).into_iter().map(describe).collect())
    })
}
