//! Seeded chains of every shape, format and filter.

use anyray_mip::{Batch, Filter, Options};
use fastrand::Rng;
use wgpu::{TextureFormat::*, TextureUsages};

use crate::harness::{Shape::*, Subject, baseline, best, check_chain, describe, filtered};

/// A size up to `2^bits`, with as many small ones as large, and often next to a power of two.
fn side(rng: &mut Rng, bits: u32) -> u32 {
    let power = 1 << rng.u32(0..=bits);
    if rng.bool() { rng.u32(power / 2..=power).max(1) } else { (power + rng.u32(0..3) - 1).max(1) }
}

#[test]
fn random_sizes() {
    let rng = &mut Rng::with_seed(1);
    for round in 0..120 {
        let (width, height) = (side(rng, 9), side(rng, 8));
        let shape = if round % 3 == 0 { Array(width, height, rng.u32(2..5)) } else { Flat(width, height) };
        check_chain([baseline(), best()][round % 2], Rgba32Float, shape, &Options::default(), rng);
    }
}

#[test]
fn random_volumes() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..40 {
        let shape = Volume(side(rng, 6), side(rng, 6), side(rng, 6));
        check_chain(baseline(), R32Float, shape, &Options::default(), rng);
    }
    check_chain(baseline(), R8Unorm, Volume(37, 20, 11), &Options::default(), rng);
}

#[test]
fn long_chains() {
    let rng = &mut Rng::with_seed(3);
    for shape in [Flat(8191, 1), Flat(1, 8191), Flat(8192, 3), Flat(1023, 511), Flat(1024, 512)] {
        check_chain(baseline(), Rgba32Float, shape, &Options::default(), rng);
        check_chain(best(), Rgba8Unorm, shape, &Options { srgb: true, ..Options::default() }, rng);
    }
}

#[test]
fn cubes_and_cube_arrays() {
    let rng = &mut Rng::with_seed(4);
    check_chain(best(), Rgba16Float, Array(128, 128, 6), &Options::default(), rng);
    check_chain(baseline(), Rgba8UnormSrgb, Array(75, 75, 12), &Options::default(), rng);
}

#[test]
fn every_format() {
    let rng = &mut Rng::with_seed(5);
    let core = [
        R8Unorm,
        R8Snorm,
        Rg8Unorm,
        Rg8Snorm,
        Rgba8Unorm,
        Rgba8UnormSrgb,
        Rgba8Snorm,
        Bgra8Unorm,
        Bgra8UnormSrgb,
        R16Float,
        Rg16Float,
        Rgba16Float,
        R32Float,
        Rg32Float,
        Rgba32Float,
        Rgb10a2Unorm,
        Rg11b10Ufloat,
        Rgb9e5Ufloat,
    ];
    let optional = [R16Unorm, R16Snorm, Rg16Unorm, Rg16Snorm, Rgba16Unorm, Rgba16Snorm];
    for format in core.into_iter().chain(optional) {
        let mut descriptor = describe(best(), format, Array(29, 14, 2));
        descriptor.usage -= TextureUsages::STORAGE_BINDING;
        let options = &Options::default();
        Subject::described(best(), &descriptor).fill_for(Filter::Average, 0, rng).generate(options).check(options);
    }
}

#[test]
fn storage_formats() {
    let rng = &mut Rng::with_seed(6);
    for format in [Rgba8Unorm, Rgba8Snorm, Bgra8Unorm, Rgba16Float, Rgba16Unorm, Rg32Float, R8Unorm, Rg11b10Ufloat] {
        let mut descriptor = describe(best(), format, Flat(29, 14));
        descriptor.usage |= TextureUsages::STORAGE_BINDING;
        let options = &Options::default();
        Subject::described(best(), &descriptor).fill_for(Filter::Average, 0, rng).generate(options).check(options);
    }
}

#[test]
fn filters() {
    let rng = &mut Rng::with_seed(7);
    for (filter, format, shape) in [
        (Filter::AlphaWeighted, Rgba8UnormSrgb, Flat(150, 67)),
        (Filter::AlphaWeighted, Rgba16Float, Flat(30, 27)),
        (Filter::Normals, Rgba8Unorm, Flat(150, 67)),
        (Filter::Normals, Rg8Unorm, Flat(30, 27)),
        (Filter::Normals, Rg8Snorm, Flat(30, 27)),
        (Filter::Normals, Rgba32Float, Flat(30, 27)),
        (Filter::Min, R32Float, Flat(255, 135)),
        (Filter::Max, R32Float, Volume(21, 13, 7)),
        (Filter::Max, R16Float, Flat(30, 27)),
    ] {
        check_chain(baseline(), format, shape, &filtered(filter), rng);
    }
}

#[test]
fn chosen_levels_and_layers_leave_the_rest_alone() {
    let rng = &mut Rng::with_seed(8);
    let options = Options { source_level: 1, level_count: Some(3), layers: Some(1..3), ..Options::default() };
    for format in [Rgba32Float, R8Unorm] {
        let blank = Subject::new(baseline(), format, Array(90, 61, 4));
        let levels = 0..blank.texture.mip_level_count();
        let subject = levels.clone().fold(blank, |subject, level| subject.fill_for(Filter::Average, level, rng));
        let before: Vec<_> = levels.map(|level| subject.read(level)).collect();
        let subject = subject.generate(&options);
        subject.check(&options);
        for (level, before) in (0..).zip(before) {
            for (layer, (before, after)) in before.iter().zip(subject.read(level)).enumerate() {
                assert_eq!(*before != after, (2..5).contains(&level) && (1..3).contains(&layer), "{level}, {layer}");
            }
        }
    }
}

#[test]
fn a_batch_of_many_can_be_recorded_again() {
    let (gpu, rng, options) = (baseline(), &mut Rng::with_seed(9), &Options::default());
    let shapes = [Flat(128, 128), Flat(75, 75), Flat(5, 3), Array(75, 75, 2), Flat(1, 1)];
    let mut subjects: Vec<_> =
        (0..150).map(|i| Subject::new(gpu, [Rgba32Float, Rgba8UnormSrgb][i % 2], shapes[i % 5])).collect();
    subjects.insert(20, Subject::new(gpu, Rgba8UnormSrgb, Flat(1024, 1024)));
    let mut batch = Batch::new(gpu);
    for subject in &subjects {
        batch.add(&subject.texture, options).unwrap();
    }
    gpu.submit(|encoder| batch.record(encoder));
    let subjects: Vec<_> = subjects.into_iter().map(|subject| subject.fill_for(Filter::Average, 0, rng)).collect();
    gpu.submit(|encoder| batch.record(encoder));
    subjects.iter().for_each(|subject| subject.check(options));
}

#[test]
fn a_batch_keeps_its_order_on_one_texture() {
    let gpu = baseline();
    for format in [Rgba32Float, Rgba8UnormSrgb] {
        let subject = Subject::new(gpu, format, Flat(256, 256)).fill_for(Filter::Average, 0, &mut Rng::with_seed(10));
        let halves =
            [Options { level_count: Some(7), ..Options::default() }, Options { source_level: 7, ..Options::default() }];
        let mut batch = Batch::new(gpu);
        batch.add(&subject.texture, &halves[0]).unwrap().add(&subject.texture, &halves[1]).unwrap();
        gpu.submit(|encoder| batch.record(encoder));
        halves.iter().for_each(|options| subject.check(options));
    }
}

#[test]
fn an_array_too_large_for_one_binding_goes_in_groups() {
    // Rows are padded to 256 bytes, so each of these thin layers takes a megabyte of staging.
    let shape = Array(1, 4096, 140);
    check_chain(baseline(), R8Unorm, shape, &Options::default(), &mut Rng::with_seed(11));
}
