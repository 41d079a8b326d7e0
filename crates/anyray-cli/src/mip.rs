//! `anyray mip`: an image and its mip levels, as a KTX2 file.

mod input;
mod ktx2;
mod normals;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use anyray_gpu::{
    Gpu,
    wgpu::{self, Features, TextureFormat},
};
use anyray_mip::Options;
use image::DynamicImage;
use pollster::block_on;

use self::ktx2::Format;
use crate::{gpu_args::GpuArgs, output::Output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A PNG, JPEG, EXR or HDR image
    input: PathBuf,
    /// The KTX2 file to write
    #[arg(short, long, value_name = "OUT.ktx2")]
    output: PathBuf,
    /// The PNG or JPEG holds linear data, not sRGB colour. EXR and HDR are always linear
    #[arg(long)]
    linear: bool,
    /// Keep the share of texels whose alpha is at least CUTOFF the same in every level
    #[arg(long, value_name = "CUTOFF", allow_negative_numbers = true)]
    alpha_coverage: Option<f32>,
    /// How texels combine [default: alpha-weighted for sRGB colour with alpha, else average]
    #[arg(long, value_enum)]
    filter: Option<Filter>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Filter {
    /// The mean of each channel
    Average,
    /// Colour weighted by alpha, so that transparent texels do not tint visible ones
    AlphaWeighted,
    /// Normals, brought back to unit length. Implies --linear
    Normals,
    /// The least value, as for a depth pyramid
    Min,
    /// The greatest value
    Max,
}

pub fn run(args: &Args, gpu: &GpuArgs) -> Result<()> {
    let named_ktx2 = args.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ktx2"));
    ensure!(named_ktx2, "cannot write {}: the name must end in .ktx2", args.output.display());
    let output = Output::claim(&args.output)?;
    let features = Features::TEXTURE_FORMAT_16BIT_NORM;
    let gpu = block_on(Gpu::open(&anyray_gpu::Options { features, ..gpu.options()? }))?;
    let largest_side = gpu.device().limits().max_texture_dimension_2d;
    let image =
        input::read(&args.input, largest_side).with_context(|| format!("cannot read {}", args.input.display()))?;
    let size = wgpu::Extent3d { width: image.width(), height: image.height(), depth_or_array_layers: 1 };
    let is_normals = args.filter == Some(Filter::Normals);
    let is_float = matches!(image, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_));
    let is_colour_with_alpha = !args.linear && !is_normals && image.color().has_alpha();
    // EXR colour is premultiplied, and PNG colour never is.
    let is_premultiplied = is_colour_with_alpha && is_float;
    let usual_filter = if is_colour_with_alpha && !is_float { Filter::AlphaWeighted } else { Filter::Average };
    let (format, texels) = texels(image, !args.linear && !is_normals);

    let filter = match args.filter.unwrap_or(usual_filter) {
        Filter::Average => anyray_mip::Filter::Average,
        Filter::AlphaWeighted => anyray_mip::Filter::AlphaWeighted,
        Filter::Normals => anyray_mip::Filter::Normals,
        Filter::Min => anyray_mip::Filter::Min,
        Filter::Max => anyray_mip::Filter::Max,
    };
    let srgb = format == Format::Srgb8;
    let options = Options { filter, srgb, alpha_coverage: args.alpha_coverage, ..Options::default() };
    let levels = if is_normals && is_float && normals::are_biased(&texels) {
        let signed = chain(&gpu, size, format, &normals::signed(&texels), &options)?;
        signed.iter().map(|level| normals::biased(level)).collect()
    } else {
        chain(&gpu, size, format, &texels, &options)?
    };
    let levels: Vec<_> = [texels].into_iter().chain(levels).collect();
    output.write(|file| Ok(ktx2::write(file, format, is_premultiplied, [size.width, size.height], &levels)?))
}

/// The image as RGBA, in a format that loses none of it.
fn texels(image: DynamicImage, srgb: bool) -> (Format, Vec<u8>) {
    let floats = |image| (Format::Float32, DynamicImage::ImageRgba32F(image).into_bytes());
    match image.color().bytes_per_pixel() / image.color().channel_count() {
        1 => (if srgb { Format::Srgb8 } else { Format::Unorm8 }, image.into_rgba8().into_raw()),
        2 if !srgb => (Format::Unorm16, DynamicImage::ImageRgba16(image.into_rgba16()).into_bytes()),
        // GPUs have no 16-bit sRGB format.
        2 => {
            let mut image = image.into_rgba32f();
            image
                .pixels_mut()
                .flat_map(|texel| &mut texel.0[..3])
                .for_each(|value| *value = anyray_scene::srgb_to_linear(*value));
            floats(image)
        }
        _ => floats(image.into_rgba32f()),
    }
}

/// Every level after `texels`.
fn chain(gpu: &Gpu, size: wgpu::Extent3d, format: Format, texels: &[u8], options: &Options) -> Result<Vec<Vec<u8>>> {
    let format = match format {
        Format::Srgb8 | Format::Unorm8 => TextureFormat::Rgba8Unorm,
        Format::Unorm16 => TextureFormat::Rgba16Unorm,
        Format::Float32 => TextureFormat::Rgba32Float,
    };
    ensure!(gpu.device().features().contains(format.required_features()), "this GPU has no {format:?} textures");
    let descriptor = anyray_mip::descriptor(gpu, size, wgpu::TextureDimension::D2, format);
    let usage = descriptor.usage | wgpu::TextureUsages::COPY_SRC;
    let texture = gpu.device().create_texture(&wgpu::TextureDescriptor { usage, ..descriptor });
    gpu.check()?;
    gpu.write_texture(&texture, 0, texels);
    gpu.submit(|encoder| anyray_mip::generate(gpu, encoder, &texture, options))?;
    (1..texture.mip_level_count()).map(|level| Ok(block_on(gpu.read_texture(&texture, level))?)).collect()
}
