//! Sorts on every tier, against the standard library's stable sort.

use anyray_gpu::testing::every_tier;
use anyray_sort::{KeyType, Sort};

#[test]
fn argsort_matches_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(1);
    for gpu in every_tier() {
        for (count, bits) in [(1, 0..32), (2048, 0..32), (2049, 3..9), (70_000, 0..32), (600_000, 8..32)] {
            let keys: Vec<u32> = (0..count).map(|_| random.u32(..)).collect();
            let key_buffer = gpu.upload("keys", &keys).unwrap();
            let indices = gpu.buffer("indices", 4 * u64::from(count)).unwrap();
            let sort = Sort::new(KeyType::U32, key_buffer.slice(..), count).argsort(indices.slice(..));
            gpu.submit(|encoder| sort.bits(bits.clone()).discard_keys().record(gpu, encoder)).unwrap();
            let mut expected: Vec<u32> = (0..count).collect();
            expected.sort_by_key(|&i| keys[i as usize] << (32 - bits.end) >> (32 - bits.end + bits.start));
            assert!(pollster::block_on(gpu.read::<u32>(&indices, ..)).unwrap() == expected, "{count} keys");
        }
    }
}
