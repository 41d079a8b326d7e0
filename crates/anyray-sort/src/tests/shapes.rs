//! Every tile and strategy, and the sizes at which one gives way to the next.

use anyray_gpu::{
    Gpu,
    testing::{every_tier, top_tier},
};

use super::case::{Case, Spread};
use crate::{
    KeyType, Sort,
    job::{Job, Payload},
    kernels::MAX_CHUNKS,
    shape::{MAX_UNNARROWED_KEYS, Shape, Strategy, choices},
};

/// Past the last change of shape.
const MOST_KEYS: u32 = 1 << 23;

/// The shape that a sort of keys with values takes, for each count.
fn chooser(gpu: &Gpu, key_type: KeyType) -> impl Fn(u32) -> Shape {
    let [keys, values] = ["keys", "values"].map(|what| gpu.buffer(what, 8).unwrap());
    move |capacity| {
        let job = Sort::new(key_type, keys.slice(..), 1).values(values.slice(..)).check(gpu).unwrap();
        Shape::choose(gpu, &Job { capacity, ..job })
    }
}

/// The greatest count that takes each shape, or each set of merges, but the last.
fn boundaries(gpu: &Gpu, key_type: KeyType) -> Vec<u32> {
    let shape = chooser(gpu, key_type);
    assert_eq!(shape(MOST_KEYS), shape(u32::MAX));
    let plan = |count: u32| {
        let shape = shape(count);
        (shape, shape.merges(count), count > MAX_UNNARROWED_KEYS)
    };
    (256..MOST_KEYS).step_by(256).filter(|&count| plan(count) != plan(count + 1)).collect()
}

#[test]
fn sizes_either_side_of_each_change_of_shape() {
    for gpu in every_tier() {
        for key_type in [KeyType::U32, KeyType::U64] {
            let boundaries = boundaries(gpu, key_type);
            assert!(boundaries.len() >= 3, "each strategy has its sizes, but these change at {boundaries:?}");
            for count in boundaries.into_iter().flat_map(|count| [count, count + 1]) {
                Case { key_type, ..Case::new(count) }.check(gpu);
            }
        }
    }
}

/// A software adapter chooses none of these tiles by itself. Under default limits, this also checks `Tile::fits`.
#[test]
fn sizes_either_side_of_every_tile() {
    for gpu in every_tier() {
        let keys = gpu.buffer("keys", 4).unwrap();
        let job = Sort::new(KeyType::U32, keys.slice(..), 1).check(gpu).unwrap();
        for (.., strategy, tile) in choices(&Job { payload: Payload::Values, ..job }) {
            let whole = tile.keys() * if strategy == Strategy::Single { 1 } else { 2 };
            let counts = whole - 1..=whole + u32::from(strategy != Strategy::Single);
            for count in counts.filter(|_| tile.fits(strategy, &gpu.device().limits())) {
                Case { forced: Some((strategy, tile)), spread: Spread::LowEntropy, ..Case::new(count) }.check(gpu);
            }
        }
    }
}

#[test]
fn narrowed_merges_take_any_keys_and_gpu_count() {
    for spread in Spread::GENERAL {
        for count in [1, 2049, 30_001, u32::MAX] {
            Case { spread, gpu_count: Some(count), ..Case::new(MAX_UNNARROWED_KEYS + 33) }.check(top_tier());
        }
    }
}

#[test]
fn sizes_either_side_of_a_group_round_or_tile() {
    for gpu in every_tier() {
        for count in (0..=14).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1]) {
            for spread in Spread::GENERAL {
                Case { spread, ..Case::new(count) }.check(gpu);
            }
        }
    }
}

#[test]
fn sizes_either_side_of_a_second_tile_in_each_chunk() {
    let gpu = top_tier();
    let count = (MAX_CHUNKS - 1) * chooser(gpu, KeyType::U32)(MOST_KEYS).tile.keys();
    for count in [count, count + 1] {
        Case { spread: Spread::LowEntropy, bits: Some(0..12), ..Case::new(count) }.check(gpu);
    }
}

#[test]
fn digit_passes_take_any_gpu_count() {
    let direct = |shape| Shape { strategy: Strategy::Direct, ..shape };
    let reduced = |shape| Shape { strategy: Strategy::Reduced, ..shape };
    for reshape in [direct, reduced] {
        for count in [0, 1, 2047, 2048, 4097, 10_240, u32::MAX] {
            for spread in Spread::GENERAL {
                Case { reshape: Some(reshape), gpu_count: Some(count), spread, ..Case::new(10_240) }.check(top_tier());
            }
        }
    }
}

#[test]
fn atomics_served_out_of_order_are_put_right() {
    let reversed = |shape| Shape { lane_flips: 31, ..shape };
    // Subgroups of fewer than 32 lanes drift apart without barriers.
    let adrift = |shape| Shape { lane_flips: 0b10110, in_step: true, strategy: Strategy::Direct, ..shape };
    for spread in Spread::GENERAL {
        Case { reshape: Some(reversed), spread, ..Case::new(1000) }.check(top_tier());
        Case { reshape: Some(adrift), spread, ..Case::new(5000) }.check(top_tier());
    }
}
