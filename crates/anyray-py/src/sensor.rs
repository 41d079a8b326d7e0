//! Cameras and lidars on a GPU.

use anyray::Pinhole;
use numpy::PyReadonlyArray2;
use pyo3::prelude::*;

use crate::{
    device::Device,
    process::{Owned, detach},
};

#[pyclass(frozen, module = "anyray._native")]
pub struct Sensor(pub Owned<anyray::Sensor>);

#[pymethods]
impl Sensor {
    /// Each row of `beams` is an origin, the least t, a direction and the greatest t.
    #[staticmethod]
    fn beams(py: Python<'_>, device: &Device, beams: PyReadonlyArray2<'_, f32>) -> PyResult<Self> {
        let beams = bytemuck::cast_slice(beams.as_slice()?.as_chunks::<8>().0);
        detach(py, || Ok(Self(anyray::Sensor::beams(&device.gpu, beams)?.into())))
    }

    #[staticmethod]
    fn pinhole(
        py: Python<'_>,
        device: &Device,
        size: [u32; 2],
        focal: [f32; 2],
        centre: [f32; 2],
        y_down: bool,
        depths: [f32; 2],
    ) -> PyResult<Self> {
        let camera = Pinhole { size, focal, centre, y_down, range: depths[0]..depths[1] };
        detach(py, || Ok(Self(anyray::Sensor::pinhole(&device.gpu, &camera)?.into())))
    }
}
