//! A scene on the GPU, ready for any number of renders.

pub mod atlas;
mod check;
mod geometry;
mod lights;
pub mod materials;
mod sky;
mod tables;

use anyray_gpu::Gpu;
use anyray_scene::{Geometry, Material, Scene};
use glam::Affine3A;
use twox_hash::XxHash3_128;

use self::atlas::Atlas;
pub use self::geometry::build_scene;
use crate::{
    Error, Look, Sky,
    error::require,
    facing::Facing,
    features::Features,
    kernels::{AlbedoTable, Kernels, TRACING_STORAGE_BINDINGS},
    layout::{Lighting, rows_of},
};

/// About how many rays a usual picture takes.
const RAYS_ON_A_GPU: u64 = 1 << 29;
const RAYS_ON_A_CPU: u64 = 1 << 22;

/// A scene on the GPU, with its sky, ready for any number of renders.
#[derive(Debug)]
pub struct World {
    pub(crate) gpu: Gpu,
    pub(crate) structures: anyray::Scene,
    pub(crate) features: Features,
    pub(crate) kernels: Kernels,
    pub(crate) lighting: wgpu::Buffer,
    pub(crate) tables: wgpu::Buffer,
    pub(crate) words: wgpu::Buffer,
    pub(crate) atlas: [wgpu::TextureView; 2],
    pub(crate) sky_image: wgpu::TextureView,
    pub(crate) albedo_table: AlbedoTable,
    pub(crate) scene_hash: u128,
    pub(crate) sky_hash: u128,
    /// The mean over all directions and the three channels.
    pub(crate) sky_brightness: f32,
}

/// The materials that a scene's triangles really use. The others cost neither memory nor shader features.
struct Palette {
    materials: Vec<Material>,
    /// For the plain material and then each of the scene's, its index in `materials`.
    places: Vec<Option<usize>>,
    is_clay: bool,
}

impl Palette {
    fn new(scene: &Scene, look: &Look) -> Self {
        let mut materials: Vec<_> = look.clay.map(materials::matte).into_iter().collect();
        let mut places = vec![look.clay.map(|_| 0); scene.materials.len() + 1];
        for material in scene.meshes.iter().flat_map(|mesh| &mesh.geometries).flat_map(materials_in) {
            places[material.map_or(0, |index| index as usize + 1)].get_or_insert_with(|| {
                materials.push(material.map_or(Material::PLAIN, |index| scene.materials[index as usize].clone()));
                materials.len() - 1
            });
        }
        Self { materials, places, is_clay: look.clay.is_some() }
    }

    fn index(&self, material: Option<u32>) -> usize {
        self.places[material.map_or(0, |index| index as usize + 1)].expect("every material in use has a place")
    }

    fn materials_of(&self, geometry: &Geometry) -> impl Iterator<Item = &Material> {
        materials_in(geometry).map(|material| &self.materials[self.index(material)])
    }
}

fn materials_in(geometry: &Geometry) -> impl Iterator<Item = Option<u32>> {
    geometry.triangle_materials.iter().copied().map(Some).chain([geometry.material])
}

impl World {
    /// Uploads a scene, builds its acceleration structures and mip chains, and compiles kernels for what it uses.
    pub async fn new(gpu: &Gpu, scene: &Scene, look: &Look) -> Result<Self, Error> {
        check::check(scene)?;
        let is_albedo = look.clay.is_none_or(|clay| clay.to_array().iter().all(|value| (0.0..=1.0).contains(value)));
        require!(is_albedo, InvalidSetting, "the clay's albedo must be from 0 to 1");
        let palette = Palette::new(scene, look);
        let punctual = !scene.lights.is_empty();
        let hull_of = |geometry: &Geometry| {
            palette.materials_of(geometry).all(materials::can_be_hull).then(|| Facing::of(geometry).hull())?
        };
        let hulls: Vec<Vec<_>> =
            scene.meshes.iter().map(|mesh| mesh.geometries.iter().map(hull_of).collect()).collect();
        let is_opaque = |mesh: usize, geometry: usize| {
            let mut materials = palette.materials_of(&scene.meshes[mesh].geometries[geometry]);
            hulls[mesh][geometry].is_none()
                && !materials.any(|material| materials::lets_rays_through(material, punctual))
        };
        let structures =
            build_scene(gpu, scene, if gpu.is_software() { RAYS_ON_A_CPU } else { RAYS_ON_A_GPU }, is_opaque)?;
        let bindings = TRACING_STORAGE_BINDINGS + structures.context().heap_buffers().len();
        Error::at_most("storage bindings", bindings, gpu.device().limits().max_storage_buffers_per_shader_stage)?;

        let mut tables = geometry::tables_for(scene);
        let to_sky = rows_of(Affine3A::from_quat(look.up.rotation().inverse()));
        let mut lighting = Lighting { to_sky, ..Lighting::default() };
        lights::pack_punctual(&scene.lights, &mut tables, &mut lighting);
        let emitter_rates = lights::pack_emitters(scene, &palette, &mut tables, &mut lighting);
        let slots = || palette.materials.iter().flat_map(materials::textures_of);
        let atlas =
            Atlas::new(gpu, &scene.images, slots().map(|slot| (slot.texture.image, slot.reading)), &mut tables).await?;
        let mut material_rows = Vec::new();
        for (material, emitter_rate) in palette.materials.iter().zip(emitter_rates) {
            let textures = tables.push_records(&materials::texture_records(material, &atlas));
            material_rows.push(tables.push_records(&[materials::record(material, textures, emitter_rate)]));
        }
        let attributes = geometry::pack(scene, &palette, &material_rows, &hulls, &mut tables);
        let images = atlas.images().map(|image| bytemuck::cast_slice(&scene.images[image as usize].texels));
        let scene_hash =
            hash([bytemuck::cast_slice(&tables.rows), bytemuck::cast_slice(&tables.words)].into_iter().chain(images));

        let (sky_image, sky_brightness) = sky::pack(gpu, &look.sky, &mut tables, &mut lighting)?;
        let sky_hash = hash(match &look.sky {
            Sky::Color(color) => vec![bytemuck::bytes_of(color)],
            Sky::Image(image) => {
                vec![bytemuck::bytes_of(&image.width), bytemuck::cast_slice(&image.texels), bytemuck::bytes_of(&to_sky)]
            }
        });
        let (emitters, sky_is_image) = (lighting.emitter_count > 0, matches!(look.sky, Sky::Image(_)));
        let mut features = Features { attributes, emitters, punctual, sky_image: sky_is_image, ..Features::default() };
        features.hulls = hulls.iter().flatten().any(Option::is_some);
        palette.materials.iter().for_each(|material| features.add_material(material));
        let (words, tables) =
            (gpu.upload("the scene's vertices", &tables.words)?, gpu.upload("the scene's tables", &tables.rows)?);
        let world = Self {
            gpu: gpu.clone(),
            kernels: Kernels::compile(&structures, features),
            structures,
            features,
            lighting: gpu.constant(&lighting),
            tables,
            words,
            atlas: atlas.views(),
            sky_image,
            albedo_table: AlbedoTable::new(gpu, features),
            scene_hash,
            sky_hash,
            sky_brightness,
        };
        gpu.finish().await?;
        Ok(world)
    }
}

fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u128 {
    let hashes: Vec<u128> = parts.into_iter().map(XxHash3_128::oneshot).collect();
    XxHash3_128::oneshot(bytemuck::cast_slice(&hashes))
}
