//! Every field of every candidate and committed hit, over the combinations of flags, masks and opacity.

use std::collections::BTreeSet;

use anyray::Context;
use anyray_gpu::testing::top_tier;
use naga::RayFlag;

use crate::{
    harness::{Program, are_close, lowered, lowered_on, native},
    rays::{CLEARANCE, Ray, are_valid, clear_rays},
    world::World,
};

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Record {
    /// Kind, facing, the three indices, custom data and intersection index.
    words: [u32; 7],
    place: f32,
    /// t, barycentrics, both matrices and the vertices.
    reals: [f32; 36],
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Outcome {
    committed: Record,
    count: u32,
    candidates: [Record; 32],
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.words == other.words && are_close(&self.reals, &other.reals)
    }
}

impl Outcome {
    fn is_hit(&self) -> bool {
        self.committed.words[0] != 0
    }

    /// The candidates that must be offered in any order of traversal: those up to the committed hit.
    fn certain_candidates(&self, ray: &Ray) -> Vec<Record> {
        let end = if self.is_hit() { self.committed.place } else { ray.t_max };
        let mut candidates = self.candidates[..self.count as usize].to_vec();
        candidates.retain(|candidate| candidate.place < end + CLEARANCE as f32 / 2.0);
        candidates.sort_by_key(|candidate| candidate.words);
        candidates
    }
}

/// Compares each lowered context with the native one, and returns the kind and facing of all that was compared.
/// `flags` is the WGSL for a ray's flags, which must come to those that it has.
fn compare(contexts: &[Context], flags: &str, cases: &[(World, Vec<Ray>)]) -> BTreeSet<[u32; 2]> {
    let wgsl = format!("{}fn flags_of(ray: Ray) -> u32 {{ return {flags}; }}", include_str!("shaders/fields.wgsl"));
    let tracer = |context: &Context| {
        let (program, context) = (Program::new(context, &wgsl), context.clone());
        move |world: &World, rays: &[Ray]| program.run::<Outcome>(rays, &[&[&world.build(&context)]])
    };
    let trace_natively = tracer(&native());
    let mut seen = BTreeSet::new();
    for trace in contexts.iter().map(tracer) {
        for (world, rays) in cases {
            let mut first_hits = Vec::new();
            for ((ray, native), lowered) in rays.iter().zip(&trace_natively(world, rays)).zip(&trace(world, rays)) {
                if ray.flags & RayFlag::TERMINATE_ON_FIRST_HIT.bits() != 0 && native.is_hit() && lowered.is_hit() {
                    first_hits.push((*ray, lowered.committed));
                    continue;
                }
                let candidates = native.certain_candidates(ray);
                assert_eq!(native.committed, lowered.committed, "{ray:?}");
                assert_eq!(candidates, lowered.certain_candidates(ray), "{ray:?}");
                seen.extend(candidates.iter().chain([&native.committed]).map(|hit| [hit.words[0], hit.words[1]]));
            }
            if !first_hits.is_empty() {
                // Any hit may come first, so the native ray is cut down to the one that the lowered ray found.
                let narrowed: Vec<_> = first_hits.iter().map(|(ray, hit)| narrow(ray, hit.place)).collect();
                for ((ray, hit), native) in first_hits.iter().zip(trace_natively(world, &narrowed)) {
                    assert_eq!(native.committed, *hit, "{ray:?}");
                    seen.insert([hit.words[0], hit.words[1]]);
                }
            }
        }
    }
    seen
}

fn narrow(ray: &Ray, t: f32) -> Ray {
    let reach = CLEARANCE as f32 / 2.0;
    Ray { t_min: ray.t_min.max(t - reach), t_max: ray.t_max.min(t + reach), ..*ray }
}

/// The world, with `count` rays that take the flags in turn.
fn case(world: World, seed: u64, count: usize, flags: &[u32]) -> (World, Vec<Ray>) {
    let rays = clear_rays(&[&world], seed, count).into_iter().zip(flags.iter().cycle());
    let rays = rays.map(|(ray, &flags)| Ray { flags, ..ray }).collect();
    (world, rays)
}

#[test]
fn every_combination_of_flags_agrees() {
    let (valid, invalid): (Vec<_>, Vec<_>) = (0..=RayFlag::all().bits()).partition(|&flags| are_valid(flags));
    let mut cases: Vec<_> = (0..3).map(|seed| case(World::mixed(seed), seed, 24 * valid.len(), &valid)).collect();
    cases.push(case(World::mixed(3), 3, invalid.len(), &invalid));
    // A lone instance is entered without a walk of the top level.
    for placement in World::mixed(4).slots.into_iter().flatten().take(6) {
        let mut world = World { slots: vec![Some(placement)], ..World::mixed(4) };
        world.slots[0].as_mut().unwrap().transform.translation *= 0.1;
        cases.push(case(world, 4, 4 * valid.len(), &valid));
    }
    let seen = compare(&[lowered(), lowered_on(top_tier())], "ray.flags", &cases);
    assert_eq!(seen, [[0, 0], [1, 0], [1, 1], [2, 0], [3, 0]].into());
}

#[test]
fn specialising_on_constant_flags_changes_nothing() {
    use RayFlag as F;
    let constants = [
        ("RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_TERMINATE_ON_FIRST_HIT", F::FORCE_OPAQUE | F::TERMINATE_ON_FIRST_HIT),
        ("RAY_FLAG_FORCE_NO_OPAQUE | RAY_FLAG_SKIP_AABBS", F::FORCE_NO_OPAQUE | F::SKIP_AABBS),
        ("RAY_FLAG_CULL_OPAQUE | RAY_FLAG_SKIP_TRIANGLES", F::CULL_OPAQUE | F::SKIP_TRIANGLES),
    ];
    for (wgsl, flags) in constants {
        assert!(compare(&[lowered()], wgsl, &[case(World::mixed(5), 5, 1000, &[flags.bits()])]).len() > 1);
    }
    let partly_known =
        "RAY_FLAG_CULL_NO_OPAQUE | (ray.flags & (RAY_FLAG_CULL_BACK_FACING | RAY_FLAG_CULL_FRONT_FACING))";
    let flags = [0x80, 0x90, 0xa0, 0xb0];
    assert!(compare(&[lowered()], partly_known, &[case(World::mixed(6), 6, 1000, &flags)]).len() > 1);
}
