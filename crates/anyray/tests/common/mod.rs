//! Seeded scenes and rays, brute force in f64, and the harness that holds a GPU's answers against it.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod built;
pub mod rays;
pub mod reference;
pub mod shapes;
pub mod world;

use std::{
    sync::{Mutex, PoisonError},
    thread,
};

use anyray::{Gpu, Ray};
use anyray_gpu::testing::every_tier;
use fastrand::Rng;

use self::{
    built::{BUILDS, Built, Found},
    reference::Expected,
    world::World,
};

/// Random numbers that are the same in every run, unless `ANYRAY_TEST_SEED` asks for others.
pub fn seeded(stream: u64) -> Rng {
    let seed = std::env::var("ANYRAY_TEST_SEED").map_or(0, |seed| seed.parse::<u64>().unwrap());
    Rng::with_seed(seed << 32 | stream)
}

/// Runs `test` on one of [`every_tier`]. Tests take turns at each, so that no kernel is compiled twice, and so that a
/// test has the scratch memory to itself.
pub fn on_tier<T>(index: usize, test: impl FnOnce(&Gpu) -> T) -> T {
    static TURNS: [Mutex<()>; 3] = [const { Mutex::new(()) }; 3];
    let _turn = TURNS[index].lock().unwrap_or_else(PoisonError::into_inner);
    test(&every_tier()[index])
}

pub fn on_top_tier<T>(test: impl FnOnce(&Gpu) -> T) -> T {
    on_tier(every_tier().len() - 1, test)
}

/// Runs `test` on all tiers side by side.
pub fn on_every_tier<T: Send>(test: impl Fn(&Gpu) -> T + Sync) -> Vec<T> {
    let (name, test) = (thread::current().name().unwrap_or_default().to_owned(), &test);
    thread::scope(|scope| {
        let start = |(index, gpu): (usize, &Gpu)| {
            let thread = thread::Builder::new().name(format!("{name} on {}", gpu.tiers()));
            thread.spawn_scoped(scope, move || on_tier(index, test)).unwrap()
        };
        let threads: Vec<_> = every_tier().iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("it passes on this tier")).collect()
    })
}

/// Builds the world in each way on each tier, validates it, and checks every query of every ray against `expected`.
pub fn check_against(world: &World, expected: &Expected) -> Vec<(Built, Found)> {
    let check_build = |gpu: &Gpu, flags| {
        let built = Built::new(gpu, world, flags);
        let found = built.check(expected);
        (built, found)
    };
    on_every_tier(|gpu| BUILDS.map(|flags| check_build(gpu, flags))).into_iter().flatten().collect()
}

/// [`check_against`] brute force, for rays of which a good share must be sure to hit.
pub fn check(world: &World, rays: &[Ray]) -> Vec<(Built, Found)> {
    check_against(world, &Expected::with_hits(world, rays))
}
