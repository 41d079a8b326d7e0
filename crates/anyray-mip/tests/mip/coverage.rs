//! Keeping alpha-test coverage.

use anyray_mip::{Filter, Options};
use wgpu::TextureFormat::*;

use crate::{
    harness::{Shape::*, Subject, baseline},
    reference::{Image, Texel},
};

fn keeping(cutoff: f32) -> Options {
    Options { alpha_coverage: Some(cutoff), ..Options::default() }
}

fn coverage(image: &Image, cutoff: f32) -> f64 {
    image.texels.iter().filter(|texel| texel[3] as f32 >= cutoff).count() as f64 / image.texels.len() as f64
}

/// Thin leaves with soft edges, which are denser in each layer.
fn leaves([x, y, layer]: [usize; 3]) -> Texel {
    let [x, y] = [x, y].map(|n| n as f64);
    let vein = (0.9 * x + 3.0 * (0.13 * y).sin()).sin() * (0.21 * y + 0.05 * x).cos();
    [0.2, 0.5 + 0.4 * vein, 0.1, (4.0 * (vein - 0.5) + 0.3 * (layer % 4) as f64).clamp(0.0, 1.0)]
}

fn check_coverage(subject: &Subject, cutoff: f32) {
    (1..subject.texture.mip_level_count()).for_each(|level| check_level(subject, level, cutoff));
}

/// The level is as near as a whole number of texels comes, or as one place in the dither pattern.
fn check_level(subject: &Subject, level: u32, cutoff: f32) {
    for (source, image) in subject.read(0).iter().zip(subject.read(level)) {
        let per_place = image.size[0].div_ceil(64) * image.size[1].div_ceil(64) * image.size[2];
        let allowed = (0.5 + (per_place / 2) as f64) / image.texels.len() as f64 + 1e-7;
        let (found, right) = (coverage(&image, cutoff), coverage(source, cutoff));
        let (format, size) = (subject.codec.format, source.size);
        assert!((found - right).abs() <= allowed, "{format:?} {size:?}, level {level}: {found}, not {right}");
    }
}

#[test]
fn foliage_fades_without_the_option() {
    let plain = Subject::new(baseline(), Rgba8UnormSrgb, Flat(128, 128)).fill(0, leaves).generate(&Options::default());
    assert!(coverage(&plain.read(0)[0], 0.5) > 0.1);
    assert_eq!(coverage(&plain.read(4)[0], 0.5), 0.0);
}

#[test]
fn each_layer_keeps_its_coverage() {
    for (format, shape, cutoffs) in [
        (Rgba8UnormSrgb, Array(255, 141, 3), &[0.5, 0.2, 1.0, 0.001][..]),
        (Rgba8UnormSrgb, Flat(256, 256), &[0.75]),
        (Rgba16Float, Array(30, 27, 2), &[0.5, 0.3, 1.0]),
        (Rgba32Float, Volume(13, 11, 7), &[0.6]),
    ] {
        for &cutoff in cutoffs {
            let options = Options { filter: Filter::AlphaWeighted, ..keeping(cutoff) };
            let subject = Subject::new(baseline(), format, shape).fill(0, leaves).generate(&options);
            check_coverage(&subject, cutoff);
            subject.check(&options);
        }
    }
}

#[test]
fn the_last_row_column_and_slice_count_once() {
    for shape in [Flat(17, 17), Flat(63, 65), Flat(1, 65), Flat(65, 1), Volume(5, 17, 17), Volume(9, 1, 7)] {
        let subject = Subject::new(baseline(), Rgba32Float, shape);
        let size = subject.texture.size();
        let last = [size.width, size.height, size.depth_or_array_layers].map(|side| side.max(2) as usize - 1);
        let rim = |at: [usize; 3]| [f64::from((0..3).any(|axis| at[axis] == last[axis])); 4];
        let options = Options { filter: Filter::AlphaWeighted, level_count: Some(1), ..keeping(0.5) };
        let subject = subject.fill(0, rim).generate(&options);
        check_level(&subject, 1, 0.5);
    }
}

#[test]
fn equal_alphas_are_divided() {
    let blades = |[x, ..]: [usize; 3]| [0.0, 1.0, 0.0, f64::from(x % 4 == 0)];
    check_coverage(&Subject::new(baseline(), Rgba8Unorm, Flat(64, 64)).fill(0, blades).generate(&keeping(0.5)), 0.5);
}

#[test]
fn alpha_that_keeps_its_coverage_anyway_is_not_changed() {
    let alphas = [0.0, 0.2, 0.8, 1.0];
    let subject = Subject::new(baseline(), Rgba8Unorm, Array(64, 64, 5));
    let subject =
        subject.fill(0, |[x, _, layer]| [*alphas.get(layer).unwrap_or(&alphas[x / 16]); 4]).generate(&keeping(0.5));
    subject.check(&Options { level_count: Some(4), ..Options::default() });
}
