//! A render from start to finish: rounds of samples over the whole film, then the picture.

use std::{collections::BTreeMap, ops::ControlFlow};

use glam::Vec3;

use crate::{
    Error, Origin, Passes, Picture, Rect, Schedule, Settings, View, World,
    adaptive::Blocks,
    film::Film,
    layout::{ALBEDO_CHANNEL, COLOR_CHANNEL, COVERAGE_CHANNEL, NORMAL_CHANNEL},
    wavefront::Wavefront,
};

/// How far a render has come, in samples over all pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The samples that have been started.
    pub done: u64,
    /// The most that there will be. It falls as adaptive sampling finishes parts of the picture.
    pub total: u64,
}

impl World {
    /// Renders a view.
    pub async fn render(&self, view: &View, settings: &Settings) -> Result<Picture, Error> {
        self.render_watched(view, settings, |_| ControlFlow::Continue(())).await
    }

    /// Renders a view, and tells `watch` of its progress several times a second.
    ///
    /// Once `watch` breaks, the render ends with the current round of samples, and the picture is marked as partial.
    pub async fn render_watched(
        &self,
        view: &View,
        settings: &Settings,
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Picture, Error> {
        settings.check(view)?;
        let schedule = settings.schedule.unwrap_or_else(|| Schedule::for_gpu(&self.gpu));
        let area = settings.area(view);
        let covered = if settings.noise.is_some() { Blocks::cover(area, view) } else { area };
        let mut film = Film::new(&self.gpu, covered, channel_count(settings), schedule)?;
        let mut blocks = Blocks::new(covered);
        let wavefront = Wavefront::new(self, view, settings, schedule, &film)?;
        let wants_centres = settings.passes.depth || settings.passes.id;
        let centres = if wants_centres { wavefront.identify(&film).await? } else { Vec::new() };

        let (mut next, end) = (settings.samples.start, settings.samples.end);
        let (mut done, mut stopped) = (0, false);
        while next < end && film.selected() > 0 && !stopped {
            let check = if settings.noise.is_some() { Blocks::next_check(next).min(end) } else { end };
            // A power of two leaves a stopped render's samples stratified.
            let round = 1 << (schedule.round.min(1 << 30) / film.selected()).max(1).ilog2();
            let samples = next..next + round.min(check - next);
            let total = done + u64::from(film.selected()) * u64::from(end - next);
            for band in &film.bands {
                let report = |started| stopped |= watch(Progress { done: done + u64::from(started), total }).is_break();
                wavefront.sample(band, samples.clone(), report).await?;
                done += u64::from(band.pixel_count) * samples.len() as u64;
            }
            next = samples.end;
            if let Some(noise) = settings.noise.filter(|_| next == check && next < end) {
                let sums = wavefront.develop(&film).await?;
                let brightness = |sums: &[f32]| Vec3::from_slice(&sums[COLOR_CHANNEL as usize..]).element_sum() / 3.0;
                blocks.check(sums.chunks(film.channels as usize).map(brightness).collect(), next, noise);
                film.select(&self.gpu, |pixel| blocks.stop_of(pixel).is_none());
            }
        }

        let origin = Origin {
            samples: settings.samples.start..next,
            partial: next < end && film.selected() > 0,
            recipe: self.recipe(view, settings),
            ..Origin::default()
        };
        Ok(assemble(view, settings, &film, &blocks, &wavefront.develop(&film).await?, &centres, origin))
    }

    fn recipe(&self, view: &View, settings: &Settings) -> BTreeMap<String, String> {
        let Settings { samples: _, noise, seed, bounces, crop: _, transparent, passes: _, schedule: _ } = settings;
        let entries = [
            ("version of anyray", env!("CARGO_PKG_VERSION").to_owned()),
            ("scene or clay", format!("{:032x}", self.scene_hash)),
            ("sky", format!("{:032x}", self.sky_hash)),
            ("camera", serde_json::json!(view).to_string()),
            ("crop", serde_json::json!(settings.area(view)).to_string()),
            ("seed", seed.to_string()),
            ("bounces", bounces.to_string()),
            ("background", if *transparent { "transparent" } else { "sky" }.to_owned()),
            ("adaptive sampling", noise.map_or("off".to_owned(), |noise| noise.to_string())),
        ];
        entries.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

fn channel_count(settings: &Settings) -> u32 {
    if settings.passes.albedo || settings.passes.normal {
        NORMAL_CHANNEL + 3
    } else {
        COVERAGE_CHANNEL + u32::from(settings.transparent)
    }
}

/// Divides the film's sums by their sample counts, for the pixels and passes that were asked for.
fn assemble(
    view: &View,
    settings: &Settings,
    film: &Film,
    blocks: &Blocks,
    sums: &[f32],
    centres: &[[u32; 2]],
    origin: Origin,
) -> Picture {
    let (area, Passes { depth, normal, albedo, id }) = (settings.area(view), settings.passes);
    fn room<T>(area: Rect, wanted: bool) -> Vec<T> {
        Vec::with_capacity(if wanted { area.pixel_count() } else { 0 })
    }
    let (taken, channels) = (origin.samples.len() as u32, film.channels as usize);
    let mut picture = Picture {
        width: area.width,
        height: area.height,
        color: room(area, true),
        depth: room(area, depth),
        normal: room(area, normal),
        albedo: room(area, albedo),
        id: room(area, id),
        origin,
    };
    for y in area.y..area.y + area.height {
        let first = film.area.index_of([area.x, y]);
        let row = first..first + area.width as usize;
        for (x, sums) in (area.x..).zip(sums[row.start * channels..row.end * channels].chunks_exact(channels)) {
            let count = blocks.stop_of([x, y]).unwrap_or(taken) as f32;
            let means = |first: u32| Vec3::from_slice(&sums[first as usize..]) / count;
            let coverage = || sums[COVERAGE_CHANNEL as usize] / count;
            picture.color.push(means(COLOR_CHANNEL).extend(if settings.transparent { coverage() } else { 1.0 }).into());
            if normal {
                // The film holds no negative numbers, so each hit added 1 to its normal.
                picture.normal.push((means(NORMAL_CHANNEL) - coverage()).into());
            }
            if albedo {
                picture.albedo.push(means(ALBEDO_CHANNEL).into());
            }
        }
        if depth {
            picture.depth.extend(centres[row.clone()].iter().map(|&[bits, _]| f32::from_bits(bits)));
        }
        if id {
            picture.id.extend(centres[row].iter().map(|&[_, instance]| instance));
        }
    }
    picture
}
