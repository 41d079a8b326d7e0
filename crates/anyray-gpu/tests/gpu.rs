//! Adapters, tiers, plans, memory and timing, on a real device.

use anyray_gpu::{
    Error, Gpu, Module, Options, Plan, Shader, Tiers, WORKGROUP_INDEX, self_test, testing, wgsl_consts, wgsl_struct,
};
use pollster::block_on;

wgsl_struct! {
    struct Fill {
        unused: [f32; 3],
        count: u32,
    }
}
wgsl_consts! {
    static CONSTANTS;
    const SCALE: f32 = 0.1;
    const OFFSET: i32 = i32::MIN;
}
static FILL: Module = Module::new(
    "fill",
    &[Fill::WGSL, &CONSTANTS, &WORKGROUP_INDEX, Fill::WGSL],
    "@group(0) @binding(0) var<uniform> fill: Fill;
     @group(0) @binding(1) var<storage, read_write> values: array<u32>;
     @compute @workgroup_size(1)
     fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) counts: vec3u) {
         let i = workgroup_index(id, counts);
         var scale = SCALE;
         var offset = OFFSET;
         if i < fill.count { values[i] += i * STEP + (bitcast<u32>(scale) ^ bitcast<u32>(offset)); }
     }",
);

fn fill(gpu: &Gpu, values: &wgpu::Buffer, count: u32, step: u32) -> Plan {
    let mut plan = Plan::new(gpu);
    let params = gpu.constant(&Fill { count, ..Default::default() });
    plan.dispatch(Shader::new(&FILL).constant("STEP", step), [params.into(), values.into()], count);
    plan
}

fn filled(i: u32, step: u32) -> u32 {
    i * step + (SCALE.to_bits() ^ OFFSET.cast_unsigned())
}

#[test]
fn plans_in_one_submission_keep_their_own_parameters_and_pass_the_workgroup_limit() {
    for gpu in testing::every_tier() {
        let values = gpu.buffer("values", 4 * 70_002).unwrap();
        gpu.submit(|encoder| {
            fill(gpu, &values, 70_001, 1).record(encoder);
            fill(gpu, &values, 10, 3).record(encoder);
        });
        let part = |i, count, step| if i < count { filled(i, step) } else { 0 };
        let expected: Vec<_> = (0..70_002).map(|i| part(i, 70_001, 1).wrapping_add(part(i, 10, 3))).collect();
        assert!(block_on(gpu.read::<u32>(&values, ..)).unwrap() == expected);
    }
}

#[test]
fn every_offered_tier_passes_its_self_test() {
    let gpu = testing::top_tier();
    let report = block_on(self_test(gpu, Tiers::ALL)).unwrap();
    assert_eq!((report.tested, report.passed), (gpu.tiers(), gpu.tiers()));
    assert_eq!(report.subgroup_size.is_some_and(u32::is_power_of_two), gpu.tiers().subgroups);
}

#[test]
fn a_tier_that_the_device_lacks_cannot_be_forced() {
    let gpu = block_on(Gpu::open(&Options { tiers: Some(Tiers::BASELINE), ..Default::default() })).unwrap();
    assert_eq!(gpu.device().limits().max_compute_workgroup_storage_size, 16_384);
    let error = block_on(gpu.with_tiers(Some(Tiers::ALL))).unwrap_err();
    assert!(matches!(error, Error::TierUnavailable { wanted: Tiers::ALL, usable: Tiers::BASELINE, .. }));
}

#[test]
fn tiers_and_adapters_are_named() {
    assert_eq!("F16, subgroups".parse(), Ok(Tiers::ALL));
    assert_eq!("wave".parse::<Tiers>(), Err(Error::UnknownTier("wave".into())));
    let choose = |name: &str| block_on(Options { adapter: Some(name.into()), ..Default::default() }.choose_adapter());
    let first = choose("0").unwrap().get_info().name;
    assert_eq!(choose(&first.to_uppercase()).unwrap().get_info().name, first);
    assert!(choose("no such card").unwrap_err().to_string().contains(&first));
}

#[test]
fn scratch_and_constants_are_reused_and_oversized_buffers_refused() {
    let gpu = Gpu::baseline(testing::top_tier().device(), testing::top_tier().queue());
    let first = gpu.scratch("work", 1000).unwrap();
    assert_eq!(gpu.scratch("work", 500).unwrap(), first);
    assert!(gpu.scratch("work", 2000).unwrap().size() >= 2000);
    assert_eq!(gpu.constant(&7u32), gpu.constant(&7u32));
    assert_ne!(gpu.constant(&7u32), gpu.constant(&8u32));
    let limit = gpu.max_binding_bytes();
    assert_eq!(gpu.scratch("work", limit + 1), Err(Error::TooLarge { what: "work", needed: limit + 1, limit }));
    let odd = gpu.upload("bytes", &[1u8, 2, 3, 4, 5]).unwrap();
    assert_eq!(block_on(gpu.read::<u8>(&odd, ..)).unwrap(), [1, 2, 3, 4, 5, 0, 0, 0]);
    assert!(block_on(gpu.read::<u8>(&odd, 0..0)).unwrap().is_empty());
}

#[test]
fn a_profile_names_each_dispatch() {
    let gpu = Gpu::baseline(testing::top_tier().device(), testing::top_tier().queue());
    let values = gpu.buffer("values", 4 * 50_000).unwrap();
    let record = |encoder: &mut wgpu::CommandEncoder| {
        (0..2).for_each(|_| fill(&gpu, &values, 50_000, 1).record(encoder));
        Ok::<(), Error>(())
    };
    let stages = block_on(gpu.profile(record)).unwrap();
    assert_eq!(stages.iter().map(|stage| stage.name).collect::<Vec<_>>(), ["fill", "fill"]);
    assert!(stages.iter().all(|stage| stage.milliseconds > 0.0));
    assert!(block_on(gpu.time(record)).unwrap() > 0.0);
}

#[test]
fn a_failed_device_gives_an_error_and_no_results() {
    let gpu = block_on(Gpu::open(&Options::default())).unwrap();
    let values = gpu.buffer("values", 16).unwrap();
    gpu.submit(|encoder| encoder.clear_buffer(&values, 0, Some(32)));
    assert!(matches!(block_on(gpu.read::<u32>(&values, ..)), Err(Error::Device(_))));
}
