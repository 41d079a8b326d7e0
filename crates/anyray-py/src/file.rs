//! A scene file, whose geometry is loaded at once and whose materials only when it is rendered or sent away.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use anyray_scene::{Bundle, LoadOptions, Scene};
use glam::Mat4;
use numpy::{IntoPyArray, PyArray1};
use pyo3::{prelude::*, types::PyBytes};

use crate::{error::Result, process::detach};

#[pyclass(frozen, module = "anyray._native")]
pub struct File {
    bundle: Mutex<Bundle>,
    time: Option<f32>,
}

/// The flat vertices and triangles of each part of each mesh, each instance's mesh and flat 4x4 matrix, and warnings.
#[derive(IntoPyObject)]
struct Contents<'py>(Vec<Vec<Part<'py>>>, Vec<usize>, Bound<'py, PyArray1<f32>>, Vec<String>);

type Part<'py> = (Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<u32>>);
type Arguments = (String, Vec<u8>, BTreeMap<String, Vec<u8>>, Option<f32>);

#[pymethods]
impl File {
    #[new]
    fn new(name: String, bytes: &[u8], resources: BTreeMap<String, Bound<'_, PyBytes>>, time: Option<f32>) -> Self {
        let resources = resources.into_iter().map(|(name, bytes)| (name, bytes.as_bytes().to_vec())).collect();
        Self { bundle: Mutex::new(Bundle { name, bytes: bytes.to_vec(), resources, folder: None }), time }
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, time: Option<f32>) -> PyResult<Self> {
        detach(py, || Ok(Self { bundle: Mutex::new(Bundle::read(path)?), time }))
    }

    fn geometry<'py>(&self, py: Python<'py>) -> PyResult<Contents<'py>> {
        let Scene { meshes, instances, warnings, .. } = detach(py, || self.load(true))?;
        let part = |part: anyray_scene::Geometry| {
            (bytemuck::cast_vec(part.positions).into_pyarray(py), part.triangles.into_flattened().into_pyarray(py))
        };
        let meshes = meshes.into_iter().map(|mesh| mesh.geometries.into_iter().map(part).collect()).collect();
        let rows = instances.iter().flat_map(|instance| Mat4::from(instance.transform).transpose().to_cols_array());
        let placed = instances.iter().map(|instance| instance.mesh).collect();
        Ok(Contents(meshes, placed, PyArray1::from_iter(py, rows), warnings))
    }

    /// A pickle holds the textures too. One that is missing is an error only for whoever renders it.
    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<Arguments> {
        detach(py, || {
            _ = self.load(false);
            let Bundle { name, bytes, resources, .. } = self.bundle().clone();
            Ok((name, bytes, resources, self.time))
        })
    }
}

impl File {
    pub fn load(&self, geometry_only: bool) -> Result<Scene> {
        Ok(self.bundle().load(LoadOptions { geometry_only, time: self.time })?)
    }

    fn bundle(&self) -> MutexGuard<'_, Bundle> {
        self.bundle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
