//! Small inputs whose answers are known.

use anyray_mip::{Filter, Options};
use wgpu::TextureFormat::*;

use crate::harness::{Shape::*, Subject, baseline, filtered};

fn reds(subject: &Subject, level: u32) -> Vec<f64> {
    subject.read(level)[0].texels.iter().map(|texel| texel[0]).collect()
}

#[test]
fn the_last_texel_of_an_odd_row_is_kept() {
    for shape in [Flat(5, 1), Flat(1, 5), Volume(1, 1, 5)] {
        let row = Subject::new(baseline(), R32Float, shape).fill(0, |[x, y, z]| [f64::from(x + y + z == 4); 4]);
        let row = row.generate(&Options::default());
        let found = [reds(&row, 1), reds(&row, 2)].concat();
        assert!(found.iter().zip([0.0, 0.4, 0.2]).all(|(found, right)| (found - right).abs() < 1e-7), "{found:?}");
    }
}

#[test]
fn a_checker_is_averaged_in_linear_light() {
    for (format, srgb, code) in [(Rgba8UnormSrgb, false, 188.0), (Rgba8Unorm, true, 188.0), (Rgba8Unorm, false, 128.0)]
    {
        let checker = Subject::new(baseline(), format, Flat(16, 16)).fill(0, |[x, y, _]| [((x + y) % 2) as f64; 4]);
        let checker = checker.generate(&Options { srgb, ..Options::default() });
        for level in 1..5 {
            let right = [code, code, code, 128.0].map(|code| code / 255.0);
            assert!(checker.read(level)[0].texels.iter().all(|&texel| texel == right), "{format:?}, level {level}");
        }
    }
}

#[test]
fn a_flat_colour_stays_exactly_as_it_is() {
    for (format, srgb) in [(Rgba8UnormSrgb, false), (Rgba8Unorm, true), (Rgba16Float, false)] {
        let flat =
            Subject::new(baseline(), format, Array(15, 11, 256)).fill(0, |[.., layer]| [layer as f64 / 255.0; 4]);
        let flat = flat.generate(&Options { srgb, ..Options::default() });
        let source = flat.read(0);
        for (source, layer) in (1..4).flat_map(|level| source.iter().zip(flat.read(level))) {
            assert!(layer.texels.iter().all(|&texel| texel == source.texels[0]), "{format:?}: {:?}", source.texels[0]);
        }
    }
}

#[test]
fn an_infinite_texel_reaches_only_those_that_cover_it() {
    let texel = |at| [if at == [2, 2, 0] { f64::INFINITY } else { 65504.0 }; 4];
    let subject = Subject::new(baseline(), Rgba16Float, Flat(6, 6)).fill(0, texel).generate(&Options::default());
    let mut right = [65504.0; 9];
    right[4] = f64::INFINITY;
    assert_eq!(reds(&subject, 1), right);
    assert_eq!(reds(&subject, 2), [f64::INFINITY]);
}

#[test]
fn the_largest_promised_floats_stay_finite() {
    let subject = Subject::new(baseline(), R32Float, Volume(2, 2, 2)).fill(0, |_| [1e37; 4]);
    assert!((reds(&subject.generate(&Options::default()), 1)[0] / 1e37 - 1.0).abs() < 1e-6);
}

#[test]
fn transparent_colour_does_not_bleed() {
    let texel = |[x, ..]: [usize; 3]| if x == 0 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 0.0] };
    let subject =
        Subject::new(baseline(), Rgba16Float, Flat(4, 1)).fill(0, texel).generate(&filtered(Filter::AlphaWeighted));
    assert_eq!(subject.read(1)[0].texels, [[1.0, 0.0, 0.0, 0.5], [0.0, 1.0, 0.0, 0.0]]);
    assert_eq!(subject.read(2)[0].texels, [[1.0, 0.0, 0.0, 0.25]]);
}

#[test]
fn normals_that_cancel_point_up() {
    let texel = |[x, ..]: [usize; 3]| [if x == 0 { 1.0 } else { -1.0 }, 0.0, 0.0, 1.0];
    let subject = Subject::new(baseline(), Rgba32Float, Flat(2, 1)).fill(0, texel).generate(&filtered(Filter::Normals));
    assert_eq!(subject.read(1)[0].texels, [[0.0, 0.0, 1.0, 1.0]]);
}
