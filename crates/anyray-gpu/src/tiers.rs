use std::{fmt, str::FromStr};

use crate::Error;

/// The optional shader features in use. Kernels give the same answers on every tier; only their speed differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tiers {
    /// Subgroup operations, where a one-dimensional workgroup is cut into whole subgroups of consecutive invocations.
    pub subgroups: bool,
    /// f16 arithmetic that keeps denormals and rounds to nearest.
    pub f16: bool,
}

impl Tiers {
    /// Plain WebGPU.
    pub const BASELINE: Self = Self { subgroups: false, f16: false };
    /// Every tier.
    pub const ALL: Self = Self { subgroups: true, f16: true };

    /// The tiers that `features` allow, before any self-test.
    pub fn allowed_by(features: wgpu::Features) -> Self {
        Self {
            subgroups: features.contains(wgpu::Features::SUBGROUP),
            f16: features.contains(wgpu::Features::SHADER_F16),
        }
    }

    /// The features that a device needs for these tiers.
    pub fn features(self) -> wgpu::Features {
        let mut features = wgpu::Features::empty();
        features.set(wgpu::Features::SUBGROUP, self.subgroups);
        features.set(wgpu::Features::SHADER_F16, self.f16);
        features
    }

    /// The tiers that are in both sets.
    pub fn and(self, other: Self) -> Self {
        Self { subgroups: self.subgroups && other.subgroups, f16: self.f16 && other.f16 }
    }
}

impl fmt::Display for Tiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.subgroups, self.f16) {
            (false, false) => "baseline",
            (true, false) => "subgroups",
            (false, true) => "f16",
            (true, true) => "subgroups,f16",
        })
    }
}

impl FromStr for Tiers {
    type Err = Error;

    fn from_str(names: &str) -> Result<Self, Error> {
        names.split(',').try_fold(Self::BASELINE, |tiers, name| match name.trim().to_lowercase().as_str() {
            "baseline" => Ok(tiers),
            "subgroups" => Ok(Self { subgroups: true, ..tiers }),
            "f16" => Ok(Self { f16: true, ..tiers }),
            _ => Err(Error::UnknownTier(name.to_owned())),
        })
    }
}
