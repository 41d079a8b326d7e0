//! Parsers for the values of options.

use std::{ops::Range, str::FromStr};

use anyray_render::Rect;
use glam::Vec3;

type Parsed<T> = Result<T, String>;

/// Exactly `N` values with `separator` between them.
fn list<T: FromStr, const N: usize>(text: &str, separator: &str) -> Option<[T; N]> {
    let values: Option<Vec<T>> = text.split(separator).map(|value| value.trim().parse().ok()).collect();
    values?.try_into().ok()
}

fn expect<T>(value: Option<T>, what: &str) -> Parsed<T> {
    value.ok_or_else(|| format!("expected {what}"))
}

pub fn finite(text: &str) -> Parsed<f32> {
    expect(text.trim().parse().ok().filter(|value: &f32| value.is_finite()), "a finite number")
}

pub fn point(text: &str) -> Parsed<Vec3> {
    expect(
        list(text, ",").map(Vec3::from_array).filter(|point| point.is_finite()),
        "three finite numbers, as in 0,1.5,-3",
    )
}

/// A grey, or R,G,B.
pub fn color(text: &str) -> Option<Vec3> {
    list(text, ",").map(Vec3::from_array).or_else(|| text.trim().parse().ok().map(Vec3::splat))
}

pub fn albedo(text: &str) -> Parsed<Vec3> {
    let in_range = |color: &Vec3| color.to_array().iter().all(|value| (0.0..=1.0).contains(value));
    expect(color(text).filter(in_range), "a number from 0 to 1, or three as R,G,B")
}

pub fn size(text: &str) -> Parsed<[u32; 2]> {
    expect(list(&text.to_lowercase(), "x").filter(|size| !size.contains(&0)), "a width and a height, as in 1920x1080")
}

pub fn degrees_of_view(text: &str) -> Parsed<f32> {
    expect(finite(text).ok().filter(|&degrees| degrees > 0.0 && degrees < 180.0), "degrees above 0 and below 180")
}

pub fn range(text: &str) -> Parsed<Range<u32>> {
    let range = list(text, "..").map(|[start, end]| start..end).filter(|range| !range.is_empty());
    expect(range, "a first sample and a higher end, as in 64..128")
}

pub fn rect(text: &str) -> Parsed<Rect> {
    let rect = list(text, ",").map(|[x, y, width, height]| Rect { x, y, width, height });
    expect(rect, "a left, top, width and height in pixels, as in 0,0,64,64")
}
