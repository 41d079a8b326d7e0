//! Bind groups and layouts that hold top levels.
//!
//! On the software path a structure's binding is a uniform with its address, and its group also binds the heap.

use std::sync::{Arc, Mutex, PoisonError};

use anyray_lower::MAX_ARRAY_LENGTH;
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType, Features, ShaderStages};

use crate::{Context, Error, HEAP_BINDING, Path, Tlas, resource::Held};

const RAY_STAGES: ShaderStages = ShaderStages::RAY_GENERATION
    .union(ShaderStages::ANY_HIT)
    .union(ShaderStages::CLOSEST_HIT)
    .union(ShaderStages::MISS);

/// What a binding holds. `.into()` makes one from any of wgpu's resources.
#[derive(Clone, Debug)]
pub enum BindingResource<'a> {
    /// A top level, from [`Tlas::as_binding`].
    AccelerationStructure(&'a Tlas),
    /// The top levels of a `binding_array`.
    AccelerationStructureArray(&'a [&'a Tlas]),
    /// Anything else.
    Wgpu(wgpu::BindingResource<'a>),
}

impl<'a> From<wgpu::BindingResource<'a>> for BindingResource<'a> {
    fn from(resource: wgpu::BindingResource<'a>) -> Self {
        Self::Wgpu(resource)
    }
}

impl Tlas {
    /// This top level as a bind group's resource.
    pub fn as_binding(&self) -> BindingResource<'_> {
        BindingResource::AccelerationStructure(self)
    }
}

/// One binding of a [`BindGroupDescriptor`].
#[derive(Clone, Debug)]
pub struct BindGroupEntry<'a> {
    /// Its `@binding` in the shader.
    pub binding: u32,
    /// What it holds.
    pub resource: BindingResource<'a>,
}

/// The contents of a [`BindGroup`].
#[derive(Clone, Debug)]
pub struct BindGroupDescriptor<'a> {
    /// Its name in debuggers and error messages.
    pub label: wgpu::Label<'a>,
    /// From [`Context::create_bind_group_layout`], or derived from a module of [`Context::create_shader_module`].
    pub layout: &'a wgpu::BindGroupLayout,
    /// The resources.
    pub entries: &'a [BindGroupEntry<'a>],
}

/// A bind group that keeps showing its top levels as they are rebuilt and as the heap grows. It keeps them alive.
#[derive(Clone, Debug)]
pub struct BindGroup(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    context: Context,
    structures: Vec<Tlas>,
    made: Mutex<Made>,
}

#[derive(Debug)]
struct Made {
    bind_group: wgpu::BindGroup,
    /// The heap's buffers that it binds and how to make it again, if it binds them.
    follows_heap: Option<(Vec<wgpu::Buffer>, Recipe)>,
}

#[derive(Debug)]
struct Recipe {
    label: Option<String>,
    layout: wgpu::BindGroupLayout,
    resources: Vec<(u32, Held)>,
}

impl Recipe {
    fn make(&self, device: &wgpu::Device, heap: &[wgpu::Buffer]) -> wgpu::BindGroup {
        let lent: Vec<_> = self.resources.iter().map(|(binding, held)| (*binding, held.lend())).collect();
        let own = lent.iter().map(|(binding, lent)| (*binding, lent.resource()));
        let entries = own.chain((HEAP_BINDING..).zip(heap.iter().map(wgpu::Buffer::as_entire_binding)));
        let entries =
            &entries.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect::<Vec<_>>();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: self.label.as_deref(),
            layout: &self.layout,
            entries,
        })
    }
}

impl BindGroup {
    /// The bind group to set in a pass. Call this each time, after recording the builds that the pass should see.
    ///
    /// It is an error if one of its top levels is unbuilt, or older than a bottom level that it holds.
    pub fn current(&self) -> Result<wgpu::BindGroup, Error> {
        let Inner { context, structures, made } = &*self.0;
        structures.iter().try_for_each(|tlas| context.check_ready(tlas))?;
        let Made { bind_group, follows_heap } = &mut *made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((bound, recipe)) = follows_heap {
            let heap = context.heap_buffers();
            if *bound != heap {
                *bind_group = recipe.make(context.gpu.device(), &heap);
                *bound = heap;
            }
        }
        Ok(bind_group.clone())
    }
}

impl Context {
    /// Creates a layout that may have entries of [`BindingType::AccelerationStructure`], and entries that are visible to
    /// the stages of a ray tracing pipeline.
    pub fn create_bind_group_layout(
        &self,
        descriptor: &wgpu::BindGroupLayoutDescriptor<'_>,
    ) -> Result<wgpu::BindGroupLayout, Error> {
        let buffer = |binding, visibility, ty| {
            let ty = BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            BindGroupLayoutEntry { binding, visibility, ty, count: None }
        };
        let mut entries = descriptor.entries.to_vec();
        let mut tracing_stages = None;
        for entry in &mut entries {
            if let BindingType::AccelerationStructure { vertex_return } = entry.ty {
                if vertex_return {
                    self.require_feature(Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN, "vertex return on this device")?;
                }
                if entry.count.is_some() {
                    self.require_feature(
                        Features::ACCELERATION_STRUCTURE_BINDING_ARRAY,
                        "arrays of structures on this device",
                    )?;
                }
            }
            if !self.has_native_pipelines() && entry.visibility.intersects(RAY_STAGES) {
                entry.visibility = (entry.visibility - RAY_STAGES) | ShaderStages::COMPUTE;
            }
            if self.path == Path::Software && matches!(entry.ty, BindingType::AccelerationStructure { .. }) {
                *tracing_stages.get_or_insert(ShaderStages::NONE) |= entry.visibility;
                *entry = buffer(entry.binding, entry.visibility, BufferBindingType::Uniform);
            }
        }
        if let Some(stages) = tracing_stages {
            check_bindings(entries.iter().map(|entry| entry.binding))?;
            let heap = HEAP_BINDING..HEAP_BINDING + self.heap.layout.pages;
            entries.extend(heap.map(|binding| buffer(binding, stages, BufferBindingType::Storage { read_only: true })));
        }
        Ok(self
            .gpu
            .device()
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { entries: &entries, ..*descriptor }))
    }

    /// Creates a bind group that may hold top levels. They need not be built until it is used.
    pub fn create_bind_group(&self, descriptor: &BindGroupDescriptor<'_>) -> Result<BindGroup, Error> {
        let (mut structures, mut resources) = (Vec::new(), Vec::new());
        for BindGroupEntry { binding, resource } in descriptor.entries {
            let (tlases, is_array) = match resource {
                BindingResource::AccelerationStructure(tlas) => (std::slice::from_ref(tlas), false),
                BindingResource::AccelerationStructureArray(tlases) => (*tlases, true),
                BindingResource::Wgpu(resource) => {
                    resources.push((*binding, Held::of(resource)?));
                    continue;
                }
            };
            resources.push((*binding, self.hold_structures(tlases, is_array)?));
            structures.extend(tlases.iter().map(|tlas| tlas.without_slots()));
        }
        let binds_heap = self.path == Path::Software && !structures.is_empty();
        if binds_heap {
            check_bindings(resources.iter().map(|&(binding, _)| binding))?;
        }
        let heap = if binds_heap { self.heap_buffers() } else { Vec::new() };
        let recipe =
            Recipe { label: descriptor.label.map(str::to_owned), layout: descriptor.layout.clone(), resources };
        let bind_group = recipe.make(self.gpu.device(), &heap);
        let made = Mutex::new(Made { bind_group, follows_heap: binds_heap.then_some((heap, recipe)) });
        Ok(BindGroup(Arc::new(Inner { context: self.clone(), structures, made })))
    }

    fn hold_structures(&self, tlases: &[&Tlas], is_array: bool) -> Result<Held, Error> {
        tlases.iter().try_for_each(|tlas| tlas.allocation().check_heap(&self.heap))?;
        if self.path == Path::Hardware {
            let mut hardware: Vec<_> = tlases.iter().filter_map(|tlas| Some(tlas.hardware()?.clone())).collect();
            return Ok(if is_array { Held::Structures(hardware) } else { Held::Structure(hardware.remove(0)) });
        }
        Error::check_limit("the length of an array of structures", tlases.len() as u64, MAX_ARRAY_LENGTH)?;
        let mut addresses: Vec<_> = tlases.iter().map(|tlas| [tlas.allocation().address(), 0, 0, 0]).collect();
        // A shader's array may be longer than what is bound. Address 0 is a structure that every ray misses.
        addresses.resize(if is_array { MAX_ARRAY_LENGTH as usize } else { 1 }, [0; 4]);
        Held::of(&self.gpu.constant_array(&addresses).as_entire_binding())
    }
}

fn check_bindings(bindings: impl Iterator<Item = u32>) -> Result<(), Error> {
    Error::check_limit("a binding in a group that has a structure", bindings.max().unwrap_or(0), HEAP_BINDING - 1)
}
