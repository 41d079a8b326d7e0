//! Every tile and strategy, and the sizes at which one gives way to the next.

use anyray_gpu::{
    Gpu,
    testing::{every_tier, top_tier},
};

use super::case::{Case, Spread};
use crate::{
    KeyType, Sort,
    job::Job,
    shape::{Shape, Strategy},
};

/// Past the last change of shape.
const MOST_KEYS: u32 = 1 << 23;

/// The shape that a sort of pairs takes, for each count.
fn chooser(gpu: &Gpu) -> impl Fn(u32) -> Shape {
    let [keys, values] = ["keys", "values"].map(|what| gpu.buffer(what, 4).unwrap());
    move |capacity| {
        let job = Sort::new(KeyType::U32, keys.slice(..), 1).values(values.slice(..)).check(gpu).unwrap();
        Shape::choose(gpu, &Job { capacity, ..job })
    }
}

/// The greatest count that takes each shape but the last.
fn boundaries(gpu: &Gpu) -> Vec<u32> {
    let shape = chooser(gpu);
    assert_eq!(shape(MOST_KEYS), shape(u32::MAX));
    (256..MOST_KEYS).step_by(256).filter(|&count| shape(count) != shape(count + 1)).collect()
}

#[test]
fn sizes_either_side_of_each_change_of_shape() {
    for gpu in every_tier() {
        let boundaries = boundaries(gpu);
        assert!(boundaries.len() >= 3, "each strategy has its sizes, but these change at {boundaries:?}");
        for count in boundaries.into_iter().flat_map(|count| [count - 1, count, count + 1]) {
            Case::new(count).check(gpu);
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
fn sizes_either_side_of_a_chunk_of_the_reduce() {
    let gpu = top_tier();
    let shape = chooser(gpu)(MOST_KEYS);
    let chunk_keys = crate::kernels::MAX_CHUNKS * shape.tile.keys();
    for count in [chunk_keys - shape.tile.keys(), chunk_keys, chunk_keys + 1] {
        Case { shape: Some(shape), spread: Spread::LowEntropy, ..Case::new(count) }.check(gpu);
    }
}

#[test]
fn each_strategy_takes_any_gpu_count() {
    let gpu = top_tier();
    for strategy in [Strategy::Direct, Strategy::Reduced] {
        let shape = Shape { strategy, ..chooser(gpu)(MOST_KEYS) };
        let tile = shape.tile.keys();
        for count in [0, 1, tile, 2 * tile + 1, 5 * tile, u32::MAX] {
            Case { shape: Some(shape), gpu_count: Some(count), ..Case::new(5 * tile) }.check(gpu);
        }
    }
}

#[test]
fn atomics_served_out_of_lane_order_are_put_right() {
    let gpu = top_tier();
    for (count, lane_flips) in [(1000, 31), (9000, 0b10110)] {
        for spread in Spread::GENERAL {
            let shape = Shape { lane_flips, ..chooser(gpu)(count) };
            Case { shape: Some(shape), spread, ..Case::new(count) }.check(gpu);
        }
    }
}
