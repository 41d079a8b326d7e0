//! Where a cast's rays come from.

use std::ops::ControlFlow;

use super::{Pose, Sensor};
use crate::{Error, Ray};

/// A ray in one of a scene's worlds. Only its origin needs f64, however far out the world is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WorldRay {
    /// Where it starts.
    pub origin: [f64; 3],
    /// It need not have unit length: `t` is in units of it.
    pub direction: [f32; 3],
    /// Hits at or before this are ignored.
    pub t_min: f32,
    /// Hits at or after this are ignored. It may be infinite.
    pub t_max: f32,
    /// The world whose instances it sees.
    pub world: u32,
}

/// The rays of one cast. A slice, array or `Vec` of [`Ray`]s in the first world converts into this.
///
/// A ray that is not finite, has no direction or has an empty range is a miss.
pub struct Rays<'a> {
    pub(super) count: usize,
    pub(super) source: Source<'a>,
    pub(super) mask: u8,
    pub(super) watch: &'a (dyn Fn() -> ControlFlow<()> + Sync),
}

/// Fills a slice with the rays from an index on.
pub(super) type Read<'a> = dyn Fn(usize, &mut [WorldRay]) + Sync + 'a;

pub(super) enum Source<'a> {
    Host(Box<Read<'a>>),
    Sensor(&'a Sensor, &'a [Pose]),
}

impl<'a> Rays<'a> {
    /// `count` rays that are never all in memory: `read(first, rays)` fills `rays` with those from `first` on. It is
    /// called from many threads, for short runs.
    pub fn from_fn(count: usize, read: impl Fn(usize, &mut [WorldRay]) + Sync + 'a) -> Self {
        Self::new(count, Source::Host(Box::new(read)))
    }

    /// The beams of `sensor` at the first pose, then at the next. They are made on the GPU.
    pub fn from_sensor(sensor: &'a Sensor, poses: &'a [Pose]) -> Self {
        Self::new(poses.len().saturating_mul(sensor.beam_count()), Source::Sensor(sensor, poses))
    }

    /// Sees only the instances whose masks share a bit with `mask`.
    #[must_use]
    pub fn mask(self, mask: u8) -> Self {
        Self { mask, ..self }
    }

    /// Calls `watch` on the caller's thread between chunks. Once it breaks, the cast ends with [`Error::Interrupted`].
    #[must_use]
    pub fn watch(self, watch: &'a (dyn Fn() -> ControlFlow<()> + Sync)) -> Self {
        Self { watch, ..self }
    }

    /// How many rays there are.
    pub fn count(&self) -> usize {
        self.count
    }

    fn new(count: usize, source: Source<'a>) -> Self {
        Self { count, source, mask: 0xff, watch: &|| ControlFlow::Continue(()) }
    }

    pub(super) fn check_watch(&self) -> Result<(), Error> {
        (self.watch)().continue_value().ok_or(Error::Interrupted)
    }
}

impl<'a, T: AsRef<[Ray]> + ?Sized> From<&'a T> for Rays<'a> {
    fn from(rays: &'a T) -> Self {
        let rays = rays.as_ref();
        Self::from_fn(rays.len(), |first, run| {
            run.iter_mut().zip(&rays[first..]).for_each(|(wide, &ray)| *wide = ray.into());
        })
    }
}

impl From<Ray> for WorldRay {
    fn from(Ray { origin, t_min, direction, t_max }: Ray) -> Self {
        Self { origin: origin.map(f64::from), direction, t_min, t_max, world: 0 }
    }
}

impl std::fmt::Debug for Rays<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rays").field("count", &self.count).field("mask", &self.mask).finish_non_exhaustive()
    }
}
