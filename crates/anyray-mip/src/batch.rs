//! Many chains, ordered so that they seldom wait for each other.
//!
//! wgpu puts a barrier between two dispatches of a pass that write one buffer, but gathers the barriers for whatever a
//! pass uses once at its start. So small chains go in waves: each has scratch buffers of its own, one pass holds the
//! first dispatch of each, the next pass their second, and so on.

use anyray_gpu::{Plan, Workgroups};

use crate::{
    Error, Gpu, Options,
    chain::{Chain, Step},
    kernel::Shaders,
    request::Request,
    staging::Staging,
};

/// The most chains in a wave.
const LANES: usize = 128;
/// A chain that needs more scratch memory than this starts a wave, so that only the first lane's buffers grow large.
const SMALL_CHAIN_BYTES: u64 = 1 << 20;
/// The layers of an array are taken in groups that need no more scratch memory than this. It is within WebGPU's default
/// limit on a binding.
const GROUP_BYTES: u64 = 128 << 20;

/// The mip chains of any number of textures, prepared once and recorded as often as they are needed.
///
/// The chains are made as if one after another, in the order they were added, but small ones run side by side. A batch
/// keeps its textures alive, and recording it again creates nothing.
///
/// ```
/// # fn frame(gpu: &anyray_mip::Gpu, encoder: &mut wgpu::CommandEncoder, textures: &[wgpu::Texture])
/// # -> Result<(), anyray_mip::Error> {
/// let mut batch = anyray_mip::Batch::new(gpu);
/// for texture in textures {
///     batch.add(texture, &anyray_mip::Options::default())?;
/// }
/// batch.record(encoder);
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "a batch does nothing until it is recorded"]
pub struct Batch {
    gpu: Gpu,
    shaders: Shaders,
    waves: Vec<Wave>,
}

#[derive(Debug, Default)]
struct Wave {
    textures: Vec<wgpu::Texture>,
    /// All of the first chain and the first dispatch of each other, then their second, and so on.
    plans: Vec<Plan>,
    stagings: Vec<Staging>,
}

impl Batch {
    /// An empty batch.
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), shaders: Shaders::default(), waves: Vec::new() }
    }

    /// Adds a texture, as [`generate`](crate::generate) takes it. After an error the batch is as it was.
    pub fn add(&mut self, texture: &wgpu::Texture, options: &Options) -> Result<&mut Self, Error> {
        let request = Request::new(&self.gpu, texture, options)?;
        if request.level_count == 0 {
            return Ok(self);
        }
        let chain = Chain::new(&self.gpu, &request);
        let layer_bytes = chain.layer_bytes().max(1);
        let group = (GROUP_BYTES.min(self.gpu.max_binding_bytes()) / layer_bytes).max(1) as u32;
        // No group is larger than the first, so none can fail once that one is in.
        for first in request.layers.clone().step_by(group as usize) {
            let layers = first..request.layers.end.min(first + group);
            let small = layer_bytes * layers.len() as u64 <= SMALL_CHAIN_BYTES;
            let joined = self.waves.last().filter(|wave| small && wave.has_room_for(texture));
            let lane = joined.map_or(0, |wave| wave.textures.len());
            let (steps, staging) = chain.steps(&self.gpu, &mut self.shaders, layers, lane)?;
            let mut wave = self.waves.pop_if(|_| lane > 0).unwrap_or_default();
            wave.add(&self.gpu, texture, steps, staging);
            self.waves.push(wave);
        }
        Ok(self)
    }

    /// Compiles any new kernels and records the work. It never waits for the GPU.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        for wave in &self.waves {
            wave.plans.iter().for_each(|plan| plan.record(encoder));
            wave.stagings.iter().for_each(|staging| staging.record_copies(encoder));
        }
    }
}

impl Wave {
    /// A second chain of one texture may read what the first wrote, so it waits for the next wave.
    fn has_room_for(&self, texture: &wgpu::Texture) -> bool {
        self.textures.len() < LANES && !self.textures.contains(texture)
    }

    fn add(&mut self, gpu: &Gpu, texture: &wgpu::Texture, steps: Vec<Step>, staging: Option<Staging>) {
        for (index, step) in steps.into_iter().enumerate() {
            // A pass costs more than a barrier, so a chain that may be alone in its wave takes only one.
            let index = if self.textures.is_empty() { 0 } else { index };
            self.plans.resize_with(self.plans.len().max(index + 1), || Plan::new(gpu));
            self.plans[index].dispatch(step.shader, step.bindings, Workgroups::Grid(step.grid));
        }
        self.textures.push(texture.clone());
        self.stagings.extend(staging);
    }
}
