//! `anyray mip`, whose files are opened by the `ktx2` crate.

use image::{ImageBuffer, Luma, Rgb, Rgb32FImage, RgbImage, Rgba, RgbaImage};
use ktx2::{Format, dfd};

use crate::Workspace;

/// Runs `anyray mip` with `arguments`, checks the file's layout, and returns its levels from the largest down.
fn levels(workspace: &Workspace, arguments: &str, format: Format, [width, height]: [u32; 2]) -> Vec<Vec<u8>> {
    workspace.run(&format!("mip {arguments} -o out.ktx2"));
    let reader = ktx2::Reader::new(std::fs::read(workspace.path("out.ktx2")).unwrap()).unwrap();
    let header = reader.header();
    let (descriptor, type_size) = dfd::Basic::from_format(format).unwrap();
    assert_eq!((header.format, header.type_size, header.supercompression_scheme), (Some(format), type_size, None));
    assert_eq!([header.pixel_width, header.pixel_height, header.pixel_depth], [width, height, 0]);
    assert_eq!([header.layer_count, header.face_count, header.level_count], [0, 1, width.max(height).ilog2() + 1]);
    assert_eq!(reader.basic_dfd(), Some(&descriptor));
    assert!(reader.writer().unwrap().starts_with("anyray "));
    let mut end = reader.data().len();
    for (number, level) in reader.levels().enumerate() {
        assert_eq!(level.data.len() as u32, (width >> number).max(1) * (height >> number).max(1) * 4 * type_size);
        end -= level.data.len();
        assert_eq!(level.data.as_ptr(), reader.data()[end..].as_ptr(), "the largest level comes last");
        assert!(end.is_multiple_of(4 * type_size as usize));
    }
    reader.levels().map(|level| level.data.to_vec()).collect()
}

fn floats(level: &[u8]) -> Vec<f32> {
    level.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[test]
fn eight_bits_are_srgb_unless_linear() {
    let workspace = Workspace::new();
    let checker = RgbaImage::from_fn(8, 4, |x, y| Rgba([255 * ((x + y) % 2) as u8; 4]));
    checker.save(workspace.path("checker.png")).unwrap();
    let srgb = levels(&workspace, "checker.png --filter average", Format::R8G8B8A8_SRGB, [8, 4]);
    assert_eq!(srgb[0], *checker);
    assert_eq!(srgb[2], [188, 188, 188, 128].repeat(2));
    assert_eq!(levels(&workspace, "checker.png --linear", Format::R8G8B8A8_UNORM, [8, 4])[3], [128; 4]);
    let weighted = levels(&workspace, "checker.png", Format::R8G8B8A8_SRGB, [8, 4]);
    assert_eq!(weighted[3], [255, 255, 255, 128]);
}

#[test]
fn a_jpeg_is_known_by_its_content() {
    let workspace = Workspace::new();
    let grey = RgbImage::from_pixel(7, 5, Rgb([90; 3]));
    grey.save_with_format(workspace.path("grey.PNG"), image::ImageFormat::Jpeg).unwrap();
    assert_eq!(levels(&workspace, "grey.PNG", Format::R8G8B8A8_SRGB, [7, 5])[2], [90, 90, 90, 255]);
}

#[test]
fn floats_keep_their_range() {
    let workspace = Workspace::new();
    let sun = 131_072.0;
    for name in ["row.exr", "row.hdr"] {
        let row = Rgb32FImage::from_fn(5, 1, |x, _| Rgb([if x == 4 { sun } else { 0.0 }; 3]));
        row.save(workspace.path(name)).unwrap();
        let found = floats(&levels(&workspace, name, Format::R32G32B32A32_SFLOAT, [5, 1])[1..].concat());
        for (texel, share) in found.chunks(4).zip([0.0, 0.4, 0.2]) {
            assert!((texel[0] / sun - share).abs() < 1e-6 && (texel[3] - 1.0).abs() < 1e-6, "{found:?}");
        }
    }
}

#[test]
fn an_exr_of_one_channel_is_grey() {
    use exr::prelude::*;
    let workspace = Workspace::new();
    let depths = SpecificChannels::build().with_channel("Z").with_pixel_fn(|at| ([7.5f32, 3.0, 9.0][at.x()],));
    Image::from_channels((3, 1), depths).write().to_file(workspace.path("depth.exr")).unwrap();
    let found = levels(&workspace, "depth.exr --filter min", Format::R32G32B32A32_SFLOAT, [3, 1]);
    assert_eq!(floats(&found[1]), [3.0, 3.0, 3.0, 1.0]);
}

#[test]
fn float_normals_keep_their_encoding() {
    let workspace = Workspace::new();
    for (normals, mean) in [
        ([[0.6, 0.0, 0.8], [-0.6, 0.0, 0.8]], [0.0, 0.0, 1.0]),
        ([[0.0, 0.0, 1.0]; 2], [0.0, 0.0, 1.0]),
        ([[0.8, 0.5, 0.9], [0.2, 0.5, 0.9]], [0.5, 0.5, 1.0]),
    ] {
        Rgb32FImage::from_fn(2, 1, |x, _| Rgb(normals[x as usize])).save(workspace.path("bumps.exr")).unwrap();
        let found = floats(&levels(&workspace, "bumps.exr --filter normals", Format::R32G32B32A32_SFLOAT, [2, 1])[1]);
        assert!(found.iter().zip(mean).all(|(found, right)| (found - right).abs() < 1e-6), "{found:?}");
    }
}

#[test]
fn an_exr_with_alpha_is_marked_as_premultiplied() {
    let workspace = Workspace::new();
    image::Rgba32FImage::new(2, 2).save(workspace.path("smoke.exr")).unwrap();
    workspace.run("mip smoke.exr -o out.ktx2");
    let reader = ktx2::Reader::new(std::fs::read(workspace.path("out.ktx2")).unwrap()).unwrap();
    assert_eq!(reader.basic_dfd().unwrap().flags, dfd::DataFormatFlags::ALPHA_PREMULTIPLIED);
}

#[test]
fn sixteen_bits_are_kept() {
    let workspace = Workspace::new();
    ImageBuffer::from_fn(2, 1, |x, _| Luma([[0x8000u16, 0x8002][x as usize]]))
        .save(workspace.path("deep.png"))
        .unwrap();
    let linear = levels(&workspace, "deep.png --linear", Format::R16G16B16A16_UNORM, [2, 1]);
    assert_eq!(linear[1], [1, 0x80, 1, 0x80, 1, 0x80, 0xff, 0xff]);
    let colour = floats(&levels(&workspace, "deep.png", Format::R32G32B32A32_SFLOAT, [2, 1])[1]);
    assert!((colour[0] - 0.214_062).abs() < 1e-6, "{colour:?}");
}

#[test]
fn coverage_is_kept() {
    let workspace = Workspace::new();
    let blades = RgbaImage::from_fn(64, 64, |x, _| Rgba([0, 200, 0, if x % 4 == 0 { 255 } else { 0 }]));
    blades.save(workspace.path("grass.png")).unwrap();
    for level in &levels(&workspace, "grass.png --alpha-coverage 0.5", Format::R8G8B8A8_SRGB, [64, 64])[..6] {
        assert_eq!(4 * level.chunks(4).filter(|texel| texel[3] >= 128).count(), level.len() / 4);
    }
}

#[test]
fn one_texel_is_one_level() {
    let workspace = Workspace::new();
    RgbImage::from_pixel(1, 1, Rgb([1, 2, 3])).save(workspace.path("dot.png")).unwrap();
    assert_eq!(levels(&workspace, "dot.png", Format::R8G8B8A8_SRGB, [1, 1]), [[1, 2, 3, 255]]);
}

#[test]
fn bad_input_is_refused() {
    let workspace = Workspace::new();
    RgbImage::new(4, 4).save(workspace.path("in.png")).unwrap();
    RgbImage::new(100_000, 1).save(workspace.path("wide.png")).unwrap();
    std::fs::write(workspace.path("cut.png"), &std::fs::read(workspace.path("in.png")).unwrap()[..45]).unwrap();
    workspace.refuses("mip missing.png -o out.ktx2", "cannot read missing.png");
    workspace.refuses("mip cut.png -o out.ktx2", "cannot read cut.png");
    workspace.refuses("mip wide.png -o out.ktx2", "100000x1");
    workspace.refuses("mip in.png -o in.png", "must end in .ktx2");
    workspace.refuses("mip in.png -o nowhere/out.ktx2", "does not exist");
    workspace.refuses("mip in.png -o out.ktx2 --alpha-coverage -0.5", "cutoff");
}
