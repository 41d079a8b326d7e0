//! The scheduler: a fixed number of paths in flight, each taken one ray further by every wave of dispatches.
//!
//! A path that ends frees its slot, and the next wave fills that from the round's work counter. So the GPU stays full
//! whatever the picture's shape and however much path lengths differ, and no dispatch is longer than one ray a slot.
//! Tracing and shading are separate kernels because a material's registers would lower the traversal's occupancy.

use std::ops::Range;

use anyray::traversal::ANYRAY_RAYS_PER_LANE;
use anyray_gpu::{Binding, Gpu, Plan};
use bytemuck::Pod;

use crate::{
    Error, Schedule, Settings, View, World,
    film::{Band, Film},
    kernels::{RESOURCES, Resource, Stage},
    layout::{Frame, LANES, Row, SHADE_LANES, Wave, rows_of},
};

/// A path has four planes and perhaps a history, and a shadow ray has three.
const PATH_PLANES: u64 = 4;
const SHADOW_PLANES: u64 = 3;
/// The most slots that one row of workgroups covers.
const MAX_CAPACITY: u32 = 65_535 * LANES;
/// Lanes that draw their own rays need only this many workgroups to fill the largest GPU.
const DRAWING_WORKGROUPS: u32 = 4096;
const _: () = assert!(DRAWING_WORKGROUPS * LANES * ANYRAY_RAYS_PER_LANE >= MAX_CAPACITY);
/// The host looks at the counters after at most this many waves.
const WAVES_PER_CHECK: u32 = 16;
/// `Control` in `queues.wgsl`: a wave, then five counters.
const CONTROL_BYTES: u64 = size_of::<Wave>() as u64 + 5 * 4;

#[derive(Debug)]
pub struct Wavefront<'a> {
    world: &'a World,
    gpu: &'a Gpu,
    /// What all rounds and bands share.
    frame: Frame,
    control: wgpu::Buffer,
    /// A wave reads one and writes the other.
    paths: [wgpu::Buffer; 2],
    shadows: wgpu::Buffer,
}

/// What the dispatches of one round on one band bind.
struct Round<'a> {
    wavefront: &'a Wavefront<'a>,
    band: &'a Band,
    frame: wgpu::Buffer,
    developed: Option<&'a wgpu::Buffer>,
    plan: Plan,
}

impl<'a> Wavefront<'a> {
    pub fn new(
        world: &'a World,
        view: &View,
        settings: &Settings,
        schedule: Schedule,
        film: &Film,
    ) -> Result<Self, Error> {
        let gpu = &world.gpu;
        let path_bytes = (PATH_PLANES + u64::from(world.features.keeps_history())) * size_of::<Row>() as u64;
        let work = film.area.pixel_count() as u64 * settings.samples.len() as u64;
        let capacity = work.min(gpu.max_binding_bytes() / path_bytes).min(schedule.paths.clamp(1, MAX_CAPACITY).into());
        let shadow_slots = if world.features.casts_shadows() { capacity } else { 0 };
        let frame = Frame {
            camera_to_world: rows_of(view.transform()),
            principal_point: [view.cx, view.cy],
            pixel_size: [view.fx.recip(), -view.fy.recip()],
            orthographic: view.orthographic.into(),
            seed: twox_hash::XxHash3_128::oneshot(&settings.seed.to_le_bytes()) as u32,
            bounces: settings.bounces,
            transparent: settings.transparent.into(),
            film_channels: film.channels,
            capacity: capacity as u32,
            structure: world.structures.context().tlas_address(world.structures.tlas())?,
            ..Frame::default()
        };
        Ok(Self {
            world,
            gpu,
            frame,
            control: gpu.buffer("the counters", CONTROL_BYTES)?,
            paths: [gpu.buffer("the paths", capacity * path_bytes)?, gpu.buffer("the paths", capacity * path_bytes)?],
            shadows: gpu.buffer("the shadow rays", shadow_slots * SHADOW_PLANES * size_of::<Row>() as u64)?,
        })
    }

    /// Adds `samples` of each of the band's selected pixels to the film, and reports how many have been started.
    pub async fn sample(&self, band: &Band, samples: Range<u32>, mut report: impl FnMut(u32)) -> Result<(), Error> {
        let (kernels, capacity) = (&self.world.kernels, self.frame.capacity);
        let work = band.pixel_count * samples.len() as u32;
        let frame = Frame { first_sample: samples.start, samples: samples.len() as u32, work, ..self.frame };
        let mut round = self.begin(band, frame, None);
        let (mut parity, mut last) = (0, Wave::default());
        while last.end_work < work || last.paths > 0 {
            // A path takes a wave for each bounce and one more, and a further wave finds that none survived.
            let waves = (work - last.end_work).div_ceil(capacity) + self.frame.bounces + 1;
            let slots = if last.end_work < work { capacity.min(work) } else { last.paths };
            let lane_each = slots.div_ceil(LANES);
            let queued = if self.gpu.tiers().subgroups { lane_each.min(DRAWING_WORKGROUPS) } else { lane_each };
            for _ in 0..waves.min(WAVES_PER_CHECK) {
                round.add(&kernels.advance, parity, 1);
                round.add(&kernels.extend, parity, queued);
                round.add(&kernels.spawn, 1 - parity, lane_each);
                round.add(&kernels.shade, parity, slots.div_ceil(SHADE_LANES));
                round.add(&kernels.connect, parity, if self.world.features.casts_shadows() { queued } else { 0 });
                round.submit();
                parity = 1 - parity;
            }
            last = self.gpu.read::<Wave>(&self.control, ..size_of::<Wave>() as u64).await?[0];
            report(last.end_work);
        }
        Ok(())
    }

    /// The bits of the depth, and the instance, at the centre of each of the film's pixels.
    pub async fn identify(&self, film: &Film) -> Result<Vec<[u32; 2]>, Error> {
        let (kernels, capacity) = (&self.world.kernels, self.frame.capacity);
        let frame = |band: &Band| Frame { pixel_centres: 1, samples: 1, work: band.pixel_count, ..self.frame };
        let record = |round: &mut Round| {
            for _ in 0..round.band.pixel_count.div_ceil(capacity) {
                round.add(&kernels.advance, 0, 1);
                round.add(&kernels.spawn, 1, capacity.div_ceil(LANES));
                round.add(&kernels.identify, 0, capacity.div_ceil(LANES));
                round.submit();
            }
        };
        self.read_bands(film, 1, frame, record).await
    }

    /// The sums of each of the film's pixels, with their channels side by side.
    pub async fn develop(&self, film: &Film) -> Result<Vec<f32>, Error> {
        let record = |round: &mut Round| {
            let sums = round.band.area.pixel_count() as u32 * film.channels;
            round.add(&self.world.kernels.develop, 0, sums.div_ceil(LANES));
            round.submit();
        };
        self.read_bands(film, film.channels, |_| self.frame, record).await
    }

    /// Has `record` write `per_pixel` items for each pixel of each band, and joins them.
    async fn read_bands<T: Pod>(
        &self,
        film: &Film,
        per_pixel: u32,
        frame: impl Fn(&Band) -> Frame,
        record: impl Fn(&mut Round),
    ) -> Result<Vec<T>, Error> {
        let mut bands = Vec::new();
        for band in &film.bands {
            let bytes = (band.area.pixel_count() * per_pixel as usize * size_of::<T>()) as u64;
            let developed = self.gpu.buffer("the developed film", bytes)?;
            record(&mut self.begin(band, frame(band), Some(&developed)));
            bands.push(self.gpu.read(&developed, ..bytes).await?);
        }
        Ok(if bands.len() == 1 { bands.swap_remove(0) } else { bands.concat() })
    }

    fn begin<'b>(&'b self, band: &'b Band, frame: Frame, developed: Option<&'b wgpu::Buffer>) -> Round<'b> {
        let area = band.area;
        let frame = Frame {
            film_origin: [area.x, area.y],
            film_width: area.width,
            film_pixels: area.pixel_count() as u32,
            ..frame
        };
        self.gpu.submit(|encoder| encoder.clear_buffer(&self.control, 0, None));
        Round { wavefront: self, band, frame: self.gpu.constant(&frame), developed, plan: Plan::new(self.gpu) }
    }
}

impl Round<'_> {
    /// Adds a dispatch that reads the path queue `parity` and writes the other.
    fn add(&mut self, stage: &Stage, parity: usize, workgroups: u32) {
        let Wavefront { world, control, paths, shadows, .. } = self.wavefront;
        let bind = |&resource: &Resource| match resource {
            _ if !stage.uses.contains(&resource) => Binding::Unused,
            Resource::Frame => (&self.frame).into(),
            Resource::Lighting => (&world.lighting).into(),
            Resource::Control => control.into(),
            Resource::Pixels => (&self.band.pixels).into(),
            Resource::Paths => (&paths[parity]).into(),
            Resource::NextPaths => (&paths[1 - parity]).into(),
            Resource::Shadows => shadows.into(),
            Resource::Film => (&self.band.sums).into(),
            Resource::Developed => self.developed.map_or(Binding::Unused, Binding::from),
            Resource::Tables => (&world.tables).into(),
            Resource::Words => (&world.words).into(),
            Resource::Atlas => world.atlas[0].clone().into(),
            Resource::SrgbAtlas => world.atlas[1].clone().into(),
            Resource::SkyImage => world.sky_image.clone().into(),
            Resource::AlbedoTable => world.albedo_table.view.clone().into(),
            Resource::LinearSampler => Binding::Sampler(world.albedo_table.sampler.clone()),
        };
        let heap = world.structures.context().heap_buffers().into_iter().filter(|_| stage.traces).map(Binding::from);
        self.plan.dispatch(
            stage.shader.clone(),
            RESOURCES.iter().map(bind).chain(heap).collect::<Vec<_>>(),
            workgroups,
        );
    }

    fn submit(&mut self) {
        let gpu = self.wavefront.gpu;
        let plan = std::mem::replace(&mut self.plan, Plan::new(gpu));
        gpu.submit(|encoder| plan.record(encoder));
    }
}
