use crate::{Tiers, adapter::LEAST_LAVAPIPE};

/// Why a GPU could not be opened or could not finish its work.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No driver offers an adapter that can run compute shaders.
    #[error(
        "no GPU adapter was found. On Linux, install the Vulkan loader (libvulkan1) and your GPU's Vulkan driver, or \
         mesa-vulkan-drivers to run on the CPU; in an NVIDIA container, add `graphics` to NVIDIA_DRIVER_CAPABILITIES \
         and install libegl1 and libxext6, which its driver needs"
    )]
    NoAdapter,
    /// The only adapters are NVIDIA cards that the process is told not to use.
    #[error("CUDA_VISIBLE_DEVICES hides every GPU; change it, or install mesa-vulkan-drivers to run on the CPU")]
    AllHidden,
    /// The adapter that was asked for is not among those present.
    #[error("no adapter matches `{wanted}`; the adapters are: {}", .present.join(", "))]
    UnknownAdapter {
        /// The index or part of a name that was asked for.
        wanted: String,
        /// The names of the adapters, in index order.
        present: Vec<String>,
    },
    /// The software driver is one that computes wrong answers.
    #[error(
        "lavapipe {0} miscompiles anyray's kernels; install version {LEAST_LAVAPIPE} or later, which is mesa-lavapipe \
         on conda-forge and mesa-vulkan-drivers in Debian 12's backports"
    )]
    OldLavapipe(u32),
    /// A tier's name is not one that anyray knows.
    #[error("unknown tier `{0}`; use `baseline`, `subgroups`, `f16` or `subgroups,f16`")]
    UnknownTier(String),
    /// Tiers were forced that the device lacks or that fail their self-tests.
    #[error("{adapter} cannot run the tiers `{wanted}`; it can run `{usable}`")]
    TierUnavailable {
        /// The adapter's name.
        adapter: String,
        /// The forced tiers.
        wanted: Tiers,
        /// The part of them that works.
        usable: Tiers,
    },
    /// A buffer would be larger than the device can bind.
    #[error("{what} needs {needed} bytes in one buffer, past this device's limit of {limit} bytes")]
    TooLarge {
        /// What the buffer is for.
        what: &'static str,
        /// Its size in bytes.
        needed: u64,
        /// The largest storage binding in bytes.
        limit: u64,
    },
    /// The device has no timestamp queries.
    #[error("GPU timing needs a device with the TIMESTAMP_QUERY feature")]
    NoTimestamps,
    /// The device was refused, lost, out of memory, or rejected a command.
    #[error("the GPU failed: {0}")]
    Device(String),
}

impl Error {
    pub(crate) fn device(cause: impl std::fmt::Display) -> Self {
        Self::Device(cause.to_string())
    }
}
