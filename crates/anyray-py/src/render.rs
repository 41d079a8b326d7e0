//! Path tracing one world of a scene.

use anyray_gpu::Gpu;
use anyray_render::{Look, Passes, Rect, Settings, Shot, Sky, Up, View, World};
use anyray_scene::{Environment, Geometry, Instance, Material};
use glam::{Affine3A, DVec3, Mat4, Vec3};
use pollster::block_on;
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::{
    error::Result,
    file::File,
    picture::Picture,
    process::{Owned, detach, detach_watched},
    scene::{Parts, Scene, Vertices, mesh},
};

/// A world with its materials and its sky, ready for any number of renders.
#[pyclass(frozen, module = "anyray._native")]
pub struct Stage {
    world: Owned<World>,
    /// What views are framed round. Like `world`, it is measured from `origin`.
    layout: anyray_scene::Scene,
    origin: DVec3,
    up: Up,
    /// The index in the scene of each instance.
    #[pyo3(get)]
    instances: Vec<usize>,
}

/// `anyray._mesh.Mesh`.
#[derive(FromPyObject)]
struct PyMesh<'py> {
    vertices: Vertices<'py>,
    parts: Parts<'py>,
    color: Option<[f32; 3]>,
    has_moved: bool,
}

struct Shape<'a> {
    mesh: Precision<'a>,
    color: Option<[f32; 3]>,
    has_moved: bool,
}

enum Precision<'a> {
    Single(anyray::Mesh<'a>),
    Double(anyray::Mesh<'a, f64>),
}

/// `anyray._render.Look`.
#[derive(FromPyObject)]
struct PyLook {
    world: u32,
    mask: u8,
    env: Option<Env>,
    up: String,
    clay: Option<[f32; 3]>,
}

#[derive(FromPyObject)]
enum Env {
    Color([f32; 3]),
    File(std::path::PathBuf),
}

/// `anyray.View`: the size, the focal lengths, the centre, the rows of the pose, and whether it is orthographic.
#[derive(FromPyObject, IntoPyObject)]
struct PyView([u32; 2], [f32; 2], [f32; 2], [[f64; 4]; 4], bool);

/// `anyray._render.Sampling`.
#[derive(FromPyObject)]
struct Sampling {
    samples: [u32; 2],
    adaptive: Option<f32>,
    seed: u64,
    bounces: Option<u32>,
    crop: Option<[u32; 4]>,
    transparent: bool,
    aov: Vec<String>,
}

#[pymethods]
impl Stage {
    #[new]
    fn new(
        py: Python<'_>,
        scene: &Scene,
        meshes: Vec<PyMesh<'_>>,
        file: Option<&File>,
        look: PyLook,
    ) -> PyResult<Self> {
        let shapes: Vec<_> = meshes.iter().map(PyMesh::detached).collect::<PyResult<_>>()?;
        let up = match look.up.as_str() {
            "x" => Up::X,
            "y" => Up::Y,
            "z" => Up::Z,
            other => return Err(PyValueError::new_err(format!("up must be 'x', 'y' or 'z', not '{other}'"))),
        };
        detach(py, || {
            let sky = match &look.env {
                None => Sky::default(),
                Some(Env::Color(color)) => Sky::Color((*color).into()),
                Some(Env::File(path)) => Sky::Image(Environment::load(path)?.into()),
            };
            let mut layout = file.map(|file| file.load(false)).transpose()?.unwrap_or_default();
            let scene = scene.committed()?;
            let origin = scene.origin(look.world)?.into();
            let instances = arrange(&mut layout, &scene, &shapes, &look)?;
            let gpu: Gpu = scene.context().gpu().clone();
            drop(scene);
            let world = block_on(World::new(&gpu, &layout, &Look { sky, up, clay: look.clay.map(Vec3::from) }))?;
            layout.images = Vec::new();
            Ok(Self { world: world.into(), layout, origin, up, instances })
        })
    }

    fn views(
        &self,
        py: Python<'_>,
        size: Option<[u32; 2]>,
        eye: Option<[f64; 3]>,
        target: Option<[f64; 3]>,
        y_fov: Option<f32>,
        orbit: Option<u32>,
    ) -> PyResult<Vec<PyView>> {
        let [eye, target] = [eye, target].map(|point| point.map(|point| (DVec3::from(point) - self.origin).as_vec3()));
        let views = detach(py, || Ok(Shot { size, eye, target, y_fov, up: self.up, orbit }.views(&self.layout)?))?;
        let widen = |View { width, height, orthographic, fx, fy, cx, cy, camera_to_world }| {
            let pose = translated(camera_to_world.map(|row| row.map(f64::from)), self.origin);
            PyView([width, height], [fx, fy], [cx, cy], pose, orthographic)
        };
        Ok(views.into_iter().map(widen).collect())
    }

    /// The picture, and the exposure that suits it.
    fn render(&self, py: Python<'_>, view: PyView, sampling: Sampling) -> PyResult<(Picture, f32)> {
        let PyView([width, height], [fx, fy], [cx, cy], pose, orthographic) = view;
        let camera_to_world = translated(pose, -self.origin).map(|row| row.map(|value| value as f32));
        let view = View { width, height, orthographic, fx, fy, cx, cy, camera_to_world };
        detach_watched(py, |watch| {
            let picture = block_on(self.world.render_watched(&view, &sampling.settings(), |_| watch()))?;
            Ok((Picture(picture), block_on(self.world.exposure(&view))?))
        })
    }
}

impl PyMesh<'_> {
    fn detached(&self) -> PyResult<Shape<'_>> {
        let mesh = match &self.vertices {
            Vertices::Single(vertices) => Precision::Single(mesh(vertices, &self.parts)?),
            Vertices::Double(vertices) => Precision::Double(mesh(vertices, &self.parts)?),
        };
        Ok(Shape { mesh, color: self.color, has_moved: self.has_moved })
    }
}

impl Sampling {
    fn settings(&self) -> Settings {
        let [depth, normal, albedo, id] =
            ["depth", "normal", "albedo", "id"].map(|pass| self.aov.iter().any(|name| name == pass));
        Settings {
            samples: self.samples[0]..self.samples[1],
            noise: self.adaptive,
            seed: self.seed,
            bounces: self.bounces.unwrap_or(Settings::default().bounces),
            crop: self.crop.map(|[x, y, width, height]| Rect { x, y, width, height }),
            transparent: self.transparent,
            passes: Passes { depth, normal, albedo, id },
            schedule: None,
        }
    }
}

/// Turns `layout`, which starts as the scene's file if it has one, into one world as the GPU holds it. Returns the index
/// in the scene of each instance.
fn arrange(
    layout: &mut anyray_scene::Scene,
    scene: &anyray::Scene,
    shapes: &[Shape<'_>],
    look: &PyLook,
) -> Result<Vec<usize>> {
    for (index, shape) in shapes.iter().enumerate() {
        let centre = DVec3::from(scene.mesh_centre(index)?);
        match layout.meshes.get_mut(index) {
            Some(loaded) => {
                let pairs = loaded.geometries.iter_mut().zip(shape.geometries(centre));
                pairs.for_each(|(geometry, current)| reshape(geometry, &current, shape.has_moved));
            }
            None => {
                let material = shape.color.map(|color| {
                    layout.materials.push(Material { base_color: Vec3::from(color).extend(1.0), ..Material::PLAIN });
                    layout.materials.len() as u32 - 1
                });
                let geometries =
                    shape.geometries(centre).into_iter().map(|part| Geometry { material, ..part }).collect();
                layout.meshes.push(anyray_scene::Mesh { geometries, ..Default::default() });
            }
        }
    }
    let origin = DVec3::from(scene.origin(look.world)?).as_vec3();
    layout.lights.iter_mut().for_each(|light| light.position -= origin);
    layout.cameras.iter_mut().for_each(|camera| camera.transform.translation -= origin.to_vec3a());

    let all = scene.instances();
    let is_seen = |&index: &usize| all[index].world == look.world && all[index].mask & look.mask != 0;
    let seen: Vec<_> = (0..all.len()).filter(is_seen).collect();
    let place = |&index: &usize| {
        let mut rows = Mat4::IDENTITY.to_cols_array();
        rows[..12].copy_from_slice(&scene.recentred_transform(index)?);
        Ok(Instance { mesh: all[index].mesh, transform: Affine3A::from_mat4(Mat4::from_cols_array(&rows).transpose()) })
    };
    layout.instances = seen.iter().map(place).collect::<Result<_>>()?;
    Ok(seen)
}

impl Shape<'_> {
    fn geometries(&self, centre: DVec3) -> Vec<Geometry> {
        fn narrow<T: Copy + Into<f64>>(mesh: &anyray::Mesh<'_, T>, centre: DVec3) -> Vec<Geometry> {
            let position = |position: &[T; 3]| (DVec3::from(position.map(Into::into)) - centre).as_vec3();
            let parts = mesh.parts.iter();
            parts
                .map(|part| Geometry::new(part.positions.iter().map(position).collect(), part.triangles.into()))
                .collect()
        }
        match &self.mesh {
            Precision::Single(mesh) => narrow(mesh, centre),
            Precision::Double(mesh) => narrow(mesh, centre),
        }
    }
}

/// Moves a loaded geometry to the positions of `moved`, which has the same triangles without the seams of its textures.
fn reshape(geometry: &mut Geometry, moved: &Geometry, has_new_shape: bool) {
    for (&corner, &moved_corner) in geometry.triangles.as_flattened().iter().zip(moved.triangles.as_flattened()) {
        geometry.positions[corner as usize] = moved.positions[moved_corner as usize];
    }
    if has_new_shape {
        (geometry.normals, geometry.tangents) = (Vec::new(), Vec::new());
    }
}

fn translated(mut pose: [[f64; 4]; 4], by: DVec3) -> [[f64; 4]; 4] {
    (0..3).for_each(|axis| pose[axis][3] += by[axis]);
    pose
}
