//! Metering a view, for the two kinds of scene that an exposure of 0 does not suit.

use glam::Vec3;

use crate::{Error, Passes, Picture, Settings, View, World};

/// The metered picture is this many pixels a side.
const METER_SIDE: u32 = 24;
/// The brightness that this share of the scene's pixels is below is brought down to `WHITE`.
const BRIGHT_SHARE: f32 = 0.75;
const WHITE: f32 = 1.5;
/// A view is indoors if the scene covers this much of it, and gets less than `INDOOR_LIGHT` of the sky's light.
const INDOOR_COVERAGE: f32 = 0.75;
const INDOOR_LIGHT: f32 = 0.125;
/// It is raised to this share of the sky's light, unless that takes more than `MOST_STOPS`.
const RAISED_LIGHT: f32 = 0.5;
const MOST_STOPS: f32 = 6.0;

impl World {
    /// The exposure in stops that suits a view.
    ///
    /// It is below 0 where punctual lights would white the view out, since exporters give them anything from 1 to
    /// 100,000 candela. It is above 0 indoors, where little of the sky's light arrives. Otherwise it is 0.
    pub async fn exposure(&self, view: &View) -> Result<f32, Error> {
        let passes = Passes { albedo: true, ..Passes::default() };
        let settings = Settings { samples: 0..16, transparent: true, passes, ..Settings::default() };
        let picture = self.render(&view.resized([METER_SIDE; 2]), &settings).await?;
        let headroom = headroom(&picture);
        if headroom < 0.0 && self.features.punctual {
            return Ok(headroom);
        }
        Ok(indoor_stops(&picture, self.sky_brightness).min(headroom).max(0.0))
    }
}

/// The stops by which most of the scene is below white.
fn headroom(picture: &Picture) -> f32 {
    let covered = picture.color.iter().filter(|color| color[3] > 0.0);
    let mut levels: Vec<f32> = covered.map(|&[r, g, b, alpha]| r.max(g).max(b) / alpha).collect();
    levels.sort_by(f32::total_cmp);
    levels.get((BRIGHT_SHARE * levels.len() as f32) as usize).map_or(0.0, |level| (WHITE / level).log2())
}

/// It goes by the light that arrives, not by what is reflected, so that a black object stays black.
fn indoor_stops(picture: &Picture, sky_brightness: f32) -> f32 {
    let coverage = picture.color.iter().map(|color| color[3]).sum::<f32>() / picture.color.len() as f32;
    let reflected: f32 = picture.color.iter().map(|color| Vec3::from_slice(color).element_sum()).sum();
    let in_the_open = sky_brightness * picture.albedo.as_flattened().iter().sum::<f32>();
    let is_indoors = coverage > INDOOR_COVERAGE && reflected > 0.0 && reflected < INDOOR_LIGHT * in_the_open;
    if is_indoors { (RAISED_LIGHT * in_the_open / reflected).log2().min(MOST_STOPS) } else { 0.0 }
}
