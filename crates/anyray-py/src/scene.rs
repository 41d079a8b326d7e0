//! A scene that any number of threads may cast at and change.

use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use anyray::{AllHits, Columns, Coordinate, Instance, Mesh, MeshPart, Rays, SceneOptions};
use bytemuck::{Pod, cast_slice_mut, cast_vec};
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pollster::block_on;
use pyo3::{
    IntoPyObjectExt,
    exceptions::PyValueError,
    prelude::*,
    types::{PyDict, PyTuple},
};

use crate::{
    device::Device,
    error::Result,
    process::{Owned, detach, detach_watched},
    rays::Source,
};

type In<'py, T> = PyReadonlyArrayDyn<'py, T>;

#[pyclass(frozen, module = "anyray._native")]
pub struct Scene(Owned<RwLock<anyray::Scene>>);

#[derive(FromPyObject)]
pub enum Vertices<'py> {
    Single(In<'py, f32>),
    Double(In<'py, f64>),
}

/// Each part's number of vertices, and its triangles.
pub type Parts<'py> = Vec<(usize, In<'py, u32>)>;

#[pymethods]
impl Scene {
    #[new]
    fn new(py: Python<'_>, device: &Device, worlds: u32) -> PyResult<Self> {
        let options = SceneOptions { worlds, ..SceneOptions::default() };
        detach(py, || Ok(Self(RwLock::new(anyray::Scene::new(&device.gpu, &options)?).into())))
    }

    fn add_mesh(&self, py: Python<'_>, vertices: Vertices<'_>, parts: Parts<'_>) -> PyResult<usize> {
        match &vertices {
            Vertices::Single(vertices) => {
                mesh(vertices, &parts).and_then(|mesh| self.change(py, |s| s.add_mesh(&mesh)))
            }
            Vertices::Double(vertices) => {
                mesh(vertices, &parts).and_then(|mesh| self.change(py, |s| s.add_mesh(&mesh)))
            }
        }
    }

    fn set_vertices(&self, py: Python<'_>, mesh: usize, vertices: Vertices<'_>) -> PyResult<()> {
        match &vertices {
            Vertices::Single(vertices) => {
                rows(vertices).and_then(|rows| self.change(py, |s| s.set_vertices(mesh, rows)))
            }
            Vertices::Double(vertices) => {
                rows(vertices).and_then(|rows| self.change(py, |s| s.set_vertices(mesh, rows)))
            }
        }
    }

    fn rebuild(&self, py: Python<'_>, mesh: usize) -> PyResult<()> {
        self.change(py, |scene| scene.rebuild(mesh))
    }

    /// Returns the first new instance's index.
    fn add_instances(
        &self,
        meshes: In<'_, u32>,
        transforms: In<'_, f64>,
        masks: In<'_, u8>,
        worlds: In<'_, u32>,
    ) -> PyResult<usize> {
        let fields = meshes.as_slice()?.iter().zip(rows(&transforms)?).zip(masks.as_slice()?).zip(worlds.as_slice()?);
        let instances: Vec<_> = fields
            .map(|(((&mesh, &transform), &mask), &world)| Instance { mesh: mesh as usize, transform, mask, world })
            .collect();
        Ok(self.change(meshes.py(), |scene| scene.add_instances(&instances))?.start)
    }

    fn set_transforms(&self, py: Python<'_>, instances: In<'_, u32>, transforms: In<'_, f64>) -> PyResult<()> {
        let (instances, transforms) = (instances.as_slice()?, rows(&transforms)?);
        self.change(py, |scene| scene.set_transforms(instances, transforms))
    }

    fn set_masks(&self, py: Python<'_>, instances: In<'_, u32>, masks: In<'_, u8>) -> PyResult<()> {
        let (instances, masks) = (instances.as_slice()?, masks.as_slice()?);
        self.change(py, |scene| scene.set_masks(instances, masks))
    }

    /// The flat arrays that `add_instances` takes.
    fn instances<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let all = detach(py, || Ok(self.read().instances().to_vec()))?;
        let meshes = PyArray1::from_iter(py, all.iter().map(|instance| instance.mesh as u32));
        let transforms = PyArray1::from_iter(py, all.iter().flat_map(|instance| instance.transform));
        let masks = PyArray1::from_iter(py, all.iter().map(|instance| instance.mask));
        let worlds = PyArray1::from_iter(py, all.iter().map(|instance| instance.world));
        (meshes, transforms, masks, worlds).into_pyobject(py)
    }

    /// Fills the arrays of `out`, which are named as the fields of `Columns`.
    fn cast(&self, source: Source<'_>, mask: u8, any_hit: bool, out: &Bound<'_, PyDict>) -> PyResult<()> {
        let [mut t, mut uv, mut normal] = outputs::<f32, _>(out, ["t", "uv", "normal"])?;
        let [mut primitive, mut geometry, mut instance] =
            outputs::<i32, _>(out, ["primitive", "geometry", "instance"])?;
        let [mut is_hit] = outputs::<u8, _>(out, ["is_hit"])?;
        let columns = Columns {
            t: column(&mut t)?,
            primitive: column(&mut primitive)?,
            geometry: column(&mut geometry)?,
            instance: column(&mut instance)?,
            uv: column(&mut uv)?,
            normal: column(&mut normal)?,
            is_hit: column(&mut is_hit)?,
        };
        self.ask(out.py(), &source, mask, |scene, rays| {
            if any_hit {
                block_on(scene.cast_any_into(rays, columns))
            } else {
                block_on(scene.cast_into(rays, columns))
            }
        })
    }

    fn count(
        &self,
        py: Python<'_>,
        source: Source<'_>,
        mask: u8,
        mut out: PyReadwriteArrayDyn<'_, i32>,
    ) -> PyResult<()> {
        let counts = cast_slice_mut(out.as_slice_mut()?);
        self.ask(py, &source, mask, |scene, rays| block_on(scene.count_into(rays, counts)))
    }

    /// The flat arrays `t`, `primitive`, `geometry`, `instance`, `uv`, `normal` and `ray`.
    fn cast_all<'py>(
        &self,
        py: Python<'py>,
        source: Source<'py>,
        mask: u8,
        with_surface: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let AllHits { rays, rows } = self.ask(py, &source, mask, |scene, rays| {
            if with_surface { block_on(scene.cast_all(rays)) } else { block_on(scene.cast_all_ids(rays)) }
        })?;
        let [t, uv, normal] =
            [rows.t, rows.uv.into_flattened(), rows.normal.into_flattened()].map(|v| v.into_pyarray(py));
        let [primitive, geometry, instance] =
            [rows.primitive, rows.geometry, rows.instance].map(|ids| cast_vec::<_, i32>(ids).into_pyarray(py));
        (t, primitive, geometry, instance, uv, normal, cast_vec::<_, i64>(rays).into_pyarray(py)).into_bound_py_any(py)
    }

    fn contains<'py>(&self, py: Python<'py>, source: Source<'py>, mask: u8) -> PyResult<Bound<'py, PyArray1<bool>>> {
        Ok(self.ask(py, &source, mask, |scene, points| block_on(scene.contains(points)))?.into_pyarray(py))
    }
}

impl Scene {
    /// The scene with every change so far committed.
    pub fn committed(&self) -> Result<RwLockReadGuard<'_, anyray::Scene>> {
        if let Some(scene) = Some(self.read()).filter(|scene| scene.is_committed()) {
            return Ok(scene);
        }
        let mut scene = self.write();
        scene.commit()?;
        Ok(RwLockWriteGuard::downgrade(scene))
    }

    fn read(&self) -> RwLockReadGuard<'_, anyray::Scene> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, anyray::Scene> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T: Send>(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&mut anyray::Scene) -> std::result::Result<T, anyray::Error> + Send,
    ) -> PyResult<T> {
        detach(py, || Ok(change(&mut self.write())?))
    }

    fn ask<T: Send>(
        &self,
        py: Python<'_>,
        source: &Source<'_>,
        mask: u8,
        query: impl FnOnce(&anyray::Scene, Rays<'_>) -> std::result::Result<T, anyray::Error> + Send,
    ) -> PyResult<T> {
        let source = &source.detached()?;
        detach_watched(py, |watch| Ok(query(&*self.committed()?, source.rays().mask(mask).watch(watch))?))
    }
}

pub fn rows<'a, T: Element, const N: usize>(array: &'a In<'_, T>) -> PyResult<&'a [[T; N]]> {
    Ok(array.as_slice()?.as_chunks().0)
}

pub fn mesh<'a, T: Element + Coordinate>(vertices: &'a In<'_, T>, parts: &'a Parts<'_>) -> PyResult<Mesh<'a, T>> {
    let mut rest = rows(vertices)?;
    let part = |(count, triangles): &'a (usize, In<'_, u32>)| {
        let positions = rest.split_off(..*count).ok_or_else(|| PyValueError::new_err("a part lacks vertices"))?;
        Ok(MeshPart { positions, triangles: rows(triangles)?, is_opaque: true })
    };
    Ok(Mesh { parts: parts.iter().map(part).collect::<PyResult<_>>()? })
}

fn outputs<'py, T: Element, const N: usize>(
    out: &Bound<'py, PyDict>,
    names: [&str; N],
) -> PyResult<[Option<PyReadwriteArrayDyn<'py, T>>; N]> {
    let mut arrays = [const { None }; N];
    for (array, name) in arrays.iter_mut().zip(names) {
        *array = out.get_item(name)?.map(|found| found.extract()).transpose()?;
    }
    Ok(arrays)
}

fn column<'a, T: Element + Pod, U: Pod>(array: &'a mut Option<PyReadwriteArrayDyn<'_, T>>) -> PyResult<&'a mut [U]> {
    Ok(match array {
        Some(array) => cast_slice_mut(array.as_slice_mut()?),
        None => &mut [],
    })
}
