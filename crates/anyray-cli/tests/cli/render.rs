use std::{fs::File, io::BufReader};

use anyray_render::Picture;

use crate::Workspace;

/// Small, and with the options that share one set of kernels.
const QUICK: &str = "--clay 0.5 --env 1,1,1 --size 24x16";

fn exr(workspace: &Workspace, name: &str) -> Picture {
    Picture::read_exr(BufReader::new(File::open(workspace.path(name)).unwrap())).unwrap()
}

#[test]
fn with_no_scene_it_renders_a_colourful_one_of_its_own() {
    let workspace = Workspace::new();
    workspace.run("render -o demo.PNG --size 48x36 --spp 4");
    let picture = image::open(workspace.path("demo.PNG")).unwrap().into_rgb8();
    assert_eq!(picture.dimensions(), (48, 36));
    let is_red = |&image::Rgb([r, g, _]): &image::Rgb<u8>| r > 120 && g < 60;
    assert!(picture.pixels().filter(|pixel| is_red(pixel)).count() > 20);
    assert_eq!(workspace.names(), ["demo.PNG", "demo.cameras.json"]);
}

#[test]
fn the_camera_options_take_negative_numbers() {
    let workspace = Workspace::with_cube();
    workspace.run(&format!(
        "render cube.obj -o a.exr {QUICK} --eye -5,0.5,0 --target -1,0.5,0 --fov 90 --aov depth,normal,id"
    ));
    let picture = exr(&workspace, "a.exr");
    // Pixels are half a unit across on the face, whose middle is one pixel below the picture's.
    for (index, color) in picture.color.iter().enumerate() {
        let on_face = (10..14).contains(&(index % 24)) && (7..11).contains(&(index / 24));
        assert!((color[0] - if on_face { 0.5 } else { 1.0 }).abs() < 0.01 && color[3] == 1.0, "{index}: {color:?}");
        assert_eq!(picture.id[index], if on_face { 0 } else { u32::MAX });
        assert!(!on_face || ((picture.depth[index] - 4.0).abs() < 1e-5 && picture.normal[index][0] < -0.99));
    }
}

#[test]
fn views_are_framed_written_as_json_and_read_back() {
    let workspace = Workspace::with_cube();
    workspace.run(&format!("render cube.obj -o first --format exr {QUICK} --views 2 --up z --transparent"));
    assert_eq!(workspace.names_in("first"), ["cube.cameras.json", "cube_000.exr", "cube_001.exr"]);
    workspace.run(&format!("render cube.obj -o again.exr {QUICK} --cameras first/cube.cameras.json --transparent"));
    for view in ["000", "001"] {
        let picture = exr(&workspace, &format!("first/cube_{view}.exr"));
        assert_eq!(picture.color, exr(&workspace, &format!("again_{view}.exr")).color);
        let covered = picture.color.iter().filter(|color| color[3] == 1.0).count();
        assert!(covered > 80 && picture.color[..24].iter().all(|color| color[3] < 0.5), "{covered}");
    }
}

#[test]
fn a_png_has_alpha_on_request_and_its_passes_beside_it() {
    let workspace = Workspace::with_cube();
    workspace.run(&format!("render cube.obj -o a.png {QUICK} --transparent --aov albedo --crop 0,4,16,8"));
    let picture = image::open(workspace.path("a.png")).unwrap().into_rgba8();
    assert_eq!((picture[(0, 0)].0, picture[(12, 4)].0), ([0; 4], [181, 181, 181, 255]));
    assert_eq!(exr(&workspace, "a.aov.exr").albedo[4 * 16 + 12], [0.5; 3]);
    let file: serde_json::Value =
        serde_json::from_reader(File::open(workspace.path("a.cameras.json")).unwrap()).unwrap();
    let camera = ["width", "height", "cx", "cy"].map(|key| file["cameras"][0][key].as_f64().unwrap());
    assert_eq!(camera, [16.0, 8.0, 12.0, 4.0]);
}

#[test]
fn a_merged_png_has_the_exposure_and_the_passes_of_its_parts() {
    let workspace = Workspace::with_cube();
    for output in ["whole.png", "part.exr"] {
        workspace.run(&format!("render cube.obj -o {output} {QUICK} --exposure -2 --aov id"));
    }
    workspace.run("merge part.exr -o merged.png");
    assert!(image::open(workspace.path("merged.png")).unwrap() == image::open(workspace.path("whole.png")).unwrap());
    assert_eq!(exr(&workspace, "merged.aov.exr").id, exr(&workspace, "whole.aov.exr").id);
}

#[test]
fn no_input_is_written_over() {
    let workspace = Workspace::with_cube();
    let read = |name| std::fs::read(workspace.path(name)).unwrap();
    std::fs::write(workspace.path("model.obj"), [&b"mtllib model.mtl\nusemtl a\n"[..], &read("cube.obj")].concat())
        .unwrap();
    std::fs::write(workspace.path("model.mtl"), "newmtl a\nmap_Kd cube.png\n").unwrap();
    image::RgbImage::new(2, 2).save(workspace.path("cube.png")).unwrap();
    workspace.run(&format!("render cube.obj -o sky.exr {QUICK}"));
    let before = ["cube.png", "sky.exr", "sky.cameras.json"].map(read);
    workspace.refuses(&format!("render model.obj -o ./cube.png {QUICK}"), "one of its inputs");
    workspace.refuses("render cube.obj -o sky.exr --env sky.exr", "one of its inputs");
    let batch = workspace.command(&format!("render cube.obj model.obj -o . {QUICK}")).output().unwrap();
    assert!(String::from_utf8_lossy(&batch.stderr).contains("another scene's texture"));
    workspace.run("render cube.obj -o sky.png --clay 0.5 --env 1 --cameras sky.cameras.json --size 12x8");
    assert_eq!(["cube.png", "sky.exr", "sky.cameras.json"].map(read), before);
}

#[test]
fn parts_merge_unless_they_overlap_or_differ() {
    let workspace = Workspace::with_cube();
    for (name, options) in [
        ("whole", "--spp 8"),
        ("a", "--samples 0..3"),
        ("b", "--samples 3..8"),
        ("other", "--samples 3..8 --bounces 2"),
    ] {
        workspace.run(&format!("render cube.obj -o {name}.exr {QUICK} {options}"));
    }
    workspace.run("merge b.exr a.exr -o merged.exr");
    let (merged, whole) = (exr(&workspace, "merged.exr"), exr(&workspace, "whole.exr"));
    assert!(merged.color.as_flattened().iter().zip(whole.color.as_flattened()).all(|(a, b)| (a - b).abs() < 3e-7));
    assert_eq!(merged.origin.samples, 0..8);
    workspace.refuses("merge a.exr whole.exr -o no.exr", "overlap");
    workspace.refuses("merge a.exr other.exr -o no.exr", "differ in their bounces");
    workspace.refuses("merge a.exr cube.obj -o no.exr", "cube.obj");
}

#[test]
fn a_batch_goes_on_after_a_bad_file_and_can_skip_finished_work() {
    let workspace = Workspace::with_cube();
    std::fs::create_dir(workspace.path("more")).unwrap();
    std::fs::copy(workspace.path("cube.obj"), workspace.path("more/cube.obj")).unwrap();
    let line = format!("render cube.obj late.obj more/cube.obj -o out/ {QUICK} --skip-existing");
    let output = workspace.command(&line).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("late.obj") && message.contains("1 of 3"), "{message}");
    let pictures = || workspace.names_in("out").into_iter().filter(|name| name.ends_with(".png")).collect::<Vec<_>>();
    assert_eq!(pictures(), ["cube.obj.png", "more_cube.obj.png"]);

    let made = || workspace.path("out/cube.obj.png").metadata().unwrap().modified().unwrap();
    let first = made();
    std::fs::copy(workspace.path("cube.obj"), workspace.path("late.obj")).unwrap();
    workspace.run(&line);
    assert_eq!((pictures().len(), made()), (3, first));
    workspace.run(&format!("{line} --seed 1"));
    assert_ne!(made(), first);
}

#[test]
fn a_change_to_a_file_beside_the_scene_is_not_skipped() {
    let workspace = Workspace::with_cube();
    let cube = std::fs::read_to_string(workspace.path("cube.obj")).unwrap();
    std::fs::write(workspace.path("cube.obj"), format!("mtllib ♥ 1.mtl\nusemtl paint\n{cube}")).unwrap();
    let render = || {
        workspace.run(&format!("render cube.obj -o a.png {QUICK} --skip-existing"));
        workspace.path("a.png").metadata().unwrap().modified().unwrap()
    };
    let first = render();
    assert_eq!(render(), first);
    std::fs::write(workspace.path("♥ 1.mtl"), "newmtl paint\n").unwrap();
    assert_ne!(render(), first);
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_or_is_killed_leaves_the_earlier_picture() {
    let workspace = Workspace::with_cube();
    workspace.run(&format!("render cube.obj -o a.exr {QUICK}"));
    let (earlier, names) = (exr(&workspace, "a.exr"), workspace.names());
    // Past this file size a write fails, as on a full disk, and a signal kills the process unless it is ignored.
    let limited = |set_up: &str| {
        let script = format!("{set_up}; ulimit -c 0; ulimit -f 1; exec \"$0\" merge a.exr -o a.exr");
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(workspace.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_anyray")]).output().unwrap()
    };
    let failed = limited("trap '' XFSZ");
    let message = String::from_utf8_lossy(&failed.stderr);
    assert!(failed.status.code() == Some(1) && message.contains("cannot write a.exr"), "{message}");
    assert_eq!((&exr(&workspace, "a.exr"), workspace.names()), (&earlier, names));
    assert_eq!(limited(":").status.code(), None);
    assert_eq!(exr(&workspace, "a.exr"), earlier);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_whole_rounds_under_another_name() {
    use std::{io::BufRead, process::Stdio};

    let workspace = Workspace::with_cube();
    let mut command = workspace.command(&format!("render cube.obj -o a.exr {QUICK} --spp 4000000000"));
    let mut child = command.env("ANYRAY_LOG", "anyray=debug").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("starting a.exr")));
    assert!(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert!(lines.last().unwrap().contains("a.partial.exr"));
    assert_eq!(child.wait().unwrap().code(), Some(130));

    let partial = exr(&workspace, "a.partial.exr");
    assert!(partial.origin.partial && !workspace.path("a.exr").exists());
    workspace.run(&format!("render cube.obj -o b.exr {QUICK} --spp {}", partial.origin.samples.end));
    assert_eq!(partial.color, exr(&workspace, "b.exr").color);
}

#[test]
fn refuses_what_makes_no_sense_and_leaves_nothing() {
    let workspace = Workspace::with_cube();
    std::fs::write(workspace.path("bad.json"), r#"{"cameras": [{"width": 4}]}"#).unwrap();
    for (options, cause) in [
        ("absent.obj -o a.png", "absent.obj"),
        ("absent.obj -o folder/", "absent.obj"),
        ("cube.obj -o a.jpg", "must end in .png or .exr"),
        ("cube.obj -o absent/a.png", "does not exist"),
        ("cube.obj other.obj -o a.png", "need a folder"),
        ("cube.obj -o a.png --size 0x4", "--size"),
        ("cube.obj -o a.png --size 70000x4", "pixels a side"),
        ("cube.obj -o a.png --size 8x8 --crop 4,4,5,1", "outside"),
        ("cube.obj -o a.png --eye 1,2,3 --target 1,2,3", "the eye and the target"),
        ("cube.obj -o a.png --fov 180", "--fov"),
        ("cube.obj -o a.png --bounces -1", "invalid value '-1' for '--bounces"),
        ("cube.obj -o a.png --clay 1.5", "--clay"),
        ("cube.obj -o a.png --env -1,0,0", "not negative"),
        ("cube.obj -o a.png --env absent.hdr", "absent.hdr"),
        ("cube.obj -o a.png --cameras bad.json", "bad.json"),
        ("cube.obj -o a.exr --samples 4..4", "--samples"),
        ("cube.obj -o a.exr --samples 0..9 --spp 8", "past --spp"),
        ("cube.obj -o a.exr --samples 0..4 --adaptive", "cannot be used with"),
    ] {
        workspace.refuses(&format!("render {options}"), cause);
    }
}
