//! Views that show all of a scene, as large as they can.

use std::f32::consts::TAU;

use anyray_scene::{Bounds, Geometry, Mesh, Scene};
use glam::{Affine3A, DVec2, DVec3, DVec4, Quat, Vec3, dvec2, dvec3};

use crate::{Up, View, facing::Facing, world::materials::hides_back};

/// How much of the picture's width or height the scene fills.
const FILL: f64 = 0.9;
/// A scene that is this much thinner than it is broad is seen from near its face. The camera also stays this much of
/// the scene's half size away from it, however narrow it is.
const FLAT_RATIO: f32 = 0.2;
/// An orbit's distance is measured from at most this many views. Those between them differ by less than the margin.
const MAX_MEASURED_VIEWS: u32 = 32;

impl View {
    /// One view that is centred on the scene's outline, or `count` of them evenly spaced round the up axis, which look
    /// at the middle of its box from the one distance at which each shows all of it.
    pub fn framing(size: [u32; 2], scene: &Scene, up: Up, y_fov: f32, count: u32) -> Vec<Self> {
        let Bounds { min, max } = scene.bounds().unwrap_or(Bounds { min: -Vec3::ONE, max: Vec3::ONE });
        let (centre, half) = (min.as_dvec3().midpoint(max.as_dvec3()), max / 2.0 - min / 2.0);
        let upright = up.rotation().inverse();
        let angles = degrees_for((upright * half).abs(), || upright * shown_side(scene));
        let [azimuth, elevation] = angles.map(f32::to_radians);
        let orbit = |count: u32| {
            let turn = move |view: u32| Quat::from_rotation_y(azimuth + TAU * view as f32 / count as f32);
            (0..count).map(move |view| up.rotation() * turn(view) * Quat::from_rotation_x(-elevation))
        };
        let aspect = f64::from(size[0]) / f64::from(size[1]);
        let slopes = FILL * f64::from(y_fov / 2.0).tan() * dvec2(aspect, 1.0);
        let clearance = f64::from(FLAT_RATIO * half.max_element());
        let outlines = outlines(scene, centre, orbit(count.min(MAX_MEASURED_VIEWS)), slopes);
        let eye = match &outlines[..] {
            [only] => only.nearest_eye(slopes, clearance),
            all => DVec3::Z * all.iter().map(|outline| outline.distance(slopes, clearance)).fold(0.0, f64::max),
        };
        let place = |turn: Quat| Affine3A::from_rotation_translation(turn, (centre + turn.as_dquat() * eye).as_vec3());
        orbit(count).map(|turn| Self::perspective(size, place(turn), y_fov)).collect()
    }
}

/// How far to the right of the front and how far above it to look from, given the upright box's sides.
fn degrees_for(Vec3 { x, y, z }: Vec3, shown_side: impl Fn() -> Vec3) -> [f32; 2] {
    let faces_away = |axis: usize| shown_side()[axis] < -0.5;
    let is_flat = |thin: f32, a: f32, b: f32| thin < FLAT_RATIO * a.min(b);
    if is_flat(z, x, y) {
        [if faces_away(2) { 192.0 } else { 12.0 }, 9.0]
    } else if is_flat(x, y, z) {
        [if faces_away(0) { -78.0 } else { 78.0 }, 9.0]
    } else if is_flat(y, x, z) {
        [25.0, if faces_away(1) { -45.0 } else { 45.0 }]
    } else if z > 2.0 * x {
        // A car or an animal would hide behind its own front.
        [55.0, 18.0]
    } else {
        [25.0, 18.0]
    }
}

/// The mean normal over the scene's area, in which surfaces that show both sides count as zero.
fn shown_side(scene: &Scene) -> Vec3 {
    let measure = |geometry: &Geometry| {
        let facing = Facing::of(geometry);
        let is_hidden = geometry.material.and_then(|index| scene.materials.get(index as usize)).is_some_and(hides_back);
        (if is_hidden { facing.normal } else { DVec3::ZERO }).extend(facing.area)
    };
    let sums: Vec<DVec4> = scene.meshes.iter().map(|mesh: &Mesh| mesh.geometries.iter().map(measure).sum()).collect();
    let placed = scene.instances.iter().map(|instance| {
        let (map, sum) = (instance.transform.matrix3.as_dmat3(), sums[instance.mesh]);
        let normal = (map.inverse().transpose() * sum.truncate()).normalize_or_zero() * sum.truncate().length();
        normal.extend(sum.w) * map.determinant().abs().powf(2.0 / 3.0)
    });
    let sum: DVec4 = placed.filter(|sum| sum.is_finite()).sum();
    (sum.truncate() / sum.w).as_vec3()
}

/// How far a scene reaches from its centre, in a camera's axes. A point is in view while `±x + slope * z` is less than
/// it is at the eye, and likewise for y.
struct Outline {
    right_and_top: DVec2,
    left_and_bottom: DVec2,
    /// The greatest z.
    front: f64,
}

fn outlines(scene: &Scene, centre: DVec3, turns: impl Iterator<Item = Quat>, slopes: DVec2) -> Vec<Outline> {
    let sides = |sign: f64| [dvec3(sign, 0.0, slopes.x), dvec3(0.0, sign, slopes.y)];
    let ([right, top], [left, bottom]) = (sides(1.0), sides(-1.0));
    let directions: Vec<_> =
        turns.flat_map(|turn| [right, top, left, bottom, DVec3::Z].map(|side| turn.as_dquat() * side)).collect();
    let reach = scene.reach(&directions).unwrap_or_else(|| vec![1.0; directions.len()]);
    let reach: Vec<_> = reach.iter().zip(&directions).map(|(reach, direction)| reach - direction.dot(centre)).collect();
    let outline = |&[right, top, left, bottom, front]: &[f64; 5]| Outline {
        right_and_top: dvec2(right, top),
        left_and_bottom: dvec2(left, bottom),
        front,
    };
    reach.as_chunks().0.iter().map(outline).collect()
}

impl Outline {
    fn nearest_eye(&self, slopes: DVec2, clearance: f64) -> DVec3 {
        let distance = (self.right_and_top.midpoint(self.left_and_bottom) / slopes).max_element();
        ((self.right_and_top - self.left_and_bottom) / 2.0).extend(distance.max(self.front + clearance))
    }

    /// That of the nearest eye on the axis through the centre.
    fn distance(&self, slopes: DVec2, clearance: f64) -> f64 {
        (self.right_and_top.max(self.left_and_bottom) / slopes).max_element().max(self.front + clearance)
    }
}
