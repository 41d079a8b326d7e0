//! How sorts share buffers, submissions and scratch memory, and what they refuse.

use anyray_gpu::{
    Gpu,
    testing::{every_tier, top_tier},
};
use pollster::block_on;

use super::case::Case;
use crate::{Error, KeyType, Sort};

/// The same device, with scratch memory that no other test uses.
fn with_own_scratch(gpu: &Gpu) -> Gpu {
    Gpu::baseline(gpu.device(), gpu.queue())
}

#[test]
fn sorts_in_one_submission_do_not_disturb_each_other() {
    let gpu = &with_own_scratch(top_tier());
    // The scratch memory grows between some of them.
    let cases = [
        Case::new(9000),
        Case { descending: true, ..Case::new(9000) },
        Case { bits: Some(3..20), ..Case::new(80_000) },
        Case::new(100),
        Case::new(9001),
    ];
    for verify in gpu.submit(|encoder| cases.each_ref().map(|case| case.record(gpu, encoder))) {
        verify();
    }
    let scratch_bytes = gpu.scratch_bytes();
    assert!((8 * 80_000..3 * 8 * 80_000).contains(&scratch_bytes), "{scratch_bytes} bytes of scratch");
    cases.iter().for_each(|case| case.check(gpu));
    assert_eq!(gpu.scratch_bytes(), scratch_bytes);
}

#[test]
fn a_gpu_count_is_clamped_to_the_capacity() {
    for gpu in every_tier() {
        for case in Case::each_way() {
            let capacity = case.count;
            for count in [0, 1, 2048, capacity / 2, capacity - 1, capacity, capacity + 1, u32::MAX] {
                Case { gpu_count: Some(count), ..case.clone() }.check(gpu);
            }
        }
    }
}

#[test]
fn keys_and_values_may_be_slices_of_one_buffer() {
    let gpu = top_tier();
    for count in [640, 9600] {
        let words: Vec<u32> = (0..4 * count).rev().collect();
        let buffer = gpu.upload("words", &words).unwrap();
        let part = |index: u64| buffer.slice(index * 4 * u64::from(count)..);
        gpu.submit(|encoder| Sort::new(KeyType::U32, part(2), count).values(part(1)).record(gpu, encoder)).unwrap();
        let mut expected = words;
        expected.chunks_mut(count as usize).skip(1).take(2).for_each(<[u32]>::reverse);
        assert!(block_on(gpu.read::<u32>(&buffer, ..)).unwrap() == expected);
    }
}

#[test]
fn bad_requests_are_typed_errors() {
    let gpu = top_tier();
    let refusal = |sort: Sort| gpu.submit(|encoder| sort.record(gpu, encoder)).unwrap_err();
    let [keys, other] = [4096, 400].map(|bytes| gpu.buffer("words", bytes).unwrap());
    let sort = |count| Sort::new(KeyType::U32, keys.slice(..), count);
    let short = |what, needed, size| Error::ShortBuffer { what, needed, size };

    assert_eq!(refusal(sort(1025)), short("keys", 4100, 4096));
    assert_eq!(refusal(Sort::new(KeyType::I64, keys.slice(..), u32::MAX)), short("keys", 8 * 0xffff_ffff, 4096));
    assert_eq!(refusal(sort(101).values(other.slice(..))), short("values", 404, 400));
    assert_eq!(refusal(sort(100).argsort(other.slice(..396))), short("indices", 400, 396));
    assert_eq!(refusal(sort(1).segments(other.slice(..), 100)), short("offsets", 404, 400));
    assert_eq!(refusal(sort(1).count_from(other.slice(398..))), short("key count", 4, 2));

    assert_eq!(refusal(sort(1).bits(0..33)), Error::BitRange { bits: 0..33, key_bits: 32 });
    assert!(matches!(refusal(sort(1).bits(std::ops::Range { start: 9, end: 8 })), Error::BitRange { .. }));

    assert!(matches!(refusal(sort(1).values(other.slice(2..))), Error::Misaligned { what: "values", offset: 2, .. }));
    let misaligned = Error::Misaligned { what: "key count", offset: 2, alignment: 4 };
    assert_eq!(refusal(sort(1).count_from(other.slice(2..))), misaligned);

    assert_eq!(refusal(sort(65).values(keys.slice(256..))), Error::Aliased("keys", "values"));
    assert_eq!(refusal(sort(1).count_from(keys.slice(256..))), Error::Aliased("keys", "key count"));
    let sharing = sort(1).values(other.slice(..)).segments(other.slice(256..), 1);
    assert_eq!(refusal(sharing), Error::Aliased("values", "offsets"));

    let usage = wgpu::BufferUsages::VERTEX;
    let vertices = wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: false };
    let vertices = gpu.device().create_buffer(&vertices);
    assert_eq!(refusal(sort(1).values(vertices.slice(..))), Error::NotStorage { what: "values" });
    block_on(gpu.finish()).unwrap();
}

#[test]
fn keys_past_the_binding_limit_are_refused() {
    let adapter = block_on(anyray_gpu::Options::from_env().unwrap().choose_adapter()).unwrap();
    let required_limits = wgpu::Limits { max_storage_buffer_binding_size: 4096, ..Default::default() };
    let (device, queue) =
        block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() })).unwrap();
    let gpu = Gpu::baseline(&device, &queue);
    let usage = wgpu::BufferUsages::STORAGE;
    let keys =
        device.create_buffer(&wgpu::BufferDescriptor { label: None, size: 8192, usage, mapped_at_creation: false });
    let result = gpu.submit(|encoder| Sort::new(KeyType::U32, keys.slice(..), 1025).record(&gpu, encoder));
    assert!(matches!(result, Err(Error::Gpu(anyray_gpu::Error::TooLarge { needed: 4100, limit: 4096, .. }))));
}
