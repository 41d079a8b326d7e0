//! Checks what the faster tiers assume and WGSL does not promise.

use crate::{Error, Gpu, Module, Plan, Shader, Tiers};

static SUBGROUPS: Module = Module::new("self_test_subgroups", &[], include_str!("shaders/self_test_subgroups.wgsl"));
static F16: Module = Module::new("self_test_f16", &[], include_str!("shaders/self_test_f16.wgsl"));

/// f32 inputs of the f16 test. They come from a buffer so that no compiler works the answers out in its own arithmetic.
const F16_INPUTS: [f32; 4] = [f32::from_bits(0x00ff_0003), 1.0 + 0.75 / 1024.0, 1.0 + 0.25 / 1024.0, 8.0];
/// What `self_test_f16.wgsl` gives with IEEE 754 arithmetic, as pairs of f16 bits.
const F16_ANSWERS: [u32; 4] = [0x3c00_3c01, 0x07f8_0018, 0x3c00_3c01, 0x80fc_00fc];

/// What [`self_test`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SelfTest {
    /// The tiers that were tested: those asked for whose features the device has.
    pub tested: Tiers,
    /// The tiers that gave the right answers.
    pub passed: Tiers,
    /// The subgroup size that the test kernel ran at, if subgroups passed.
    pub subgroup_size: Option<u32>,
}

/// Tests the `wanted` tiers on the device.
pub async fn self_test(gpu: &Gpu, wanted: Tiers) -> Result<SelfTest, Error> {
    let tested = wanted.and(Tiers::allowed_by(gpu.device().features()));
    if tested == Tiers::BASELINE {
        return Ok(SelfTest { tested, passed: tested, subgroup_size: None });
    }
    let results = gpu.buffer("the self-test", 32)?;
    let mut plan = Plan::new(gpu);
    if tested.f16 {
        plan.dispatch(Shader::new(&F16).f16(true), [gpu.constant(&F16_INPUTS).into(), (&results).into()], 1);
    }
    if tested.subgroups {
        plan.dispatch(Shader::new(&SUBGROUPS).subgroups(true), [(&results).into()], 1);
    }
    gpu.submit(|encoder| plan.record(encoder));
    let results = gpu.read::<u32>(&results, ..).await?;
    let (subgroup_size, subgroup_faults) = (results[4], results[5]);
    let passed = Tiers { subgroups: subgroup_size > 0 && subgroup_faults == 0, f16: results[..4] == F16_ANSWERS };
    Ok(SelfTest { tested, passed, subgroup_size: passed.subgroups.then_some(subgroup_size) })
}
