//! Smooth shapes, with normals, tangents and texture coordinates.

use std::f32::consts::{PI, TAU};

use anyray_scene::Geometry;
use glam::{Vec2, Vec3, vec2, vec3};

/// From -1 to 1 in X and Z, facing +Y.
pub fn square() -> Geometry {
    grid([1, 1], |uv| [vec3(2.0 * uv.x - 1.0, 0.0, 2.0 * uv.y - 1.0), Vec3::Y, Vec3::X])
}

/// Of radius 1.
pub fn sphere() -> Geometry {
    grid([96, 48], |uv| {
        let (around, down) = (Vec2::from_angle(TAU * uv.x.fract()), Vec2::from_angle(PI * uv.y));
        let point = vec3(down.y.max(0.0) * around.y, down.x, down.y.max(0.0) * around.x);
        [point, point, vec3(around.x, 0.0, -around.y)]
    })
}

/// A trefoil that stands on two of its lobes at Y = 0, about 6 tall.
pub fn knot() -> Geometry {
    const THICKNESS: f32 = 0.48;
    const LOBE_DEPTH: f32 = 33.0 / 16.0;
    grid([384, 32], |uv| {
        let [once, twice, thrice] = [1.0, 2.0, 3.0].map(|turns| Vec2::from_angle(turns * TAU * uv.x.fract()));
        let centre = vec3(once.y + 2.0 * twice.y, 2.0 * twice.x - once.x + LOBE_DEPTH + THICKNESS, -thrice.y);
        let along = vec3(once.x + 4.0 * twice.x, once.y - 4.0 * twice.y, -3.0 * thrice.x).normalize();
        let (side, around) = (along.cross(Vec3::Z).normalize(), Vec2::from_angle(TAU * uv.y.fract()));
        let normal = around.x * side + around.y * along.cross(side);
        [centre + THICKNESS * normal, normal, along]
    })
}

/// A surface from the position, normal and tangent at each point of the unit square.
fn grid([columns, rows]: [u32; 2], vertex: impl Fn(Vec2) -> [Vec3; 3]) -> Geometry {
    let mut geometry = Geometry::default();
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let uv = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
        let [position, normal, tangent] = vertex(uv);
        geometry.positions.push(position);
        geometry.normals.push(normal);
        geometry.tangents.push(tangent.extend(1.0));
        geometry.uvs[0].push(uv);
        if row < rows && column < columns {
            let (here, below) = (row * (columns + 1) + column, (row + 1) * (columns + 1) + column);
            geometry.triangles.extend([[here, below, below + 1], [here, below + 1, here + 1]]);
        }
    }
    geometry
}
