//! The rays of one call: arrays that broadcast together, or a sensor and its poses.

use anyray::{Pose, Rays, WorldRay};
use numpy::{PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;

use crate::{sensor::Sensor, strided::Strided};

type Array<'py> = Bound<'py, PyUntypedArray>;

/// `anyray._rays.Batch`.
#[derive(FromPyObject)]
pub struct Batch<'py>(Vec<usize>, Array<'py>, Array<'py>, Array<'py>, Array<'py>, Array<'py>);

/// `anyray._rays.Scan`.
#[derive(FromPyObject)]
pub struct Scan<'py>(Bound<'py, Sensor>, PyReadonlyArrayDyn<'py, f64>, PyReadonlyArrayDyn<'py, u32>);

#[derive(FromPyObject)]
pub enum Source<'py> {
    Batch(Batch<'py>),
    Scan(Scan<'py>),
}

/// A [`Source`] that needs no GIL.
pub enum Detached<'a> {
    Batch { count: usize, vectors: [Strided<'a, 3>; 2], scalars: Box<[Strided<'a, 1>; 3]> },
    Scan(&'a Sensor, Vec<Pose>),
}

impl Source<'_> {
    pub fn detached(&self) -> PyResult<Detached<'_>> {
        Ok(match self {
            Self::Batch(Batch(shape, origins, directions, t_min, t_max, world)) => Detached::Batch {
                count: shape.iter().product(),
                vectors: [Strided::new(origins, shape)?, Strided::new(directions, shape)?],
                scalars: Box::new([
                    Strided::new(t_min, shape)?,
                    Strided::new(t_max, shape)?,
                    Strided::new(world, shape)?,
                ]),
            },
            Self::Scan(Scan(sensor, transforms, worlds)) => {
                let poses = transforms.as_slice()?.as_chunks().0.iter().zip(worlds.as_slice()?);
                Detached::Scan(sensor.get(), poses.map(|(&transform, &world)| Pose { transform, world }).collect())
            }
        })
    }
}

impl Detached<'_> {
    pub fn rays(&self) -> Rays<'_> {
        match self {
            Self::Scan(sensor, poses) => Rays::from_sensor(&sensor.0, poses),
            Self::Batch { count, vectors: [origins, directions], scalars } => {
                let [t_min, t_max, world] = &**scalars;
                Rays::from_fn(*count, move |first, rays: &mut [WorldRay]| {
                    origins.read(first, rays, |ray, origin| ray.origin = origin);
                    directions.read(first, rays, |ray, [x, y, z]| ray.direction = [x as f32, y as f32, z as f32]);
                    // The GPU needs a finite start, and the least f32 is as good as minus infinity.
                    t_min.read(first, rays, |ray, [t]| ray.t_min = (t as f32).clamp(f32::MIN, f32::MAX));
                    t_max.read(first, rays, |ray, [t]| ray.t_max = t as f32);
                    world.read(first, rays, |ray, [world]| ray.world = world as u32);
                })
            }
        }
    }
}
