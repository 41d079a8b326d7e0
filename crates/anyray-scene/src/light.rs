//! Punctual lights, as `KHR_lights_punctual` defines them.

use glam::Vec3;

/// A light of no size, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// How its light spreads.
    pub kind: LightKind,
    /// Where it is. A directional light has no use for this.
    pub position: Vec3,
    /// The unit direction in which it shines. A point light has no use for this.
    pub direction: Vec3,
    /// Linear colour times intensity: lux for a directional light, otherwise candela.
    pub intensity: Vec3,
    /// The distance at which it has faded to nothing; infinite if the file gives none.
    pub range: f32,
}

/// How a light spreads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel light from infinitely far away.
    Directional,
    /// Equally in all directions.
    Point,
    /// In a cone.
    Spot {
        /// The angle from the axis at which the light begins to fall off, in radians.
        inner_angle: f32,
        /// The angle from the axis at which it ends, in radians.
        outer_angle: f32,
    },
}
