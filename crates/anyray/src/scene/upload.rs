//! Getting a chunk's rays to the GPU: the rays themselves, or the poses that it makes them from.

use std::{ops::Range, sync::OnceLock};

use anyray_gpu::Plan;
use bytemuck::cast_slice;
use glam::DVec3;
use wgpu::{Buffer, BufferSlice, WriteOnly};

use super::{
    Scene, WorldRay,
    parallel::{self, ITEMS_PER_PIECE, ITEMS_PER_RUN, PIECES_ALONE, pieces},
    rays::{Read, Source},
    sensor::PoseRecord,
};
use crate::{Error, Ray};

impl Scene {
    /// The bytes that go up for some rays: their own or their poses', and those of their worlds' addresses.
    pub(super) fn upload_sizes(&self, source: &Source<'_>, rays: &Range<usize>) -> [usize; 2] {
        match source {
            Source::Host(_) if self.worlds.len() == 1 => [rays.len() * size_of::<Ray>(), 0],
            Source::Host(_) => [rays.len() * size_of::<Ray>(), rays.len() * size_of::<u32>()],
            Source::Sensor(sensor, _) => [sensor.poses_of(rays).len() * size_of::<PoseRecord>(), 0],
        }
    }

    /// Fills memory of the [`Self::upload_sizes`].
    pub(super) fn write_upload(
        &self,
        source: &Source<'_>,
        rays: &Range<usize>,
        [mut memory, structures]: [WriteOnly<'_, [u8]>; 2],
    ) -> Result<(), Error> {
        match source {
            Source::Host(read) => self.write_rays(read, rays.start, memory, structures),
            Source::Sensor(sensor, poses) => {
                memory.copy_from_slice(cast_slice(&self.pose_records(sensor, &poses[sensor.poses_of(rays)])?));
                Ok(())
            }
        }
    }

    /// Fills `memory` with the rays from `first` on, each measured from its world's origin, and `structures`, unless it
    /// is empty, with the addresses of their worlds.
    fn write_rays(
        &self,
        read: &Read<'_>,
        first: usize,
        memory: WriteOnly<'_, [u8]>,
        structures: WriteOnly<'_, [u8]>,
    ) -> Result<(), Error> {
        let jobs: Vec<_> = cut_rays(memory, structures, ITEMS_PER_PIECE).enumerate().collect();
        let (stray, on_all_cores) = (OnceLock::new(), jobs.len() > PIECES_ALONE);
        parallel::for_each(jobs, on_all_cores, |(piece, (memory, structures))| {
            let mut wide = [WorldRay::default(); ITEMS_PER_RUN];
            let (mut narrow, mut addresses) = ([Ray::default(); ITEMS_PER_RUN], [0; ITEMS_PER_RUN]);
            for (run, (mut memory, mut structures)) in cut_rays(memory, structures, ITEMS_PER_RUN).enumerate() {
                let count = memory.len() / size_of::<Ray>();
                read(first + piece * ITEMS_PER_PIECE + run * ITEMS_PER_RUN, &mut wide[..count]);
                for ((wide, ray), address) in wide[..count].iter().zip(&mut narrow).zip(&mut addresses) {
                    let Some(world) = self.worlds.get(wide.world as usize) else {
                        stray.get_or_init(|| wide.world);
                        return;
                    };
                    let origin = (DVec3::from(wide.origin) - world.origin).as_vec3().into();
                    *ray = Ray { origin, t_min: wide.t_min, direction: wide.direction, t_max: wide.t_max };
                    *address = world.address();
                }
                memory.copy_from_slice(cast_slice(&narrow[..count]));
                structures.copy_from_slice(&cast_slice(&addresses)[..structures.len()]);
            }
        });
        stray.get().map_or(Ok(()), |&world| Error::index("world", &self.worlds, world as usize).map(drop))
    }
}

/// Cuts the memory of rays, and that of their structures if there is any, into pieces of `rays` rays.
fn cut_rays<'a>(
    memory: WriteOnly<'a, [u8]>,
    structures: WriteOnly<'a, [u8]>,
    rays: usize,
) -> impl Iterator<Item = (WriteOnly<'a, [u8]>, WriteOnly<'a, [u8]>)> {
    let structures = pieces(structures, rays * size_of::<u32>()).chain(std::iter::repeat_with(WriteOnly::default));
    pieces(memory, rays * size_of::<Ray>()).zip(structures)
}

impl Source<'_> {
    /// For a sensor, adds the dispatch that makes its rays from what was `sent`. Returns them, and their structures.
    pub fn append_making(
        &self,
        plan: &mut Plan,
        rays: &Range<usize>,
        sent: BufferSlice<'_>,
    ) -> Result<Option<[Buffer; 2]>, Error> {
        let Self::Sensor(sensor, _) = self else { return Ok(None) };
        let scratch = |what, bytes: usize| plan.gpu().scratch(what, (bytes * rays.len()) as u64);
        let made = [scratch("a sensor's rays", size_of::<Ray>())?, scratch("a sensor's worlds", size_of::<u32>())?];
        sensor.append(plan, rays, [sent.into(), (&made[0]).into(), (&made[1]).into()]);
        Ok(Some(made))
    }
}
