//! A path tracer for glTF's materials, on any GPU that wgpu drives.
//!
//! ```
//! use anyray_gpu::{Gpu, Options};
//! use anyray_render::{BuiltIn, Look, Settings, View, World};
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::open(&Options::from_env()?).await?;
//! let (scene, sky) = BuiltIn::Room.generate(); // Or `anyray_scene::Scene::load("model.glb")?`.
//! let world = World::new(&gpu, &scene, &Look { sky, ..Look::default() }).await?;
//! let view = View::from_camera([32, 24], &scene.cameras[0]); // Or `View::framing`.
//! let picture = world.render(&view, &Settings { samples: 0..4, ..Settings::default() }).await?;
//! let mut png = Vec::new();
//! picture.write_png(&mut png, 0.0)?;
//! # assert!(png.starts_with(b"\x89PNG"));
//! # Ok::<(), anyray_render::Error>(()) }).unwrap();
//! ```
//!
//! The same scene, view and settings give the same picture on one adapter, bit for bit, however the work is scheduled.

mod adaptive;
#[cfg(test)]
mod bsdf_tests;
mod error;
mod exposure;
mod facing;
mod features;
mod files;
mod film;
mod framing;
mod gallery;
mod kernels;
mod layout;
mod look;
mod picture;
mod render;
mod settings;
mod shot;
mod tone;
mod view;
mod wavefront;
mod world;

pub use error::Error;
pub use gallery::BuiltIn;
pub use look::{Look, Sky, Up};
pub use picture::{Origin, Picture};
pub use render::Progress;
pub use settings::{Passes, Rect, Schedule, Settings};
pub use shot::Shot;
pub use view::View;
pub use world::{World, build_scene};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rendering.md")]
struct RenderingPage;
