//! Exact mip chains for wgpu, made by compute shaders in one call on your texture and encoder.
//!
//! ```
//! use anyray_mip::{Gpu, Options};
//!
//! # let own = anyray_gpu::testing::top_tier();
//! # let (device, queue) = (own.device(), own.queue());
//! let gpu = Gpu::baseline(device, queue); // Keep this: it holds the compiled kernels.
//!
//! let size = wgpu::Extent3d { width: 1920, height: 1080, depth_or_array_layers: 1 };
//! let (dimension, format) = (wgpu::TextureDimension::D2, wgpu::TextureFormat::Rgba8UnormSrgb);
//! let texture = device.create_texture(&anyray_mip::descriptor(&gpu, size, dimension, format));
//! // Fill level 0, then:
//! let mut encoder = device.create_command_encoder(&Default::default());
//! anyray_mip::generate(&gpu, &mut encoder, &texture, &Options::default())?;
//! queue.submit([encoder.finish()]);
//! # pollster::block_on(own.finish())?;
//! # Ok::<(), anyray_mip::Error>(())
//! ```
//!
//! Each level has half the size of the one before, rounded down, and each of its texels is the mean of exactly the area
//! that it covers there. Levels pass to one another in f32, so every stored texel is rounded once.

mod batch;
mod chain;
mod coverage;
mod error;
mod format;
mod kernel;
mod options;
mod request;
mod schedule;
mod staging;
mod tile;

pub use anyray_gpu::{Error as GpuError, Gpu};
pub use batch::Batch;
pub use error::Error;
pub use options::{Filter, Options};
use wgpu::TextureUsages;

/// Records the making of a texture's mip levels from its source level. It never waits for the GPU.
///
/// The texture may be 2D, 3D, or an array of layers, as cubes are. It needs the usage `TEXTURE_BINDING`, and either
/// `STORAGE_BINDING`, which is faster, or `COPY_DST`. Nothing is recorded if there is an error.
///
/// For many textures, or for one that changes every frame, use a [`Batch`].
pub fn generate(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    options: &Options,
) -> Result<(), Error> {
    Batch::new(gpu).add(texture, options)?.record(encoder);
    Ok(())
}

/// Describes a texture with a full chain of levels, and the usages that let them be made fastest: `TEXTURE_BINDING`,
/// `COPY_DST`, and `STORAGE_BINDING` if the format allows it.
pub fn descriptor(
    gpu: &Gpu,
    size: wgpu::Extent3d,
    dimension: wgpu::TextureDimension,
    format: wgpu::TextureFormat,
) -> wgpu::TextureDescriptor<'static> {
    let mut usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    usage.set(TextureUsages::STORAGE_BINDING, format::is_storable(gpu, format));
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: size.max_mips(dimension),
        sample_count: 1,
        dimension,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
