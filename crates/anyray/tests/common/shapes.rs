//! Meshes and scenes to test on.

use anyray::Instance;
use fastrand::Rng;
use glam::{Vec3, vec3};

use super::world::{Draw, Part, World, placed};

/// The square from -1 to 1 in the plane z = 0, facing +z, as `cells` by `cells` pairs of triangles.
pub fn sheet(cells: u32) -> Part {
    let along = |index: u32| (2 * index as i32 - cells as i32) as f32 / cells as f32;
    let positions = (0..=cells).flat_map(|y| (0..=cells).map(move |x| vec3(along(x), along(y), 0.0))).collect();
    let pair = |a: u32| [[a, a + 1, a + cells + 2], [a, a + cells + 2, a + cells + 1]];
    let triangles = (0..cells).flat_map(|y| (0..cells).flat_map(move |x| pair(y * (cells + 1) + x))).collect();
    Part { positions, triangles }
}

/// The closed cube from -1 to 1, facing outward. Its faces meet at equal positions but share no indices.
pub fn cube(cells: u32) -> Part {
    let face = |index: usize| {
        sheet(cells).map(|v| {
            let mut point = if index < 3 { [v.x, v.y, 1.0] } else { [v.y, v.x, -1.0] };
            point.rotate_left(index % 3);
            Vec3::from(point)
        })
    };
    (0..6).map(face).fold(Part::default(), Part::join)
}

pub fn sphere(cells: u32) -> Part {
    cube(cells).map(Vec3::normalize)
}

/// A closed surface with hills and hollows, between 0.7 and 1.3 from the origin.
pub fn blob(cells: u32) -> Part {
    sphere(cells).map(|v| v * (1.0 + 0.3 * (7.0 * v.x).sin() * (5.0 * v.y + 3.0 * v.z).cos()))
}

pub fn octahedron() -> Part {
    let face = |signs: Vec3| {
        let [x, y, z] = Vec3::AXES.map(|axis| axis * signs);
        if signs.element_product() > 0.0 { [x, y, z] } else { [x, z, y] }
    };
    (0..8).map(|bits| face(Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 })))).collect()
}

/// A random triangle that reaches up to `size` from `centre` on each axis.
pub fn triangle(rng: &mut Rng, centre: Vec3, size: f32) -> [Vec3; 3] {
    [(); 3].map(|()| centre + rng.point() * size)
}

/// Unrelated triangles, all over the cube from -1 to 1.
pub fn soup(rng: &mut Rng, count: usize, size: f32) -> Part {
    let draw = |_| {
        let centre = rng.point();
        triangle(rng, centre, size)
    };
    (0..count).map(draw).collect()
}

/// Long thin triangles that cross the cube from -1 to 1, which a quality build splits.
pub fn slivers(rng: &mut Rng, count: usize, width: f32) -> Part {
    let draw = |_| {
        let (start, end) = (rng.point(), rng.point());
        [start, end, end + rng.direction() * width]
    };
    (0..count).map(draw).collect()
}

/// Overlapping instances of three meshes, one of several geometries, with all kinds of transform and mask.
pub fn crowd(rng: &mut Rng, count: usize) -> World {
    let mixed = vec![soup(rng, 20, 0.4), sheet(3), Part::default(), slivers(rng, 6, 0.1)];
    let meshes = vec![vec![blob(3).shuffled(rng)], mixed, vec![cube(1)]];
    let reach = (count as f32).cbrt();
    let draw = |_| Instance { mask: rng.u8(1..), ..placed(rng.usize(..3), rng.transform(reach)) };
    World { meshes, instances: (0..count).map(draw).collect() }
}
