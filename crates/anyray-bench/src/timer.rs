//! How every benchmark times: warm up, then take the median of GPU timestamps around the work.
//!
//! An idle GPU lowers its clocks, and can need over a second of work to raise them again. So a timer first keeps it busy
//! for that long with a fixed kernel, and before each timing runs that kernel until it is as fast as it was then.

use anyhow::Result;
use anyray_gpu::{Gpu, Module, Plan, Shader};
use pollster::block_on;
use wgpu::CommandEncoder;

static SPIN: Module = Module::new("spin", &[], include_str!("shaders/spin.wgsl"));
const SPIN_WORKGROUPS: u32 = 1024;
const SPIN_DISPATCHES: u32 = 4;
/// The GPU time after which any GPU has its full clocks.
const WARM_UP_MS: f64 = 1500.0;
/// How much slower than its best the spin may run on a GPU that counts as warm.
const WARM_SLOWDOWN: f64 = 1.03;
const MAX_RUNS: u32 = 15;
/// Slow work gets fewer runs, to stay near this much GPU time.
const RUNS_MS: f64 = 500.0;
const MIN_RUNS: u32 = 3;

/// Times work on a warm GPU.
pub struct Timer {
    gpu: Gpu,
    /// Empty on a software adapter, which has no clocks to raise.
    spin: Plan,
    best_spin_ms: f64,
}

impl Timer {
    /// Brings the GPU to its full clocks. Make one after loading inputs, and keep it.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let mut spin = Plan::new(gpu);
        if !gpu.is_software() {
            let sink = gpu.buffer("the warm-up", 4)?;
            for _ in 0..SPIN_DISPATCHES {
                spin.dispatch(Shader::new(&SPIN), [(&sink).into()], SPIN_WORKGROUPS);
            }
        }
        let mut timer = Self { gpu: gpu.clone(), spin, best_spin_ms: 0.0 };
        timer.best_spin_ms = timer.warm_up()?;
        Ok(timer)
    }

    /// The median GPU time of what `work` records, in milliseconds. It is recorded several times in one submission.
    pub fn median(&self, work: impl FnMut(&mut CommandEncoder) -> Result<()>) -> Result<f64> {
        self.median_after(|_| (), work)
    }

    /// [`Self::median`] for work that uses up its input, which `prepare` restores before each run, untimed.
    pub fn median_after(
        &self,
        mut prepare: impl FnMut(&mut CommandEncoder),
        mut work: impl FnMut(&mut CommandEncoder) -> Result<()>,
    ) -> Result<f64> {
        // This run compiles kernels and allocates scratch memory.
        let first_ms = block_on(self.gpu.time_runs(1, |encoder, _| prepare(encoder), &mut work))?[0];
        let runs = if self.gpu.is_software() { 1 } else { 1 + ((RUNS_MS / first_ms) as u32).clamp(MIN_RUNS, MAX_RUNS) };
        self.warm_up()?;
        // The spin covers the driver's handing over of the commands. The run that may overlap it is left out.
        let prepare = |encoder: &mut CommandEncoder, run| {
            if run == 0 {
                self.spin.record(encoder);
            }
            prepare(encoder);
        };
        let mut times = block_on(self.gpu.time_runs(runs, prepare, work))?.split_off(usize::from(runs > 1));
        times.sort_by(f64::total_cmp);
        Ok(times[times.len() / 2])
    }

    /// Spins until the GPU is as fast as it has been, or for [`WARM_UP_MS`]. Returns the fastest spin.
    pub fn warm_up(&self) -> Result<f64> {
        let (mut busy_ms, mut best_ms) = (0.0, f64::INFINITY);
        while !self.gpu.is_software() && busy_ms < WARM_UP_MS && best_ms > self.best_spin_ms * WARM_SLOWDOWN {
            let spin_ms = block_on(self.gpu.time(|encoder| {
                self.spin.record(encoder);
                anyhow::Ok(())
            }))?;
            anyhow::ensure!(spin_ms > 0.0, "the GPU's timestamps do not advance");
            busy_ms += spin_ms;
            best_ms = best_ms.min(spin_ms);
        }
        Ok(best_ms)
    }
}
