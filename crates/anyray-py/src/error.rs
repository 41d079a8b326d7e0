//! Which Python exception each of the libraries' errors becomes.

use std::io;

use pyo3::{
    PyErr, create_exception,
    exceptions::{PyMemoryError, PyRuntimeError, PyValueError},
};

create_exception!(
    anyray,
    GpuError,
    PyRuntimeError,
    "There is no usable GPU, it failed, or the job is past its limits."
);

/// An exception that `?` makes from any of the libraries' errors.
pub struct Error(PyErr);

pub type Result<T> = std::result::Result<T, Error>;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<anyray_gpu::Error> for Error {
    fn from(error: anyray_gpu::Error) -> Self {
        Self(match error {
            anyray_gpu::Error::UnknownAdapter { .. } => PyValueError::new_err(format!("device: {error}")),
            _ => GpuError::new_err(error.to_string()),
        })
    }
}

impl From<anyray::Error> for Error {
    fn from(error: anyray::Error) -> Self {
        match error {
            anyray::Error::Gpu(error) => error.into(),
            anyray::Error::HeapFull { .. } | anyray::Error::Sort(_) => Self(GpuError::new_err(error.to_string())),
            anyray::Error::OutOfMemory { .. } => Self(PyMemoryError::new_err(error.to_string())),
            _ => Self(PyValueError::new_err(error.to_string())),
        }
    }
}

impl From<anyray_scene::Error> for Error {
    fn from(error: anyray_scene::Error) -> Self {
        use anyray_scene::ErrorKind::{MissingResource, Unreadable};
        Self(match &error.kind {
            Unreadable(cause) | MissingResource { cause, .. } => io::Error::new(cause.kind(), error.to_string()).into(),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl From<anyray_render::Error> for Error {
    fn from(error: anyray_render::Error) -> Self {
        use anyray_render::Error::{Build, Gpu, ImageTooLarge, Mip, TooMany};
        match error {
            Gpu(error) => error.into(),
            Build(error) => error.into(),
            Mip(_) | ImageTooLarge { .. } | TooMany { .. } => Self(GpuError::new_err(error.to_string())),
            _ => Self(PyValueError::new_err(error.to_string())),
        }
    }
}
