//! Animations, sampled at one time.

use std::collections::{HashMap, HashSet};

use glam::Quat;
use gltf_json::{
    animation::{Animation, Channel, Interpolation, Property},
    validation::Checked,
};

use super::{
    accessor::Accessor,
    document::{Document, item, valid},
};
use crate::error::{Result, ensure};

/// The properties of one node that an animation sets.
#[derive(Default)]
pub(super) struct Animated {
    pub translation: Option<[f32; 3]>,
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub weights: Option<Vec<f32>>,
}

impl Animated {
    pub fn moves(&self) -> bool {
        self.translation.is_some() || self.rotation.is_some() || self.scale.is_some()
    }
}

/// What the animations make of each node at `time`.
///
/// Files hold both animations of separate objects, meant to play together, and alternative clips for one object.
/// So each plays unless it sets a property that an earlier one that plays does.
pub(super) fn sample(document: &Document, time: Option<f32>) -> Result<HashMap<usize, Animated>> {
    let mut nodes = HashMap::new();
    let Some(time) = time else { return Ok(nodes) };
    let mut taken = HashSet::new();
    for (index, animation) in document.root.animations.iter().enumerate() {
        let channels = animation.channels.iter().filter_map(|channel| match channel.target.path {
            Checked::Valid(property) => Some((channel, property)),
            Checked::Invalid => None,
        });
        let targets = channels.clone().map(|(channel, property)| (channel.target.node.value(), property as u8));
        if targets.clone().any(|target| taken.contains(&target)) {
            continue;
        }
        taken.extend(targets);
        for (channel, property) in channels {
            let node = nodes.entry(channel.target.node.value()).or_default();
            apply(document, animation, channel, property, time, node)
                .map_err(|e| e.within(format_args!("animation {index}")))?;
        }
    }
    Ok(nodes)
}

fn apply(
    document: &Document,
    animation: &Animation,
    channel: &Channel,
    property: Property,
    time: f32,
    node: &mut Animated,
) -> Result<()> {
    let target = item(&document.root.nodes, "node", channel.target.node.value())?;
    let sampler = item(&animation.samplers, "sampler", channel.sampler.value())?;
    let (width, elements) = match property {
        Property::Translation | Property::Scale => (3, 1),
        Property::Rotation => (4, 1),
        Property::MorphTargetWeights => {
            let mesh = target.mesh.and_then(|mesh| document.root.meshes.get(mesh.value()));
            let primitives = mesh.iter().flat_map(|mesh| &mesh.primitives);
            (1, primitives.filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max().unwrap_or(0))
        }
    };
    let track = Track {
        times: Accessor::open(document, sampler.input, &[1])?,
        values: Accessor::open(document, sampler.output, &[width])?,
        interpolation: valid(&sampler.interpolation, "interpolation")?,
        elements,
    };
    let (keys, values) = (track.times.count, track.values.count);
    ensure!(keys > 0 && values / keys >= track.parts() * elements, "a sampler has {values} values for {keys} times");
    match property {
        Property::Translation => node.translation = Some(track.at(time, 0, lerp)),
        Property::Scale => node.scale = Some(track.at(time, 0, lerp)),
        Property::Rotation => node.rotation = Some(track.at(time, 0, slerp)),
        Property::MorphTargetWeights => {
            node.weights = Some((0..elements).map(|element| track.at::<1>(time, element, lerp)[0]).collect());
        }
    }
    Ok(())
}

struct Track<'a> {
    times: Accessor<'a>,
    values: Accessor<'a>,
    interpolation: Interpolation,
    /// Values that are animated side by side: one for each morph target.
    elements: usize,
}

impl Track<'_> {
    /// A cubic key holds an in-tangent, a value and an out-tangent.
    fn parts(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    /// The value at `time`, which holds before the first key and after the last.
    fn at<const N: usize>(
        &self,
        time: f32,
        element: usize,
        blend: fn([f32; N], [f32; N], f32) -> [f32; N],
    ) -> [f32; N] {
        let time_of = |key| self.times.get::<1>(key)[0];
        let part = |key, part| self.values.get::<N>((key * self.parts() + part) * self.elements + element);
        let value = |key| part(key, self.parts() / 2);
        let (mut next, mut end) = (0, self.times.count);
        while next < end {
            let middle = next.midpoint(end);
            if time_of(middle) <= time { next = middle + 1 } else { end = middle }
        }
        let key = next.saturating_sub(1);
        if next == 0 || next == self.times.count {
            return value(key);
        }
        let duration = time_of(next) - time_of(key);
        let t = (time - time_of(key)) / duration;
        match self.interpolation {
            Interpolation::Step => value(key),
            Interpolation::Linear => blend(value(key), value(next), t),
            Interpolation::CubicSpline => {
                let (leaving, arriving) = (part(key, 2), part(next, 0));
                let eased = lerp(value(key), value(next), t * t * (3.0 - 2.0 * t));
                std::array::from_fn(|i| {
                    eased[i] + duration * t * (1.0 - t) * ((1.0 - t) * leaving[i] - t * arriving[i])
                })
            }
        }
    }
}

fn lerp<const N: usize>(from: [f32; N], to: [f32; N], t: f32) -> [f32; N] {
    std::array::from_fn(|i| from[i] + t * (to[i] - from[i]))
}

fn slerp(from: [f32; 4], to: [f32; 4], t: f32) -> [f32; 4] {
    Quat::from_array(from).normalize().slerp(Quat::from_array(to).normalize(), t).into()
}
