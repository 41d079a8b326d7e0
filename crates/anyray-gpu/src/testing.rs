//! GPUs for tests, shared by all the tests of a process. A test that cannot have its GPU panics.
#![cfg(not(target_arch = "wasm32"))]

use std::sync::LazyLock;

use crate::{Gpu, Options, Tiers};

static GPUS: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
    let options = Options::from_env().expect("the GPU options are valid");
    let adapter = pollster::block_on(options.choose_adapter()).expect("the tests need an adapter");
    let offered = Tiers::allowed_by(adapter.features());
    let mut tiers = match options.tiers {
        Some(forced) => vec![forced],
        None => vec![Tiers::BASELINE, Tiers { f16: false, ..offered }, offered],
    };
    tiers.dedup();
    let open = |tiers| pollster::block_on(Gpu::open(&Options { tiers: Some(tiers), ..options.clone() }));
    tiers.into_iter().map(|tiers| open(tiers).expect("each tier that the adapter offers works")).collect()
});

/// A GPU on each tier that the adapter offers: baseline under default limits, then subgroups, then f16 as well.
/// `ANYRAY_TIERS` narrows this to one.
pub fn every_tier() -> &'static [Gpu] {
    &GPUS
}

/// The last of [`every_tier`].
pub fn top_tier() -> &'static Gpu {
    GPUS.last().expect("there is always a tier")
}
