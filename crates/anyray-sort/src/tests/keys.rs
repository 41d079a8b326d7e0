//! Key types, orders, bit ranges and payloads.

use anyray_gpu::testing::every_tier;
use fastrand::Rng;

use super::case::{Case, Spread};
use crate::{KeyType, job::Payload};

const KEY_TYPES: [KeyType; 5] = [KeyType::U32, KeyType::I32, KeyType::F32, KeyType::U64, KeyType::I64];

#[test]
fn every_key_type_sorts_both_ways() {
    for gpu in every_tier() {
        for case in KEY_TYPES.into_iter().flat_map(|key_type| Case::each_way().map(|case| Case { key_type, ..case })) {
            for spread in Spread::GENERAL {
                for descending in [false, true] {
                    Case { spread, descending, ..case.clone() }.check(gpu);
                }
            }
        }
    }
}

#[test]
fn extreme_keys_take_their_places() {
    // As floats: zeros, the least denormals, ones, the largest, infinities, and signalling and quiet NaNs, of both signs.
    const NARROW: [u64; 16] = [
        0,
        1,
        0x3f80_0000,
        0x7f7f_ffff,
        0x7f80_0000,
        0x7f80_0001,
        0x7fc0_0000,
        0x7fff_ffff, //
        0x8000_0000,
        0x8000_0001,
        0xbf80_0000,
        0xff7f_ffff,
        0xff80_0000,
        0xff80_0001,
        0xffc0_0000,
        0xffff_ffff,
    ];
    const WIDE: [u64; 8] = [0, 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 63) - 1, 1 << 63, u64::MAX << 32, u64::MAX];
    for gpu in every_tier() {
        for key_type in KEY_TYPES {
            let spread = Spread::Among(if key_type.bits() == 32 { &NARROW } else { &WIDE });
            for (case, descending) in
                Case::each_way().into_iter().flat_map(|case| [(case.clone(), false), (case, true)])
            {
                Case { key_type, spread, descending, ..case }.check(gpu);
            }
        }
    }
}

#[test]
fn a_bit_range_ignores_the_other_bits() {
    let mut random = Rng::with_seed(1);
    for gpu in every_tier() {
        for key_type in KEY_TYPES {
            let width = key_type.bits();
            let mut ranges = vec![0..0, width..width, 0..1, width - 1..width, 0..24, 1..width, 31..width.min(33)];
            ranges.extend((0..4).map(|_| {
                let start = random.u32(..width);
                start..random.u32(start..=width)
            }));
            for bits in ranges {
                for case in Case::each_way() {
                    Case { key_type, bits: Some(bits.clone()), descending: random.bool(), ..case }.check(gpu);
                }
            }
        }
    }
}

#[test]
fn keys_sort_alone_or_give_their_order() {
    for gpu in every_tier() {
        for case in Case::each_way() {
            for bits in [0..32, 8..32, 4..8, 9..9] {
                let case = Case { bits: Some(bits), spread: Spread::LowEntropy, ..case.clone() };
                Case { payload: Payload::None, ..case.clone() }.check(gpu);
                Case { payload: Payload::Indices, ..case.clone() }.check(gpu);
                Case { payload: Payload::Indices, discards_keys: true, ..case }.check(gpu);
            }
        }
    }
}
