//! Mip chains in f64, from the areas that texels share.

use std::array;

use anyray_mip::Filter;

pub type Texel = [f64; 4];

/// One level of one layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub size: [usize; 3],
    pub texels: Vec<Texel>,
}

impl Image {
    pub fn from_fn(size: [usize; 3], mut texel: impl FnMut([usize; 3]) -> Texel) -> Self {
        let [width, height, depth] = size;
        let texels = (0..width * height * depth).map(|i| texel([i % width, i / width % height, i / width / height]));
        Self { size, texels: texels.collect() }
    }

    pub fn map(&self, change: impl Fn(Texel) -> Texel) -> Self {
        Self { size: self.size, texels: self.texels.iter().copied().map(change).collect() }
    }

    fn halved_along(&self, axis: usize, filter: Filter) -> Self {
        let mut size = self.size;
        let (old, new) = (size[axis], (size[axis] / 2).max(1));
        size[axis] = new;
        Self::from_fn(size, |mut at| {
            // With the axis `old * new` long, every edge is a whole number.
            let (start, end) = (at[axis] * old, (at[axis] + 1) * old);
            let covered = (start / new..end.div_ceil(new)).map(|i| {
                at[axis] = i;
                let share = (end.min((i + 1) * new) - start.max(i * new)) as f64 / old as f64;
                let texel = self.texels[(at[2] * self.size[1] + at[1]) * self.size[0] + at[0]];
                if matches!(filter, Filter::Min | Filter::Max) { texel } else { texel.map(|value| value * share) }
            });
            let join = match filter {
                Filter::Min => f64::min,
                Filter::Max => f64::max,
                _ => |a, b| a + b,
            };
            covered.reduce(|a, b| array::from_fn(|c| join(a[c], b[c]))).unwrap()
        })
    }

    fn chain(self, filter: Filter) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |image| {
            Some(image.halved_along(0, filter).halved_along(1, filter).halved_along(2, filter))
        })
    }
}

/// How to read the numbers in a texture.
#[derive(Clone, Copy)]
pub struct Meaning {
    pub filter: Filter,
    pub srgb: bool,
    pub unorm: bool,
    pub channels: usize,
}

fn colour(texel: Texel, change: impl Fn(f64) -> f64) -> Texel {
    [change(texel[0]), change(texel[1]), change(texel[2]), texel[3]]
}

/// The `count` levels that follow `source`, unrounded.
pub fn levels(source: &Image, meaning: Meaning, count: usize) -> Vec<Image> {
    let Meaning { filter, srgb, unorm, channels } = meaning;
    let decode = |x: f64| if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) };
    let encode = |x: f64| if x <= 0.0031308 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
    let linear = source.map(|texel| match filter {
        Filter::Normals => {
            let [x, y, z, alpha] = if unorm { colour(texel, |x| 2.0 * x - 1.0) } else { texel };
            [x, y, if channels == 2 { (1.0 - x * x - y * y).max(0.0).sqrt() } else { z }, alpha]
        }
        _ if srgb => colour(texel, decode),
        _ => texel,
    });
    let premultiplied = linear.map(|texel| colour(texel, |x| x * texel[3]));
    let finish = |(&plain, &weighted): (&Texel, &Texel)| {
        let texel = match filter {
            Filter::AlphaWeighted if plain[3] > 0.0 => colour(weighted, |x| x / plain[3]),
            Filter::Normals => {
                let unit = colour(plain, |x| x / plain[0].hypot(plain[1]).hypot(plain[2]));
                if unorm { colour(unit, |x| x / 2.0 + 0.5) } else { unit }
            }
            _ => plain,
        };
        if srgb { colour(texel, encode) } else { texel }
    };
    let both = linear.chain(filter).zip(premultiplied.chain(filter)).skip(1).take(count);
    both.map(|(plain, weighted)| Image {
        size: plain.size,
        texels: plain.texels.iter().zip(&weighted.texels).map(finish).collect(),
    })
    .collect()
}
