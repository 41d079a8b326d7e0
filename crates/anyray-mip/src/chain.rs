//! The dispatches and copies that make the levels of some layers of one texture.

use std::ops::Range;

use anyray_gpu::{Binding, Shader};
use wgpu::{TextureUsages, TextureViewDimension};

use crate::{
    Error, Gpu,
    coverage::Coverage,
    kernel::{LEVEL_SLOTS, Level, NOT_CARRIED, Shaders, Variant},
    request::Request,
    schedule::{CARRY_TEXEL_BYTES, MAX_LEVELS, Pass, Tiling, Work, has_three_taps, schedule, texel_count},
    staging::{Region, Staging},
};

/// One dispatch, not yet in a plan.
#[derive(Debug)]
pub struct Step {
    pub shader: Shader,
    pub bindings: Vec<Binding>,
    pub grid: [u32; 3],
}

/// A chain's passes, and with them the scratch memory that it needs.
#[derive(Debug)]
pub struct Chain<'a> {
    request: &'a Request<'a>,
    sizes: Vec<[u32; 3]>,
    passes: Vec<Pass>,
}

impl<'a> Chain<'a> {
    pub fn new(gpu: &Gpu, request: &'a Request<'a>) -> Self {
        let sizes: Vec<_> = (0..=request.level_count).map(|step| request.size(step)).collect();
        let storage_textures = gpu.device().limits().max_storage_textures_per_shader_stage as usize;
        let work = Work {
            layers: request.layers.len() as u32,
            is_volume: request.is_volume(),
            texel_bytes: request.texel.bytes(),
            most_levels: if request.is_staged() { MAX_LEVELS } else { storage_textures },
        };
        let passes = schedule(&sizes, work);
        Self { request, sizes, passes }
    }

    /// All the scratch memory that one layer needs.
    pub fn layer_bytes(&self) -> u64 {
        let staging =
            if self.request.is_staged() { Region::all(self.request, 1).last().map_or(0, Region::end) } else { 0 };
        let coverage = self.request.options.alpha_coverage.map_or(0, |_| Coverage::layer_bytes(self.request));
        self.carry_start(self.sizes.len(), 1) * CARRY_TEXEL_BYTES + staging + coverage
    }

    /// The dispatches for `layers`, and the copies that follow them, with the scratch buffers of `lane`.
    pub fn steps(
        &self,
        gpu: &Gpu,
        shaders: &mut Shaders,
        layers: Range<u32>,
        lane: usize,
    ) -> Result<(Vec<Step>, Option<Staging>), Error> {
        let request = self.request;
        let layer_count = layers.len() as u32;
        let carry_bytes = self.carry_start(self.sizes.len(), layer_count) * CARRY_TEXEL_BYTES;
        let carry = gpu.scratch_in_lane("mip levels between dispatches", lane, carry_bytes)?;
        let staging = if request.is_staged() {
            let regions = Region::all(request, layer_count);
            let (needed, limit) = (regions.last().map_or(0, Region::end), gpu.max_binding_bytes());
            if needed > limit {
                return Err(Error::TooLargeToCopy { needed, limit });
            }
            let buffer = gpu.scratch_in_lane("staging the mip levels", lane, needed)?;
            Some(Staging { buffer, regions, texture: request.texture.clone(), layers: layers.clone() })
        } else {
            None
        };
        let source = self.view(0, &layers, TextureUsages::TEXTURE_BINDING);
        let step = |pass: &Pass| {
            let mut bindings = vec![
                gpu.constant_array(&self.levels(pass, layer_count, staging.as_ref())).into(),
                source.clone(),
                (&carry).into(),
                staging.as_ref().map_or(Binding::Unused, |staging| (&staging.buffer).into()),
                Binding::Unused,
                Binding::Unused,
            ];
            if staging.is_none() {
                let made = pass.source + 1..=pass.last();
                bindings.extend(made.map(|step| self.view(step, &layers, TextureUsages::STORAGE_BINDING)));
            }
            let [x, y, z] = pass.grid;
            Step { shader: shaders.get(self.variant(pass)), bindings, grid: [x, y, z * layer_count] }
        };
        let mut steps: Vec<_> = self.passes.iter().map(step).collect();
        if let Some(cutoff) = request.options.alpha_coverage {
            steps = Coverage::new(gpu, request, cutoff, layer_count, lane)?.around(&steps);
        }
        Ok((steps, staging))
    }

    /// The texels that the carry holds ahead of a level's own. It holds each level that a later pass reads.
    fn carry_start(&self, step: usize, layers: u32) -> u64 {
        let earlier = self.passes[1..].iter().filter(|pass| pass.source < step);
        earlier.map(|pass| texel_count(self.sizes[pass.source])).sum::<u64>() * u64::from(layers)
    }

    fn levels(&self, pass: &Pass, layers: u32, staging: Option<&Staging>) -> [Level; LEVEL_SLOTS as usize] {
        let mut levels = [Level::default(); LEVEL_SLOTS as usize];
        let unused = Tiling { stride: [0; 3], span: [0; 3] };
        for ((level, step), tiling) in
            levels.iter_mut().zip(pass.source..).zip([&unused].into_iter().chain(&pass.tilings))
        {
            let [width, height, depth] = self.sizes[step];
            let size = [width, height, depth * layers];
            let carried = self.passes[1..].iter().any(|pass| pass.source == step);
            let region = staging.zip(step.checked_sub(1)).map(|(staging, index)| staging.regions[index]);
            *level = Level {
                size,
                inverse_size: size.map(|size| 1.0 / size as f32),
                stride: tiling.stride,
                span: tiling.span,
                step: step as u32,
                carry_start: if carried { self.carry_start(step, layers) as u32 } else { NOT_CARRIED },
                staging_start: region.map_or(0, |region| region.offset as u32),
                staging_row_bytes: region.map_or(0, |region| region.row_bytes),
            };
        }
        levels
    }

    fn variant(&self, pass: &Pass) -> Variant {
        let request = self.request;
        Variant {
            texel: request.texel,
            filter: request.options.filter,
            srgb: request.options.srgb || request.texel.format.has_srgb_suffix(),
            coverage: request.options.alpha_coverage.is_some(),
            volume: request.is_volume(),
            staged: request.is_staged(),
            from_carry: pass.source > 0,
            odd: self.sizes[pass.source..pass.last()].as_flattened().iter().any(|&size| has_three_taps(size)),
            odd_source: self.sizes[pass.source].into_iter().any(has_three_taps),
            levels: pass.tilings.len(),
            tile: pass.tile,
        }
    }

    fn view(&self, step: usize, layers: &Range<u32>, usage: TextureUsages) -> Binding {
        let dimension = if self.request.is_volume() { TextureViewDimension::D3 } else { TextureViewDimension::D2Array };
        let view = self.request.texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(dimension),
            usage: Some(usage),
            base_mip_level: self.request.options.source_level + step as u32,
            mip_level_count: Some(1),
            base_array_layer: layers.start,
            array_layer_count: Some(layers.len() as u32),
            ..Default::default()
        });
        view.into()
    }
}
