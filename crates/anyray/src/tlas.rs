//! Top-level structures: placed instances of bottom levels.

use std::{
    collections::HashMap,
    ops::{Index, IndexMut, Range},
    sync::{Arc, Mutex, MutexGuard, PoisonError, atomic::Ordering},
};

use wgpu::{AccelerationStructureFlags, AccelerationStructureInstanceFlags};

use crate::{
    Blas, Context, Error, Geometry, Mode,
    build::Style,
    format::{ANYRAY_ID_MASK, ANYRAY_KIND_INSTANCES},
    heap::Allocation,
    submission::History,
};

pub(crate) const IDENTITY: [f32; 12] = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];

/// A top-level acceleration structure, and the instances that its next build will use. Index it to set them.
#[derive(Clone, Debug)]
pub struct Tlas {
    shared: Arc<Shared>,
    instances: Vec<Option<TlasInstance>>,
}

#[derive(Debug)]
struct Shared {
    allocation: Allocation,
    hardware: Option<wgpu::Tlas>,
    flags: AccelerationStructureFlags,
    history: Mutex<History<Built>>,
}

#[derive(Debug)]
pub(crate) struct Built {
    /// The context's clock when its bottom levels were last known to be built, and no newer than it.
    fresh_at: u64,
    held: Vec<Blas>,
    instance_count: u32,
}

/// One placement of a bottom level.
#[derive(Clone, Debug)]
pub struct TlasInstance {
    blas: Blas,
    /// From object space to world space, as a row-major 3x4 matrix.
    pub transform: [f32; 12],
    /// 24 bits that shaders can read from a hit.
    pub custom_data: u32,
    /// A ray sees the instance if this shares a bit with its cull mask.
    pub mask: u8,
    /// 24 bits that choose a hit group.
    pub intersection_index: u32,
    /// Overrides of facing and opacity.
    pub flags: AccelerationStructureInstanceFlags,
}

/// An instance in a GPU buffer, in the 64-byte layout of DXR and Vulkan.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct RawInstance {
    /// From object space to world space, as a row-major 3x4 matrix.
    pub transform: [f32; 12],
    /// 24 bits of custom data, then the mask.
    pub custom_data_and_mask: u32,
    /// 24 bits of intersection index, then the flags: 1 turns face culling off, 2 flips facing, 4 forces opaque and 8
    /// forces non-opaque.
    pub intersection_index_and_flags: u32,
    /// The bottom level's [`Blas::handle`], or zero for an inactive instance.
    pub blas: u64,
}

impl Context {
    /// Reserves a top level with `max_instances` empty slots.
    pub fn create_tlas(&self, descriptor: &wgpu::CreateTlasDescriptor<'_>) -> Result<Tlas, Error> {
        self.check_tlas_descriptor(descriptor)?;
        let flags = descriptor.flags;
        let allocation = self.allocate(ANYRAY_KIND_INSTANCES, flags, descriptor.max_instances.into())?;
        let instances = vec![None; descriptor.max_instances as usize];
        let hardware = self.hardware_tlas(descriptor);
        Ok(Tlas {
            shared: Arc::new(Shared { allocation, hardware, flags, history: Mutex::new(History::new()) }),
            instances,
        })
    }

    /// The address that `anyray_begin` takes in WGSL. It is an error if the top level is not ready to be traced.
    pub fn tlas_address(&self, tlas: &Tlas) -> Result<u32, Error> {
        self.require_software("batch casts or stepwise traversal")?;
        self.check_ready(tlas)?;
        Ok(tlas.allocation().address())
    }

    pub(crate) fn check_ready(&self, tlas: &Tlas) -> Result<(), Error> {
        tlas.allocation().check_heap(&self.heap)?;
        let now = self.clock.load(Ordering::Relaxed);
        let mut history = tlas.history();
        let (built_at, built) = history.last().ok_or(Error::Unbuilt("Tlas"))?;
        if built.fresh_at < now {
            built.held.iter().try_for_each(|blas| match blas.built_at() {
                0 => Err(Error::Unbuilt("Blas of an instance")),
                time if time > *built_at => Err(Error::StaleTlas),
                _ => Ok(()),
            })?;
        }
        built.fresh_at = now;
        Ok(())
    }
}

impl Tlas {
    /// The slots. Empty ones are left out of a build, and are not counted in instance indices.
    pub fn get(&self) -> &[Option<TlasInstance>] {
        &self.instances
    }

    /// A range of slots, if they exist.
    pub fn get_mut_slice(&mut self, range: Range<usize>) -> Option<&mut [Option<TlasInstance>]> {
        self.instances.get_mut(range)
    }

    /// One slot, if it exists.
    pub fn get_mut_single(&mut self, index: usize) -> Option<&mut Option<TlasInstance>> {
        self.instances.get_mut(index)
    }

    /// Flags that speed up a walk of this structure, for shaders that use [`crate::traversal`].
    pub fn traversal_flags(&self) -> u32 {
        if self.max_instances() <= 1 { crate::traversal::ANYRAY_ONE_INSTANCE } else { 0 }
    }

    pub(crate) fn max_instances(&self) -> u32 {
        self.instances.len() as u32
    }

    pub(crate) fn allocation(&self) -> &Allocation {
        &self.shared.allocation
    }

    pub(crate) fn hardware(&self) -> Option<&wgpu::Tlas> {
        self.shared.hardware.as_ref()
    }

    /// The same structure, keeping alive only what its last build holds.
    pub(crate) fn without_slots(&self) -> Self {
        Self { shared: self.shared.clone(), instances: Vec::new() }
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, History<Built>> {
        self.shared.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn mark_built(&self, now: u64, held: Vec<Blas>, instance_count: u32) {
        self.history().record(now, Built { fresh_at: now, held, instance_count });
    }

    pub(crate) fn style(&self) -> Style {
        Style::new(ANYRAY_KIND_INSTANCES, self.shared.flags)
    }

    pub(crate) fn check_build(&self, context: &Context, mode: Mode, instances: &Geometry<'_>) -> Result<(), Error> {
        self.allocation().check_heap(&context.heap)?;
        if instances.kind != ANYRAY_KIND_INSTANCES {
            return Err(Error::Mismatch("a Tlas is built from instances"));
        }
        Error::check_limit("the number of instances", instances.count, self.max_instances())?;
        instances.check_usage(wgpu::BufferUsages::STORAGE)?;
        if mode == Mode::Refit {
            Error::check_flag("refitted", self.shared.flags, AccelerationStructureFlags::ALLOW_UPDATE)?;
            Error::check_refit(instances.count, self.history().last().ok_or(Error::Unbuilt("Tlas"))?.1.instance_count)?;
        }
        Ok(())
    }

    /// Adds the filled slots to `instances`, and returns their bottom levels. The same call builds `building` first.
    pub(crate) fn collect_instances(
        &self,
        context: &Context,
        building: &[&Blas],
        instances: &mut Vec<RawInstance>,
    ) -> Result<Vec<Blas>, Error> {
        self.allocation().check_heap(&context.heap)?;
        let mut held = HashMap::new();
        for instance in self.instances.iter().flatten() {
            instance.blas.allocation().check_heap(&context.heap)?;
            if instance.intersection_index != 0 && !context.has_native_pipelines() {
                context.require_software("intersection indices on a device without ray tracing pipelines")?;
            }
            held.entry(instance.blas.handle()).or_insert(&instance.blas);
            instances.push(instance.to_raw()?);
        }
        let returns_vertices = self.shared.flags & AccelerationStructureFlags::ALLOW_RAY_HIT_VERTEX_RETURN;
        if held.values().any(|blas| !blas.flags().contains(returns_vertices)) {
            return Err(Error::Mismatch("a Tlas with ALLOW_RAY_HIT_VERTEX_RETURN holds only Blases that have it too"));
        }
        let all_held = held.values().map(|&blas| blas.clone()).collect();
        for blas in building {
            held.remove(&blas.handle());
        }
        if held.values().any(|blas| blas.built_at() == 0) {
            return Err(Error::Unbuilt("Blas of an instance"));
        }
        Ok(all_held)
    }
}

impl<I: std::slice::SliceIndex<[Option<TlasInstance>]>> Index<I> for Tlas {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        &self.instances[index]
    }
}

impl<I: std::slice::SliceIndex<[Option<TlasInstance>]>> IndexMut<I> for Tlas {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        &mut self.instances[index]
    }
}

impl TlasInstance {
    /// An instance with every field given.
    pub fn new(
        blas: &Blas,
        transform: [f32; 12],
        custom_data: u32,
        mask: u8,
        intersection_index: u32,
        flags: AccelerationStructureInstanceFlags,
    ) -> Self {
        Self { blas: blas.clone(), transform, custom_data, mask, intersection_index, flags }
    }

    /// An instance that every ray sees.
    pub fn from_blas_transformed(blas: &Blas, transform: [f32; 12]) -> Self {
        Self::new(blas, transform, 0, 0xff, 0, AccelerationStructureInstanceFlags::empty())
    }

    /// An instance that every ray sees, where its geometry lies.
    pub fn from_blas_untransformed(blas: &Blas) -> Self {
        Self::from_blas_transformed(blas, IDENTITY)
    }

    pub(crate) fn blas(&self) -> &Blas {
        &self.blas
    }

    /// Changes the bottom level.
    pub fn set_blas(&mut self, blas: &Blas) {
        self.blas = blas.clone();
    }

    /// This instance as a GPU buffer holds it.
    pub fn to_raw(&self) -> Result<RawInstance, Error> {
        Error::check_limit("an instance's custom data", self.custom_data, ANYRAY_ID_MASK)?;
        Error::check_limit("an instance's intersection index", self.intersection_index, ANYRAY_ID_MASK)?;
        use AccelerationStructureInstanceFlags as Flags;
        if self.flags.contains(Flags::FORCE_OPAQUE | Flags::FORCE_NO_OPAQUE) {
            return Err(Error::Mismatch("an instance has at most one of FORCE_OPAQUE and FORCE_NO_OPAQUE"));
        }
        // wgpu's flags are DXR's without the first.
        let flags = u32::from(self.flags.bits()) << 1;
        Ok(RawInstance {
            transform: self.transform,
            custom_data_and_mask: self.custom_data | u32::from(self.mask) << 24,
            intersection_index_and_flags: self.intersection_index | flags << 24,
            blas: self.blas.allocation().address().into(),
        })
    }
}
