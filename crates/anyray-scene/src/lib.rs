//! Loads glTF, OBJ, PLY and STL files into a plain scene description. Needs no GPU.
//!
//! ```no_run
//! let scene = anyray_scene::Scene::load_geometry("room.glb")?;
//! println!("{} triangles within {:?}", scene.triangle_count(), scene.bounds());
//! # Ok::<(), anyray_scene::Error>(())
//! ```

mod bundle;
mod camera;
mod color;
mod concave;
mod corners;
mod decode;
mod environment;
mod error;
mod far;
mod files;
mod gltf;
mod light;
pub mod limits;
mod load;
mod material;
mod measure;
mod obj;
mod ply;
mod scene;
mod stl;
mod tangents;
mod text;
mod texture;

pub use bundle::Bundle;
pub use camera::{Camera, Projection};
pub use color::srgb_to_linear;
pub use environment::Environment;
pub use error::{Error, ErrorKind};
pub use files::Resolver;
pub use light::{Light, LightKind};
pub use load::LoadOptions;
pub use material::{AlphaMode, Material};
pub use measure::Bounds;
pub use scene::{Geometry, Instance, Mesh, Scene};
pub use texture::{Image, Sampler, Texture, Wrap};
