//! wgpu's binding resources in owned form, so that a bind group can be made again later.

use wgpu::{BindingResource, Buffer, BufferBinding, BufferSize, ExternalTexture, Sampler, TextureView, Tlas};

use crate::Error;

#[derive(Debug)]
pub(crate) struct BufferRange(Buffer, u64, Option<BufferSize>);

impl BufferRange {
    fn of(binding: &BufferBinding<'_>) -> Self {
        Self(binding.buffer.clone(), binding.offset, binding.size)
    }

    fn binding(&self) -> BufferBinding<'_> {
        BufferBinding { buffer: &self.0, offset: self.1, size: self.2 }
    }
}

#[derive(Debug)]
pub(crate) enum Held {
    Buffer(BufferRange),
    Buffers(Vec<BufferRange>),
    Sampler(Sampler),
    Samplers(Vec<Sampler>),
    View(TextureView),
    Views(Vec<TextureView>),
    Structure(Tlas),
    Structures(Vec<Tlas>),
    External(ExternalTexture),
}

/// A held resource, with the list of references that wgpu takes an array as.
pub(crate) enum Lent<'a> {
    One(BindingResource<'a>),
    Buffers(Vec<BufferBinding<'a>>),
    Samplers(Vec<&'a Sampler>),
    Views(Vec<&'a TextureView>),
    Structures(Vec<&'a Tlas>),
}

impl Held {
    pub fn of(resource: &BindingResource<'_>) -> Result<Self, Error> {
        Ok(match *resource {
            BindingResource::Buffer(ref range) => Self::Buffer(BufferRange::of(range)),
            BindingResource::BufferArray(ranges) => Self::Buffers(ranges.iter().map(BufferRange::of).collect()),
            BindingResource::Sampler(sampler) => Self::Sampler(sampler.clone()),
            BindingResource::SamplerArray(samplers) => Self::Samplers(samplers.iter().copied().cloned().collect()),
            BindingResource::TextureView(view) => Self::View(view.clone()),
            BindingResource::TextureViewArray(views) => Self::Views(views.iter().copied().cloned().collect()),
            BindingResource::ExternalTexture(texture) => Self::External(texture.clone()),
            _ => return Err(Error::Mismatch("a bind group takes anyray's Tlas, not wgpu's")),
        })
    }

    pub fn lend(&self) -> Lent<'_> {
        match self {
            Self::Buffer(range) => Lent::One(BindingResource::Buffer(range.binding())),
            Self::Buffers(ranges) => Lent::Buffers(ranges.iter().map(BufferRange::binding).collect()),
            Self::Sampler(sampler) => Lent::One(BindingResource::Sampler(sampler)),
            Self::Samplers(samplers) => Lent::Samplers(samplers.iter().collect()),
            Self::View(view) => Lent::One(BindingResource::TextureView(view)),
            Self::Views(views) => Lent::Views(views.iter().collect()),
            Self::Structure(tlas) => Lent::One(tlas.as_binding()),
            Self::Structures(tlases) => Lent::Structures(tlases.iter().collect()),
            Self::External(texture) => Lent::One(BindingResource::ExternalTexture(texture)),
        }
    }
}

impl Lent<'_> {
    pub fn resource(&self) -> BindingResource<'_> {
        match self {
            Self::One(resource) => resource.clone(),
            Self::Buffers(ranges) => BindingResource::BufferArray(ranges),
            Self::Samplers(samplers) => BindingResource::SamplerArray(samplers),
            Self::Views(views) => BindingResource::TextureViewArray(views),
            Self::Structures(tlases) => BindingResource::AccelerationStructureArray(tlases),
        }
    }
}
