use std::io::Cursor;

use anyray_render::Origin;

use crate::*;

fn picture(color: Vec<[f32; 4]>) -> Picture {
    let recipe = [("seed".to_owned(), "7".to_owned())].into();
    let origin = Origin { samples: 3..9, partial: true, recipe, exposure: -1.5, job: "job".into() };
    let (depth, normal, albedo, id) = Default::default();
    Picture { width: color.len() as u32, height: 1, color, depth, normal, albedo, id, origin }
}

#[test]
fn an_exr_keeps_every_bit() {
    let plain = picture(vec![[1e-9, 2.5, 3e20, 0.5], [0.0, 0.1, 0.2, 1.0]]);
    let with_passes = Picture {
        depth: vec![1.5, f32::INFINITY],
        normal: vec![[-1.0, 0.0, 0.3], [0.0; 3]],
        albedo: vec![[0.1, 0.2, 0.3], [0.0; 3]],
        id: vec![16_777_217, u32::MAX],
        ..plain.clone()
    };
    for picture in [plain, with_passes] {
        let mut file = Cursor::new(Vec::new());
        picture.write_exr(&mut file).unwrap();
        let bytes = file.into_inner();
        assert_eq!(Picture::read_exr(Cursor::new(&bytes)).unwrap(), picture);
        assert!(Picture::read_exr(Cursor::new(&bytes[..bytes.len() - 5])).is_err());
    }
}

#[test]
fn an_exr_that_claims_more_than_it_can_hold_is_refused() {
    let mut file = Cursor::new(Vec::new());
    picture(vec![[0.0; 4]; 70_000]).write_exr(&mut file).unwrap();
    let mut bytes = file.into_inner();
    assert!(Picture::read_exr(Cursor::new(&bytes)).is_ok());
    let window = bytes.array_windows().position(|text| text == b"dataWindow\0box2i\0").unwrap() + 17 + 4;
    bytes[window + 8..window + 12].copy_from_slice(&1_000_000_000i32.to_le_bytes());
    let error = Picture::read_exr(Cursor::new(&bytes)).unwrap_err().to_string();
    assert!(error.contains("cannot hold the pixels"), "{error}");
}

#[test]
fn each_value_below_the_knee_gets_its_nearest_srgb_code() {
    let values: Vec<f32> = (0..50_000).map(|step| step as f32 * 1.5e-5).collect();
    // With no blue, the curve takes nothing off.
    let codes = picture(values.iter().map(|&red| [red, 0.0, 0.0, 1.0]).collect()).to_srgb8(0.0);
    for (x, [code, ..]) in values.into_iter().zip(codes) {
        let exact = 255.0 * if x <= 0.003_130_8 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
        assert!((f32::from(code) - exact).abs() < 0.5001, "{x} gave {code}");
    }
}

#[test]
fn a_png_has_the_neutral_tone_curve_and_its_origin() {
    // Below the knee, the curve only takes off the 4% that dielectrics reflect: 0.216 is sRGB 128.
    let colors = vec![
        [0.0, 0.0, 0.0, 1.0],
        [0.256, 0.04 + 0.04, 0.256, 1.0],
        [0.128, 0.128, 0.128, 0.5],
        [1e30, 1e30, 1e30, 1.0],
    ];
    let picture = picture(colors);
    assert_eq!(picture.to_srgb8(0.0), [[0, 0, 0, 255], [128, 56, 128, 255], [128; 4], [255; 4]]);
    assert_eq!(picture.to_srgb8(1.0)[2], [183, 183, 183, 128]);
    let mut file = Vec::new();
    picture.write_png(&mut file, 0.0).unwrap();
    assert_eq!(Origin::from_png(Cursor::new(file)).unwrap(), picture.origin);
}
