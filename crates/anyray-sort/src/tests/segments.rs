//! Many segments in one call.

use anyray_gpu::testing::{every_tier, top_tier};
use fastrand::Rng;
use pollster::block_on;

use super::case::{Case, Spread};
use crate::{KeyType, Sort, job::Payload};

/// Segments of these lengths, after `lead` keys that are in none.
fn segments(lead: u32, lengths: impl IntoIterator<Item = u32>) -> Case {
    let mut offsets = vec![lead];
    for length in lengths {
        offsets.push(offsets[offsets.len() - 1] + length);
    }
    Case { offsets: Some(offsets.clone()), ..Case::new(offsets[offsets.len() - 1] + lead) }
}

/// Lengths up to 2^14, spread evenly over the powers of two.
fn mixed_lengths(random: &mut Rng) -> Vec<u32> {
    let mut length = |_| {
        let bits = random.u32(..=14);
        random.u32(..1 << bits)
    };
    (0..40).map(&mut length).collect()
}

#[test]
fn segments_of_mixed_lengths_sort_apart() {
    let mut random = Rng::with_seed(1);
    for gpu in every_tier() {
        for spread in Spread::GENERAL {
            let case = segments(random.u32(..3000), mixed_lengths(&mut random));
            Case { spread, descending: random.bool(), ..case }.check(gpu);
        }
    }
}

#[test]
fn segments_may_start_and_end_either_side_of_a_window_or_tile() {
    let near_powers = || (9..=13).flat_map(|bits| [-1, 0, 1].map(|step| (1u32 << bits).strict_add_signed(step)));
    for lead in [0].into_iter().chain(near_powers()) {
        segments(lead, near_powers()).check(top_tier());
    }
    for length in near_powers() {
        segments(0, [length; 5]).check(top_tier());
        segments(0, [length]).check(top_tier());
    }
}

#[test]
fn segments_may_be_tiny_empty_or_absent() {
    let mut random = Rng::with_seed(2);
    for gpu in every_tier() {
        segments(5, []).check(gpu);
        segments(5, [0]).check(gpu);
        segments(0, [1; 9000]).check(gpu);
        segments(0, (0..9000).map(|_| random.u32(..4))).check(gpu);
        // So many segments in one workgroup that their numbers have three digits.
        segments(0, (0..70_000).map(|segment| if segment % 4096 == 0 { 9 } else { 0 })).check(gpu);
    }
}

#[test]
fn long_segments_may_share_a_chunk_of_the_reduce() {
    segments(1, [100_000, 7, 700_000, 3000, 300_000]).check(top_tier());
}

#[test]
fn segments_combine_with_the_other_options() {
    let case = segments(10, mixed_lengths(&mut Rng::with_seed(3)));
    Case { key_type: KeyType::I64, payload: Payload::Indices, bits: Some(20..44), ..case.clone() }.check(top_tier());
    Case { payload: Payload::None, gpu_count: Some(case.count / 2), ..case }.check(top_tier());
}

#[test]
fn offsets_are_clamped_to_the_count() {
    for count in [300, 20_000] {
        Case { offsets: Some(vec![0, 100, count + 1, u32::MAX, u32::MAX]), ..Case::new(count) }.check(top_tier());
    }
}

#[test]
fn falling_offsets_leave_the_rest_of_the_buffers_alone() {
    const COUNT: u32 = 30_000;
    let (gpu, mut random) = (top_tier(), Rng::with_seed(4));
    let items: Vec<u32> = (0..2 * COUNT).map(|_| random.u32(..)).collect();
    for segments in [1, 5, 1000] {
        let offsets: Vec<u32> = (0..=segments).map(|_| random.u32(..2 * COUNT)).collect();
        let [keys, values, offsets] = [&items, &items, &offsets].map(|words| gpu.upload("words", words).unwrap());
        let sort = Sort::new(KeyType::U32, keys.slice(..), COUNT).values(values.slice(..));
        gpu.submit(|encoder| sort.segments(offsets.slice(..), segments).record(gpu, encoder)).unwrap();
        for buffer in [keys, values] {
            assert!(block_on(gpu.read::<u32>(&buffer, u64::from(COUNT) * 4..)).unwrap() == items[COUNT as usize..]);
        }
    }
}
