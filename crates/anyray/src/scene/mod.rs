//! Scenes in host memory: meshes, their instances in one world or many, and casts at them.

mod arena;
mod bounds;
mod contains;
mod hits;
mod meshes;
mod pack;
mod parallel;
mod queries;
mod rays;
mod sections;
mod sensor;
mod settle;
mod stream;
mod upload;
mod worlds;

use std::collections::HashMap;

use anyray_gpu::Gpu;
use glam::DVec3;

use self::{arena::Arena, meshes::StoredMesh, settle::Site, worlds::World};
pub use self::{
    hits::{AllHits, Columns, Hits},
    meshes::{Mesh, MeshPart},
    rays::{Rays, WorldRay},
    sensor::{Pinhole, Pose, Sensor},
    worlds::Instance,
};
use crate::{Blas, Context, ContextOptions, Error, Path, Tlas, build};

/// A million worlds take 2 GiB of structures even when each holds next to nothing.
const MAX_WORLDS: u32 = 1 << 20;

/// f32 or f64.
pub trait Coordinate: Copy + Into<f64> + Sync {}
impl Coordinate for f32 {}
impl Coordinate for f64 {}

/// What is fixed when a [`Scene`] is made.
#[derive(Clone, Debug)]
pub struct SceneOptions {
    /// How many worlds it has. They share its meshes, and a ray sees the instances of only one.
    pub worlds: u32,
    /// Moves meshes and worlds that are far from the origin next to it, so that f64 coordinates keep their precision in
    /// the GPU's f32. The scene's own casts hide this; other users of [`Scene::tlas`] subtract [`Scene::origin`].
    pub recentre: bool,
    /// Whether meshes get the fast build or the one that traces faster.
    pub flags: wgpu::AccelerationStructureFlags,
}

impl Default for SceneOptions {
    fn default() -> Self {
        Self { worlds: 1, recentre: true, flags: wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE }
    }
}

/// Meshes and their instances on the GPU. Change it, [commit](Self::commit) the changes, and cast rays at it.
///
/// A call that returns an error changes nothing.
///
/// ```
/// use anyray::{Columns, Gpu, Instance, Mesh, Options, Pose, Ray, Rays, Scene, SceneOptions, Sensor};
///
/// # pollster::block_on(async {
/// let gpu = Gpu::open(&Options::from_env()?).await?;
/// let mut scene = Scene::new(&gpu, &SceneOptions { worlds: 2, ..SceneOptions::default() })?;
/// let wall = scene.add_mesh(&Mesh::new(&[[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]], &[[0, 1, 2]]))?;
/// scene.add_instances(&[0, 1].map(|world| Instance { world, ..Instance::of(wall) }))?;
/// let at = |z: f64| [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, z];
/// scene.set_transforms(&[0, 1], &[at(2.0), at(4.0)])?;
/// scene.commit()?;
///
/// let rangefinder = Sensor::beams(&gpu, &[Ray::new([0.0; 3], [0.0, 0.0, 1.0])])?;
/// let poses = [0, 1].map(|world| Pose { transform: at(0.0), world });
/// let mut t = [0.0; 2];
/// scene.cast_into(Rays::from_sensor(&rangefinder, &poses), Columns { t: &mut t, ..Columns::default() }).await?;
/// assert_eq!(t, [2.0, 4.0]);
/// # Ok::<(), anyray::Error>(()) }).unwrap();
/// ```
#[derive(Debug)]
pub struct Scene {
    context: Context,
    options: SceneOptions,
    arena: Arena,
    site_centres: HashMap<Site, DVec3>,
    meshes: Vec<StoredMesh>,
    instances: Vec<Instance<f64>>,
    worlds: Vec<World>,
    /// Where instances travel to the builder.
    instance_buffer: wgpu::Buffer,
    /// The traversal flags that every world has.
    traversal_flags: u32,
    is_committed: bool,
}

impl Scene {
    /// An empty scene.
    pub fn new(gpu: &Gpu, options: &SceneOptions) -> Result<Self, Error> {
        Error::check_limit("the number of worlds", options.worlds, MAX_WORLDS)?;
        if options.worlds == 0 {
            return Err(Error::Mismatch("a scene has at least one world"));
        }
        let mut scene = Self {
            context: new_context(gpu, 1)?,
            options: options.clone(),
            arena: Arena::default(),
            site_centres: HashMap::new(),
            meshes: Vec::new(),
            instances: Vec::new(),
            worlds: Vec::new(),
            instance_buffer: gpu.buffer("the instances", 0)?,
            traversal_flags: 0,
            is_committed: false,
        };
        scene.worlds = scene.with_room(|scene| (0..options.worlds).map(|_| World::new(&scene.context)).collect())?;
        Ok(scene)
    }

    /// A committed scene of one world, in its own coordinates, whose vertices never move. It does not wait for the GPU.
    pub fn build(gpu: &Gpu, meshes: &[Mesh<'_>], instances: &[Instance]) -> Result<Self, Error> {
        Self::build_with(gpu, meshes, instances, wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD)
    }

    /// [`Self::build`] with a choice of [`SceneOptions::flags`].
    pub fn build_with(
        gpu: &Gpu,
        meshes: &[Mesh<'_>],
        instances: &[Instance],
        flags: wgpu::AccelerationStructureFlags,
    ) -> Result<Self, Error> {
        let mut scene = Self::new(gpu, &SceneOptions { worlds: 1, recentre: false, flags })?;
        meshes.iter().try_for_each(|mesh| scene.add_mesh(mesh).map(drop))?;
        scene.add_instances(instances)?;
        scene.commit()?;
        scene.release_geometry();
        Ok(scene)
    }

    /// Submits the builds and refits that the changes since the last commit call for. It does not wait for them.
    pub fn commit(&mut self) -> Result<(), Error> {
        if !self.is_committed {
            self.with_room(Self::grow_worlds)?;
            self.settle_meshes();
            self.mark_worlds_of_changed_meshes();
            self.build_meshes()?;
            self.build_worlds()?;
            self.is_committed = true;
        }
        Ok(())
    }

    /// Whether it is ready for rays: committed, and not changed since.
    pub fn is_committed(&self) -> bool {
        self.is_committed
    }

    /// The context that holds the scene, for casts over GPU buffers and for shaders that walk it. A scene that outgrows
    /// its heap moves to another context.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// The first world's top level.
    pub fn tlas(&self) -> &Tlas {
        &self.worlds[0].tlas
    }

    /// The top level of each world.
    pub fn worlds(&self) -> impl ExactSizeIterator<Item = &Tlas> {
        self.worlds.iter().map(|world| &world.tlas)
    }

    /// The bottom level of each mesh, or several for one that is too large for one build. A top level then has an
    /// instance of each, so a shader finds the scene's index for an instance in its custom data.
    pub fn meshes(&self) -> impl Iterator<Item = &Blas> {
        self.meshes.iter().flat_map(|mesh| &mesh.sections).map(|section| &section.blas)
    }

    fn gpu(&self) -> &Gpu {
        self.context.gpu()
    }

    /// Runs `allocate`, again in a heap of more bindings whenever this one is full. Each binding slows every ray a
    /// little, so a scene starts with one.
    fn with_room<T>(&mut self, allocate: impl Fn(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        // A cast at many worlds binds one more buffer than the builder does.
        let bindings = self.gpu().device().limits().max_storage_buffers_per_shader_stage;
        let most = Context::max_heap_bindings(self.gpu())
            .min(bindings - build::OTHER_BINDINGS - u32::from(self.options.worlds > 1));
        loop {
            match allocate(self) {
                Err(Error::HeapFull { bindings, .. }) if bindings < most && self.has_geometry() => {
                    self.move_to(new_context(self.gpu(), most.min(2 * bindings))?)?;
                }
                result => return result,
            }
        }
    }

    fn move_to(&mut self, context: Context) -> Result<(), Error> {
        let meshes =
            self.meshes.iter().map(|mesh| mesh.with_new_blas(&context, mesh.flags)).collect::<Result<_, _>>()?;
        let worlds = self.worlds.iter().map(|world| world.moved_to(&context)).collect::<Result<_, _>>()?;
        (self.context, self.meshes, self.worlds, self.is_committed) = (context, meshes, worlds, false);
        Ok(())
    }
}

fn new_context(gpu: &Gpu, heap_bindings: u32) -> Result<Context, Error> {
    Context::with_options(gpu, &ContextOptions { heap_bindings, path: Some(Path::Software), ..Default::default() })
}
