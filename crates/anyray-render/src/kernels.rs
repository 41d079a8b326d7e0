//! The stages' shaders, and what each of them binds.

use anyray::traversal::{
    self, ANYRAY_FORCE_NO_OPAQUE, ANYRAY_FORCE_OPAQUE, ANYRAY_SKIP_AABBS, ANYRAY_TERMINATE_ON_FIRST_HIT,
};
use anyray_gpu::{Gpu, Module, Plan, Shader, WORKGROUP_INDEX, Workgroups};
use wgpu::TextureUsages;

use crate::{
    features::Features,
    layout::{ALBEDO_LAYERS, ALBEDO_SIZE, CONSTANTS, Frame, Lighting, RECORDS, Wave},
    world::atlas::texture_descriptor,
};

/// Declares everything that a stage can bind. A resource's binding number is its place in the list.
macro_rules! resources {
    ($($resource:ident: $declaration:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Resource {
            $($resource,)*
        }

        pub const RESOURCES: &[Resource] = &[$(Resource::$resource),*];

        static BINDINGS: Module = Module::generated("render_bindings", &[Frame::WGSL, Lighting::WGSL, Wave::WGSL], || {
            [$(format!("@group(0) @binding({}) {};\n", Resource::$resource as u32, $declaration)),*].concat()
        });
    };
}

resources! {
    Frame: "var<uniform> frame: Frame",
    Lighting: "var<uniform> lighting: Lighting",
    Control: "var<storage, read_write> control: Control",
    Pixels: "var<storage> pixels: array<u32>",
    Paths: "var<storage, read_write> paths: array<vec4u>",
    NextPaths: "var<storage, read_write> next_paths: array<vec4u>",
    Shadows: "var<storage, read_write> shadows: array<vec4u>",
    Film: "var<storage, read_write> film: array<atomic<u32>>",
    Developed: "var<storage, read_write> developed: array<u32>",
    Tables: "var<storage> tables: array<vec4u>",
    Words: "var<storage> words: array<u32>",
    Atlas: "var atlas: texture_2d_array<f32>",
    SrgbAtlas: "var srgb_atlas: texture_2d_array<f32>",
    SkyImage: "var sky_image: texture_2d<f32>",
    AlbedoTable: "var albedo_table: texture_3d<f32>",
    LinearSampler: "var linear_sampler: sampler",
}

macro_rules! module {
    ($folder:literal, $file:literal $(, $import:expr)*) => {
        Module::new(concat!("render_", $file), &[$($import),*], include_str!(concat!("shaders/", $folder, $file, ".wgsl")))
    };
}

static MATH: Module = module!("", "math", &CONSTANTS);
static RANDOM: Module = module!("", "random");
static QUEUES: Module = module!("", "queues", &MATH, &BINDINGS);
static FILM: Module = module!("", "film", &QUEUES);

static SURFACE: Module = module!("scene/", "surface", &QUEUES, &RECORDS);
static TEXTURE: Module = module!("scene/", "texture", &SURFACE);
static MATERIAL: Module = module!("scene/", "material", &TEXTURE);
static OPACITY: Module = module!("scene/", "opacity", &MATERIAL, &MICROFACET, &RANDOM);

static MICROFACET: Module = module!("scatter/", "microfacet", &MATH);
static ALBEDO_AXES: Module = module!("scatter/", "albedo_axes", &MICROFACET);
static LAYERS: Module = module!("scatter/", "layers", &ALBEDO_AXES, &QUEUES, &RECORDS);
pub static BSDF: Module = module!("scatter/", "bsdf", &LAYERS, &RANDOM);

static DISTRIBUTION: Module = module!("light/", "distribution", &QUEUES);
static SKY: Module = module!("light/", "sky", &DISTRIBUTION);
static DIRECT: Module = module!("light/", "direct", &SKY, &MATERIAL, &RANDOM);
static INTEGRATOR: Module = module!("", "integrator", &BSDF, &DIRECT, &FILM);

static RAYS: Module = module!("trace/", "rays", &OPACITY);
static ONE_EACH: Module = module!("trace/", "one_each");
static REFILLED: Module = module!("trace/", "refilled", &traversal::QUEUE);

static TABULATE: Module = module!("stages/", "tabulate", &ALBEDO_AXES);
static ADVANCE: Module = module!("stages/", "advance", &QUEUES);
static SPAWN: Module = module!("stages/", "spawn", &RAYS);
static EXTEND: Module = module!("stages/", "extend", &RAYS);
static SHADE: Module = module!("stages/", "shade", &INTEGRATOR);
static CONNECT: Module = module!("stages/", "connect", &RAYS, &FILM);
static IDENTIFY: Module = module!("stages/", "identify", &SURFACE, &FILM);
static DEVELOP: Module = module!("stages/", "develop", &FILM, &WORKGROUP_INDEX);

/// The most storage buffers that a stage which traces binds besides the heap.
pub const TRACING_STORAGE_BINDINGS: usize = 5;

/// A shader, and the resources that it names.
#[derive(Debug)]
pub struct Stage {
    pub shader: Shader,
    pub uses: Vec<Resource>,
    /// Whether it also binds the heap, after the last of [`RESOURCES`].
    pub traces: bool,
}

/// The stages for one scene.
#[derive(Debug)]
pub struct Kernels {
    pub advance: Stage,
    pub spawn: Stage,
    pub extend: Stage,
    pub shade: Stage,
    pub connect: Stage,
    pub identify: Stage,
    pub develop: Stage,
}

impl Kernels {
    /// Compiles those that every render needs, side by side.
    pub fn compile(structures: &anyray::Scene, features: Features) -> Self {
        use Resource::*;
        const SCENE: [Resource; 4] = [Tables, Words, Atlas, SrgbAtlas];

        let gpu = structures.context().gpu();
        let stage = |module, features: Features, keeps_history: bool, uses: &[&[Resource]]| Stage {
            shader: features.specialise(Shader::new(module)).constant("KEEPS_HISTORY", keeps_history),
            uses: uses.concat(),
            traces: false,
        };
        let tracing = |module, keeps_history, flags: u32, uses: &[Resource]| {
            let Stage { shader, uses, .. } =
                stage(module, features.for_tracing(), keeps_history, &[uses, &SCENE, &[Frame, Control]]);
            let shader = shader.constant("RAY_FLAGS", flags | ANYRAY_SKIP_AABBS | structures.tlas().traversal_flags());
            Stage { shader: structures.context().with_traversal(shader, 0, RESOURCES.len() as u32), uses, traces: true }
        };
        let subgroups = gpu.tiers().subgroups;
        let queued = |stage: Stage| Stage {
            shader: stage.shader.with(if subgroups { &REFILLED } else { &ONE_EACH }).subgroups(subgroups),
            ..stage
        };
        let opaque_unless = |has_candidates: bool| if has_candidates { 0 } else { ANYRAY_FORCE_OPAQUE };
        let has_gaps = features.alpha || features.hulls;
        let camera_flags = if features.hidden_backs { ANYRAY_FORCE_NO_OPAQUE } else { opaque_unless(has_gaps) };
        let shadow_flags =
            ANYRAY_TERMINATE_ON_FIRST_HIT | opaque_unless(has_gaps || features.for_tracing().transmission);
        let (plain, history) = (Features::default(), features.keeps_history());
        let shading = [Frame, Lighting, Control, Paths, NextPaths, Shadows, Film, SkyImage, AlbedoTable, LinearSampler];
        let kernels = Self {
            advance: stage(&ADVANCE, plain, false, &[&[Frame, Control]]),
            spawn: tracing(&SPAWN, history, camera_flags, &[Pixels, NextPaths]),
            extend: queued(tracing(&EXTEND, false, opaque_unless(has_gaps), &[Paths])),
            shade: stage(&SHADE, features, history, &[&shading, &SCENE]),
            connect: queued(tracing(&CONNECT, false, shadow_flags, &[Shadows, Film])),
            identify: stage(&IDENTIFY, plain, false, &[&[Frame, Control, Paths, Developed, Tables, Words]]),
            develop: stage(&DEVELOP, plain, false, &[&[Frame, Film, Developed]]),
        };
        let Self { advance, spawn, extend, shade, connect, develop, identify: _ } = &kernels;
        let needed =
            [advance, spawn, extend, shade, develop].into_iter().chain(features.casts_shadows().then_some(connect));
        gpu.compile(needed.map(|stage| &stage.shader));
        kernels
    }
}

/// How much light each lobe returns. `albedo_axes.wgsl` describes it.
#[derive(Debug)]
pub struct AlbedoTable {
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
}

impl AlbedoTable {
    /// Fills as many layers as a scene with these features can read.
    pub fn new(gpu: &Gpu, features: Features) -> Self {
        let size = wgpu::Extent3d { width: ALBEDO_SIZE, height: ALBEDO_SIZE, depth_or_array_layers: ALBEDO_LAYERS };
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
        let table = gpu.device().create_texture(&wgpu::TextureDescriptor {
            dimension: wgpu::TextureDimension::D3,
            ..texture_descriptor("the albedo table", size, wgpu::TextureFormat::Rgba16Float, usage)
        });
        let view = table.create_view(&Default::default());
        if features.specular {
            let layers = if features.transmission || features.anisotropy { ALBEDO_LAYERS } else { 1 };
            let mut plan = Plan::new(gpu);
            plan.dispatch(Shader::new(&TABULATE), [view.clone().into()], Workgroups::Grid([1, ALBEDO_SIZE, layers]));
            gpu.submit(|encoder| plan.record(encoder));
        }
        let filter = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
        Self { view, sampler: gpu.device().create_sampler(&sampler) }
    }
}
