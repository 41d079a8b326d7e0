//! `anyray._native`, the compiled half of the Python package. `python/anyray` checks and shapes the arguments, and
//! `python/anyray/_native.pyi` describes what is here.
#![cfg(feature = "extension")]

mod device;
mod error;
mod file;
mod process;
mod rays;
mod scene;
mod sensor;
mod strided;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        device::{Device, adapters},
        error::GpuError,
        file::File,
        process::check_process,
        scene::Scene,
        sensor::Sensor,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `anyray` command, and returns its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
        crate::process::detach(py, || Ok(anyray_cli::run(arguments)))
    }
}
