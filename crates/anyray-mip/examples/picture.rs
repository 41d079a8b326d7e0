//! Draws the README's picture: the first levels of two textures, each made in two ways.
//!
//!     cargo run -p anyray-mip --example picture -- levels.png

use anyray_mip::{Filter, Gpu, Options};
use image::{Rgba, RgbaImage, imageops};
use pollster::block_on;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// An odd size, as are those of all its levels.
const SIDE: u32 = 191;
const LEVELS: u32 = 5;
const GAP: u32 = 6;
const SKY: Rgba<u8> = Rgba([222, 235, 247, 255]);

fn main() -> Result<()> {
    let path = std::env::args().nth(1).ok_or("give the name of the PNG file to write")?;
    let gpu = block_on(Gpu::open(&anyray_gpu::Options::from_env()?))?;

    let colour = Options { srgb: true, ..Options::default() };
    let cutout = Options { filter: Filter::AlphaWeighted, ..colour.clone() };
    let rows = [
        (rings(), Options::default()),
        (rings(), colour),
        (fern(), cutout.clone()),
        (fern(), Options { alpha_coverage: Some(0.5), ..cutout }),
    ];

    let mut picture = RgbaImage::new(LEVELS * (SIDE + GAP) - GAP, rows.len() as u32 * (SIDE + GAP) - GAP);
    for (row, (image, options)) in (0..).zip(rows) {
        for (column, level) in (0..).zip(levels(&gpu, &image, &options)?) {
            let mut cell = imageops::resize(&level, SIDE, SIDE, imageops::Nearest);
            for texel in cell.pixels_mut() {
                *texel = if texel[3] >= 128 { Rgba([texel[0], texel[1], texel[2], 255]) } else { SKY };
            }
            imageops::replace(&mut picture, &cell, (column * (SIDE + GAP)).into(), (row * (SIDE + GAP)).into());
        }
    }
    Ok(picture.save(path)?)
}

/// Uploads an image, makes its mip chain, and reads the first levels back.
fn levels(gpu: &Gpu, image: &RgbaImage, options: &Options) -> Result<Vec<RgbaImage>> {
    let size = wgpu::Extent3d { width: image.width(), height: image.height(), depth_or_array_layers: 1 };
    let mut descriptor = anyray_mip::descriptor(gpu, size, wgpu::TextureDimension::D2, wgpu::TextureFormat::Rgba8Unorm);
    descriptor.usage |= wgpu::TextureUsages::COPY_SRC;
    let texture = gpu.device().create_texture(&descriptor);
    gpu.write_texture(&texture, 0, image);

    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    anyray_mip::generate(gpu, &mut encoder, &texture, options)?;
    gpu.queue().submit([encoder.finish()]);

    let read = |level| {
        let texels = block_on(gpu.read_texture(&texture, level))?;
        Ok(RgbaImage::from_raw(size.width >> level, size.height >> level, texels).ok_or("a level is too short")?)
    };
    (0..LEVELS).map(read).collect()
}

/// A square image of a function on -1..1.
fn draw(texel: impl Fn(f32, f32) -> [u8; 4]) -> RgbaImage {
    let centre = |index| (index as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0;
    RgbaImage::from_fn(SIDE, SIDE, |x, y| Rgba(texel(centre(x), centre(y))))
}

/// Red and green rings that grow finer outward. From afar they are yellow.
fn rings() -> RgbaImage {
    draw(|x, y| if (50.0 * (x * x + y * y)).sin() > 0.0 { [255, 0, 0, 255] } else { [0, 255, 0, 255] })
}

/// A frond whose leaflets are thinner than the gaps between them.
fn fern() -> RgbaImage {
    draw(|x, y| {
        let across = (x - 0.15 * (2.0 * y).sin()).abs();
        let reach = 0.8 * (1.0 - y * y).sqrt() * (0.7 + 0.3 * y);
        let leaflet = (34.0 * (y + 0.6 * across * (1.0 + across))).sin() - 0.15 - 0.5 * (across / reach).powi(2);
        let inside = across < 0.015 || (across < reach && leaflet > 0.0);
        [20 + (90.0 * across) as u8, 100 + (110.0 * across) as u8, 40, if inside { 255 } else { 0 }]
    })
}
