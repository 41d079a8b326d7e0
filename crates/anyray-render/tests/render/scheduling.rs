use std::ops::ControlFlow;

use anyray_gpu::testing::every_tier;
use anyray_render::{Error, Passes, Rect, Schedule};

use crate::*;

const EVERY_PASS: Passes = Passes { depth: true, normal: true, albedo: true, id: true };

fn cropped<T: Copy>(pixels: &[T], width: u32, crop: Rect) -> Vec<T> {
    let rows = pixels.chunks(width as usize).skip(crop.y as usize).take(crop.height as usize);
    rows.flat_map(|row| &row[crop.x as usize..][..crop.width as usize]).copied().collect()
}

fn random_schedule(rng: &mut fastrand::Rng) -> Option<Schedule> {
    Some(Schedule { tile: rng.u32(1..20), paths: rng.u32(100..3000), round: rng.u32(1..9000), band: rng.u32(200..900) })
}

#[test]
fn the_picture_is_the_same_under_any_schedule() {
    let mut rng = fastrand::Rng::with_seed(1);
    for gpu in every_tier() {
        let (world, view) = room(gpu);
        let settings = Settings { passes: EVERY_PASS, transparent: true, bounces: 5, ..samples(7) };
        let expected = block_on(world.render(&view, &settings)).unwrap();
        assert!(mean(&expected).min_element() > 0.02);
        for _ in 0..3 {
            let settings = Settings { schedule: random_schedule(&mut rng), ..settings.clone() };
            assert_eq!(block_on(world.render(&view, &settings)).unwrap(), expected, "{settings:?}");
        }
    }
}

#[test]
fn every_sample_is_taken_exactly_once() {
    // Under a sky of 1 each sample adds exactly 1, so one too many or too few shows.
    let world = world(&Scene::default(), &under(1.0));
    let mut rng = fastrand::Rng::with_seed(2);
    for (size, count) in [([1, 1], 70_001), ([33, 17], 19), ([1, 300], 3), ([513, 40], 1)] {
        for schedule in [None, random_schedule(&mut rng)] {
            let view = parallel_view(size, Vec3::Z, 1.0);
            let settings = Settings { samples: 5..5 + count, bounces: 0, schedule, ..Settings::default() };
            assert_pixels(&block_on(world.render(&view, &settings)).unwrap(), 0.0, |_, _| Vec3::ONE);
        }
    }
}

#[test]
fn the_film_keeps_very_bright_and_very_dim_light() {
    for sky in [1e-6, 0.3, 77.7, 3e9, 1e15] {
        let picture = render(&Scene::default(), &under(sky), &square_view(2), &samples(1000));
        assert_pixels(&picture, sky * 2e-7 + 2.4e-10, |_, _| Vec3::splat(sky));
    }
}

#[test]
fn a_crop_is_exactly_those_pixels() {
    let (world, view) = room(top_tier());
    for noise in [None, Some(0.05)] {
        let settings =
            Settings { passes: EVERY_PASS, noise, bounces: 3, ..samples(if noise.is_some() { 64 } else { 4 }) };
        let whole = block_on(world.render(&view, &settings)).unwrap();
        for crop in [Rect { x: 11, y: 5, width: 14, height: 9 }, Rect { x: 36, y: 20, width: 1, height: 1 }] {
            let part = block_on(world.render(&view, &Settings { crop: Some(crop), ..settings.clone() })).unwrap();
            assert_eq!(part.color, cropped(&whole.color, view.width, crop));
            assert_eq!(part.normal, cropped(&whole.normal, view.width, crop));
            assert_eq!(part.depth, cropped(&whole.depth, view.width, crop));
        }
    }
}

#[test]
fn sample_ranges_merge_into_the_whole() {
    let (world, view) = room(top_tier());
    let part = |samples, seed| {
        block_on(world.render(&view, &Settings { samples, seed, passes: EVERY_PASS, ..Settings::default() })).unwrap()
    };
    let (whole, first, second, third) = (part(0..9, 0), part(0..2, 0), part(2..7, 0), part(7..9, 0));
    let merged = Picture::merge(vec![third.clone(), first.clone(), second.clone()]).unwrap();
    assert_eq!((&merged.origin, &merged.depth, &merged.id), (&whole.origin, &whole.depth, &whole.id));
    for (found, expected) in merged.color.as_flattened().iter().zip(whole.color.as_flattened()) {
        assert!((found - expected).abs() <= 4.0 * f32::EPSILON * expected, "{found} is not {expected}");
    }
    assert_ne!(first.color, third.color);

    let refusal = |parts: [&Picture; 2]| Picture::merge(parts.map(Picture::clone).to_vec()).unwrap_err();
    assert!(refusal([&whole, &second]).to_string().contains("0..9 and 2..7 overlap"));
    assert!(refusal([&first, &third]).to_string().contains("leave a gap"));
    assert!(matches!(refusal([&first, &part(2..7, 1)]), Error::Mismatch(what) if what == "seed"));
}

#[test]
fn a_stopped_render_holds_whole_rounds() {
    let (world, view) = room(top_tier());
    let schedule = Some(Schedule { tile: 8, paths: 512, round: 37 * 21 * 2, band: 300 });
    let mut calls = 0;
    let watch = |_| {
        calls += 1;
        if calls == 5 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let stopped = block_on(world.render_watched(&view, &Settings { schedule, ..samples(1000) }, watch)).unwrap();
    assert!(stopped.origin.partial && stopped.origin.samples.end < 10, "{stopped:?}");
    assert_eq!(stopped.color, block_on(world.render(&view, &samples(stopped.origin.samples.end))).unwrap().color);
}

#[test]
fn adaptive_sampling_spends_samples_where_there_is_noise() {
    let (world, view) = room(top_tier());
    let render = |settings: &Settings| {
        let mut done = 0;
        let watch = |progress: anyray_render::Progress| {
            done = progress.done;
            ControlFlow::Continue(())
        };
        (block_on(world.render_watched(&view, &Settings { bounces: 2, ..settings.clone() }, watch)).unwrap(), done)
    };
    let settings = Settings { noise: Some(0.02), ..samples(128) };
    let ((adaptive, spent), (full, most)) = (render(&settings), render(&samples(128)));
    assert!(spent < most * 3 / 4 && !adaptive.origin.partial, "{spent} of {most}");
    // Each pixel is that of a plain render with one of the sample counts, and the noisiest have them all.
    let fewer = [32, 64].map(|count| render(&samples(count)).0);
    let matches = |picture: &Picture, pixel: usize| picture.color[pixel] == adaptive.color[pixel];
    assert!((0..full.color.len()).all(|i| matches(&full, i) || fewer.iter().any(|picture| matches(picture, i))));
    assert!((0..full.color.len()).any(|i| !fewer.iter().any(|picture| matches(picture, i))));
    let schedule = Some(Schedule { tile: 5, paths: 2000, round: 5000, band: 400 });
    assert_eq!(render(&Settings { schedule, ..settings }).0, adaptive);
}
