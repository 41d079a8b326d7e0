//! `anyray._native`, the compiled half of the Python package. `python/anyray` checks and shapes the arguments, and
//! `python/anyray/_native.pyi` describes what is here.

mod device;
mod error;
mod file;
mod picture;
mod process;
mod rays;
mod render;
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
        picture::{merge, picture_names, save, to_srgb8},
        process::check_process,
        render::Stage,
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
