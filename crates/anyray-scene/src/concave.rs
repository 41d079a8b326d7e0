//! Cutting again the polygons whose fans reach outside them.
//!
//! A file's faces may come before their vertices, so all polygons are first fanned, and mended once the file is read.

use std::ops::Range;

use glam::DVec3;

use crate::Geometry;

/// A triangle of a fan is turned over if it takes away more than this share of the area. Less is rounding.
const TURNED_SHARE: f64 = 1e-5;

/// Other triangles for one fan, as many as it has.
pub(crate) struct Recut {
    fan: Range<usize>,
    /// Numbers of the polygon's corners.
    triangles: Vec<[usize; 3]>,
}

/// Recuts those of the `fans`, which are ranges of the geometry's triangles, that need it.
pub(crate) fn mend(geometry: &mut Geometry, fans: &[Range<usize>]) -> Vec<Recut> {
    let mut points = Vec::new();
    let recut = |fan: &Range<usize>| {
        let vertices = corners_of(&geometry.triangles[fan.clone()]);
        points.clear();
        points.extend(vertices.map(|vertex| geometry.positions[vertex as usize].as_dvec3()));
        Some(Recut { fan: fan.clone(), triangles: clip_ears(&points)? })
    };
    let recuts: Vec<_> = fans.iter().filter_map(recut).collect();
    apply(&recuts, &mut geometry.triangles);
    recuts
}

/// Moves values that were fanned with the triangles to their corners' new places.
pub(crate) fn apply<T: Copy>(recuts: &[Recut], values: &mut [[T; 3]]) {
    for Recut { fan, triangles } in recuts {
        if let Some(values) = values.get_mut(fan.clone()) {
            let corners: Vec<T> = corners_of(values).collect();
            values.iter_mut().zip(triangles).for_each(|(value, triangle)| *value = triangle.map(|at| corners[at]));
        }
    }
}

fn corners_of<T: Copy>(fan: &[[T; 3]]) -> impl Iterator<Item = T> {
    [fan[0][0], fan[0][1]].into_iter().chain(fan.iter().map(|triangle| triangle[2]))
}

/// `None` if the polygon's fan is right.
fn clip_ears(points: &[DVec3]) -> Option<Vec<[usize; 3]>> {
    let normal_of = |[a, b, c]: [usize; 3]| (points[b] - points[a]).cross(points[c] - points[a]);
    let fan = || (2..points.len()).map(|last| normal_of([0, last - 1, last]));
    let normal: DVec3 = fan().sum();
    fan().find(|part| part.dot(normal) < -TURNED_SHARE * normal.length_squared())?;
    let (u, v) = normal.try_normalize()?.any_orthonormal_pair();
    let flat = points.iter().map(|&point| [u, v].map(|axis| axis.dot(point - points[0])));
    let mut corners: Vec<usize> = Vec::new();
    earcut::Earcut::new().earcut(flat, &[], &mut corners);
    let wind = |&[a, b, c]: &[usize; 3]| if normal_of([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] };
    let mut triangles: Vec<_> = corners.as_chunks().0.iter().map(wind).collect();
    // Corners that repeat or lie in a line give no triangle, and later faces must keep their numbers.
    triangles.resize(points.len() - 2, [0; 3]);
    Some(triangles)
}
