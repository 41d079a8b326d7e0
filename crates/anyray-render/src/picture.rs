//! A rendered picture, and the joining of sample ranges.

use std::{collections::BTreeMap, ops::Range};

use serde::{Deserialize, Serialize};

use crate::{Error, error::require};

/// Linear radiance and its passes, row by row from the top. A pass that was not asked for is empty.
#[derive(Clone, PartialEq)]
pub struct Picture {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// RGB premultiplied by alpha, which is 1 unless the background is transparent.
    pub color: Vec<[f32; 4]>,
    /// The distance along the camera's axis at the pixel's centre; infinite for the sky.
    pub depth: Vec<f32>,
    /// The mean shading normal on the camera's side, in world space. The sky counts as zero.
    pub normal: Vec<[f32; 3]>,
    /// The mean base colour. The sky counts as black.
    pub albedo: Vec<[f32; 3]>,
    /// The index of the instance at the pixel's centre; `u32::MAX` for the sky.
    pub id: Vec<u32>,
    /// What it was made from.
    pub origin: Origin,
}

/// What a picture was made from. PNG and EXR files keep it as JSON, under the name `anyray`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The samples that it holds. With adaptive sampling, some pixels hold fewer.
    pub samples: Range<u32>,
    /// Whether the render was stopped before it had all the samples that were asked for.
    pub partial: bool,
    /// Everything else that decides its pixels, by name. Parts of one render agree in all of it.
    pub recipe: BTreeMap<String, String>,
    /// The stops at which a front end shows it. A merge keeps those of its first part.
    #[serde(default)]
    pub exposure: f32,
    /// Free for a front end, to recognise its own finished work.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub job: String,
}

impl Picture {
    /// Joins pictures of adjoining sample ranges, in any order, into the picture of the whole range.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self, Error> {
        require!(!parts.is_empty(), InvalidSetting, "there is nothing to merge");
        parts.sort_by_key(|part| part.origin.samples.start);
        for (first, second) in parts.iter().zip(&parts[1..]) {
            first.check_same_render(second)?;
            let (first, second) = (first.origin.samples.clone(), second.origin.samples.clone());
            if first.end != second.start {
                return Err(Error::NotAdjacent { first, second });
            }
        }
        let (first, last) = (&parts[0].origin, &parts[parts.len() - 1].origin);
        let samples = first.samples.start..last.samples.end;
        require!(!samples.is_empty(), InvalidSetting, "the parts hold no samples");
        let origin = Origin { samples, partial: last.partial, job: String::new(), ..first.clone() };
        let (color, normal, albedo) =
            (mean(&parts, |p| &p.color), mean(&parts, |p| &p.normal), mean(&parts, |p| &p.albedo));
        Ok(Self { color, normal, albedo, origin, ..parts.swap_remove(0) })
    }

    fn check_same_render(&self, other: &Self) -> Result<(), Error> {
        let (ours, theirs) = (&self.origin.recipe, &other.origin.recipe);
        let passes = |p: &Self| [p.color.len(), p.depth.len(), p.normal.len(), p.albedo.len(), p.id.len()];
        require!([self.width, self.height] == [other.width, other.height], Mismatch, "size");
        require!(passes(self) == passes(other), Mismatch, "passes");
        match ours.keys().chain(theirs.keys()).find(|&name| ours.get(name) != theirs.get(name)) {
            Some(name) => Err(Error::Mismatch(name.clone())),
            None => Ok(()),
        }
    }
}

/// One pass of the parts, weighted by their sample counts.
fn mean<const N: usize>(parts: &[Picture], pass: fn(&Picture) -> &Vec<[f32; N]>) -> Vec<[f32; N]> {
    let weight = |part: &Picture| part.origin.samples.len() as f64;
    let total: f64 = parts.iter().map(weight).sum();
    let sum = |pixel: usize, channel: usize| -> f64 {
        parts.iter().map(|part| weight(part) * f64::from(pass(part)[pixel][channel])).sum()
    };
    (0..pass(&parts[0]).len())
        .map(|pixel| std::array::from_fn(|channel| (sum(pixel, channel) / total) as f32))
        .collect()
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Picture({}x{}, {:?})", self.width, self.height, self.origin)
    }
}
