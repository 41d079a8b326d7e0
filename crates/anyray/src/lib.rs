//! Ray tracing for every GPU that wgpu drives, with or without ray tracing hardware.
//!
//! A [`Scene`] is the short way in, from meshes and rays in host memory:
//!
//! ```
//! use anyray::{Gpu, Instance, Mesh, Options, Ray, Scene};
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::open(&Options::from_env()?).await?;
//! let triangle = Mesh::new(&[[0.0, 0.0, 2.0], [1.0, 0.0, 2.0], [0.0, 1.0, 2.0]], &[[0, 1, 2]]);
//! let scene = Scene::build(&gpu, &[triangle], &[Instance::of(0)])?;
//! let hits = scene.cast(&[Ray::new([0.25, 0.5, 0.0], [0.0, 0.0, 1.0])]).await?;
//! assert_eq!((hits.t[0], hits.primitive[0]), (2.0, 0));
//! # Ok::<(), anyray::Error>(()) }).unwrap();
//! ```
//!
//! A [`Context`] works on the caller's own device, buffers and encoders, with the names of wgpu's ray tracing API.
//! [`Context::create_shader_module`] runs shaders with `enable wgpu_ray_query` on any device, and
//! [`Context::create_ray_tracing_pipeline`] those with `enable wgpu_ray_tracing_pipeline`.

mod bind_group;
mod blas;
mod build;
mod builds;
mod cast;
mod compact;
mod context;
mod error;
mod format;
mod geometry;
mod hardware;
mod heap;
mod path;
mod pipeline;
mod portable;
mod resource;
mod scene;
mod shader_module;
mod sizes;
mod submission;
mod tlas;
pub mod traversal;
mod validate;
mod validate_pieces;

pub use anyray_gpu::{Gpu, Options, Tiers};
pub use anyray_lower::{Binding, EntryPoint, Lowered};
pub use bind_group::{BindGroup, BindGroupDescriptor, BindGroupEntry, BindingResource};
pub use blas::{Blas, BlasBuildEntry};
pub use builds::{BuildEntry, Mode};
pub use cast::{Cast, Hit, HitIds, Outputs, Query, Ray};
pub use context::{Context, ContextOptions};
pub use error::Error;
pub use format::{ANYRAY_MAX_COORDINATE as MAX_COORDINATE, ANYRAY_NONE as NONE};
pub use geometry::{BuildRange, Geometry};
pub use path::{Path, Requirements};
pub use pipeline::{
    RayTracingIntersectionDescriptor, RayTracingModule, RayTracingPass, RayTracingPipeline,
    RayTracingPipelineDescriptor, RayTracingStage,
};
pub use scene::{
    AllHits, Columns, Coordinate, Hits, Instance, Mesh, MeshPart, Pinhole, Pose, Rays, Scene, SceneOptions, Sensor,
    WorldRay,
};
pub use shader_module::{HEAP_BINDING, lower};
pub use sizes::{Sizes, Summary};
pub use tlas::{RawInstance, Tlas, TlasInstance};
pub use validate::{Fault, Statistics};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/stepwise.md")]
struct StepwisePage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/building.md")]
struct BuildingPage;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct RustPage;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
