//! Rendered pictures as arrays, and back again for merging and saving.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn};
use pyo3::{
    exceptions::{PyOSError, PyValueError},
    prelude::*,
    types::PyTuple,
};

use crate::{process::detach, scene::rows};

/// In Python, `anyray._picture.Planes`: the size, the flat passes, and what it was made from, as JSON.
pub struct Picture(pub anyray_render::Picture);

type Plane<'py, T = f32> = PyReadonlyArrayDyn<'py, T>;
type Planes<'py> = (u32, u32, Plane<'py>, Plane<'py>, Plane<'py>, Plane<'py>, Plane<'py, i32>, String);

impl<'py> IntoPyObject<'py> for Picture {
    type Target = PyTuple;
    type Output = Bound<'py, PyTuple>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let anyray_render::Picture { width, height, color, depth, normal, albedo, id, origin } = self.0;
        let planes = [color.into_flattened(), depth, normal.into_flattened(), albedo.into_flattened()];
        let [color, depth, normal, albedo] = planes.map(|plane| plane.into_pyarray(py));
        let id = bytemuck::cast_vec::<_, i32>(id).into_pyarray(py);
        (width, height, color, depth, normal, albedo, id, serde_json::json!(origin).to_string()).into_pyobject(py)
    }
}

impl<'py> FromPyObject<'_, 'py> for Picture {
    type Error = PyErr;

    fn extract(planes: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (width, height, color, depth, normal, albedo, id, origin): Planes<'py> = planes.extract()?;
        let picture = anyray_render::Picture {
            width,
            height,
            color: rows(&color)?.into(),
            depth: depth.as_slice()?.into(),
            normal: rows(&normal)?.into(),
            albedo: rows(&albedo)?.into(),
            id: bytemuck::cast_slice(id.as_slice()?).into(),
            origin: serde_json::from_str(&origin).map_err(|error| PyValueError::new_err(error.to_string()))?,
        };
        let pixels = width as usize * height as usize;
        let passes = [picture.depth.len(), picture.normal.len(), picture.albedo.len(), picture.id.len()];
        if picture.color.len() != pixels || passes.iter().any(|&length| length != 0 && length != pixels) {
            return Err(PyValueError::new_err("a picture's passes differ in size"));
        }
        Ok(Self(picture))
    }
}

#[pyfunction]
pub fn merge(py: Python<'_>, parts: Vec<Picture>) -> PyResult<Picture> {
    detach(py, || Ok(Picture(anyray_render::Picture::merge(parts.into_iter().map(|part| part.0).collect())?)))
}

#[pyfunction]
pub fn to_srgb8(py: Python<'_>, picture: Picture, exposure: f32) -> Bound<'_, PyArray1<u8>> {
    py.detach(|| picture.0.to_srgb8(exposure)).into_flattened().into_pyarray(py)
}

#[pyfunction]
pub fn save(py: Python<'_>, picture: Picture, exposure: f32, path: PathBuf) -> PyResult<()> {
    let failure = |error| PyOSError::new_err(format!("{error:#}"));
    detach(py, || Ok(anyray_cli::save_picture(&picture.0, exposure, &path).map_err(failure)?))
}

/// The names that `anyray render` gives the pictures of these scenes.
#[pyfunction]
pub fn picture_names(scenes: Vec<PathBuf>) -> Vec<std::ffi::OsString> {
    anyray_cli::distinct_names(&scenes)
}
