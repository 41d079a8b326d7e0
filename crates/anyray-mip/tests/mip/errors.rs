//! What is refused, and what each error says to change.

use anyray_mip::{Batch, Error, Filter, Options};
use wgpu::{TextureDescriptor, TextureFormat::*, TextureUsages};

use crate::harness::{Shape::*, baseline, describe, filtered};

fn outcome(descriptor: &TextureDescriptor<'_>, options: &Options) -> Result<(), Error> {
    let gpu = baseline();
    let texture = gpu.device().create_texture(descriptor);
    let outcome = Batch::new(gpu).add(&texture, options).map(drop);
    gpu.check().unwrap();
    outcome
}

#[track_caller]
fn refused(descriptor: &TextureDescriptor<'_>, options: &Options, words: &str) {
    let message = outcome(descriptor, options).unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

fn square(format: wgpu::TextureFormat) -> TextureDescriptor<'static> {
    describe(baseline(), format, Array(16, 16, 2))
}

#[test]
fn formats_and_usages() {
    let plain = &Options::default();
    assert_eq!(outcome(&square(Rgba8Uint), plain), Err(Error::UnsupportedFormat(Rgba8Uint)));
    refused(&square(Depth32Float), plain, "R32Float");
    let only = |usage, format| TextureDescriptor { usage, ..square(format) };
    refused(&only(TextureUsages::COPY_DST, Rgba8Unorm), plain, "add TEXTURE_BINDING");
    refused(&only(TextureUsages::TEXTURE_BINDING, Rgba8Unorm), plain, "add STORAGE_BINDING");
    refused(&only(TextureUsages::TEXTURE_BINDING, Rgba8UnormSrgb), plain, "add COPY_DST");
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
    let flat = describe(baseline(), Rgba8Unorm, Flat(16, 16));
    refused(&TextureDescriptor { sample_count: 4, mip_level_count: 1, usage, ..flat }, plain, "resolve it");
    refused(&describe(baseline(), R8Unorm, Volume(2, 2048, 2048)), plain, "use a texture with STORAGE_BINDING");
}

#[test]
fn levels_and_layers() {
    let texture = &square(Rgba8Unorm);
    refused(
        &TextureDescriptor { mip_level_count: 1, ..square(Rgba8Unorm) },
        &Options::default(),
        "mip_level_count of 5",
    );
    refused(texture, &Options { source_level: 5, ..Options::default() }, "last level is 4");
    refused(
        texture,
        &Options { source_level: 1, level_count: Some(u32::MAX), ..Options::default() },
        "last level is 4",
    );
    refused(texture, &Options { layers: Some(1..3), ..Options::default() }, "0..2");
    refused(
        &describe(baseline(), Rgba8Unorm, Volume(4, 4, 4)),
        &Options { layers: Some(0..4), ..Options::default() },
        "0..1",
    );
}

#[test]
fn asking_for_nothing_is_not_an_error() {
    let texture = &square(Rgba8Unorm);
    assert_eq!(outcome(texture, &Options { source_level: 4, ..Options::default() }), Ok(()));
    assert_eq!(outcome(texture, &Options { level_count: Some(0), ..Options::default() }), Ok(()));
    assert_eq!(outcome(texture, &Options { layers: Some(1..1), ..Options::default() }), Ok(()));
}

#[test]
fn options_that_do_not_fit() {
    refused(&square(Rgba16Float), &Options { srgb: true, ..Options::default() }, "8-bit unorm");
    refused(&square(Rg8Unorm), &filtered(Filter::AlphaWeighted), "with alpha");
    refused(&square(R8Unorm), &filtered(Filter::Normals), "two or four channels");
    refused(&square(Rgba8UnormSrgb), &filtered(Filter::Normals), "not sRGB");
    refused(&square(R8Unorm), &Options { alpha_coverage: Some(0.5), ..Options::default() }, "with alpha");
    refused(&square(Rgba8Unorm), &Options { alpha_coverage: Some(0.5), ..filtered(Filter::Min) }, "averages");
    refused(&square(Rgba32Float), &Options { alpha_coverage: Some(5e-5), ..Options::default() }, "at least 1/4080");
    for cutoff in [0.0, 1.5, f32::NAN] {
        refused(&square(Rgba8Unorm), &Options { alpha_coverage: Some(cutoff), ..Options::default() }, "cutoff");
    }
}
