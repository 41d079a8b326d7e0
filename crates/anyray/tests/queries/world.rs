//! Seeded scenes that use everything that a structure can hold.

use anyray::{Blas, BlasBuildEntry, Context, Tlas, TlasInstance};
use fastrand::Rng;
use glam::{Affine3A, Mat4, Quat, Vec3};
use wgpu::{
    AccelerationStructureFlags as Flags, AccelerationStructureGeometryFlags as GeometryFlags,
    AccelerationStructureInstanceFlags as InstanceFlags, AccelerationStructureUpdateMode as UpdateMode, BlasGeometries,
    BlasGeometrySizeDescriptors as Sizes, util::DeviceExt,
};

/// As in `world.wgsl`.
pub const SPHERE_RADIUS: f32 = 0.3;
pub const HIT_GROUPS: u32 = 3;

/// As in `world.wgsl`.
pub fn sphere_centre(geometry: usize, primitive: usize) -> Vec3 {
    0.7 * (Vec3::new((primitive % 3) as f32, (primitive / 3) as f32, geometry as f32) - 1.0)
}

/// A point of the cube from -1 to 1.
pub fn point(rng: &mut Rng) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| 2.0 * rng.f32() - 1.0))
}

#[derive(Clone)]
pub struct Geometry {
    pub is_opaque: bool,
    /// Three for each triangle, or two for each box.
    pub corners: Vec<Vec3>,
}

#[derive(Clone)]
pub struct Model {
    pub has_boxes: bool,
    pub geometries: Vec<Geometry>,
}

#[derive(Clone)]
pub struct Placement {
    pub model: usize,
    pub transform: Affine3A,
    pub custom_data: u32,
    pub mask: u8,
    pub intersection_index: u32,
    pub flags: InstanceFlags,
}

#[derive(Clone)]
pub struct World {
    pub models: Vec<Model>,
    pub slots: Vec<Option<Placement>>,
}

impl Model {
    /// Geometries of loose triangles, every other one opaque.
    pub fn triangles(rng: &mut Rng, geometries: usize) -> Self {
        let mut geometry = |index| {
            let triangle = |_| {
                let centre = 0.6 * point(rng);
                [(); 3].map(|()| centre + 0.4 * point(rng))
            };
            Geometry { is_opaque: index % 2 == 1, corners: (0..20).flat_map(triangle).collect() }
        };
        Self { has_boxes: false, geometries: (0..geometries).map(&mut geometry).collect() }
    }

    /// The boxes round a lattice of spheres.
    fn spheres() -> Self {
        let geometry = |index| {
            let bounds = |primitive| [-SPHERE_RADIUS, SPHERE_RADIUS].map(|side| sphere_centre(index, primitive) + side);
            Geometry { is_opaque: index == 1, corners: (0..9).flat_map(bounds).collect() }
        };
        Self { has_boxes: true, geometries: (0..3).map(geometry).collect() }
    }

    /// Creates it and submits its build.
    pub fn build(&self, context: &Context) -> Blas {
        let blas = self.create(context);
        self.build_into(context, &blas, context.blas_input_usage()).unwrap();
        blas
    }

    pub fn create(&self, context: &Context) -> Blas {
        let sizes = match self.has_boxes {
            true => Sizes::AABBs { descriptors: self.geometries.iter().map(Geometry::box_size).collect() },
            false => Sizes::Triangles { descriptors: self.geometries.iter().map(Geometry::triangle_size).collect() },
        };
        let flags = flags(context) | Flags::ALLOW_COMPACTION;
        let descriptor = wgpu::CreateBlasDescriptor { label: None, flags, update_mode: UpdateMode::Build };
        context.create_blas(&descriptor, sizes).unwrap()
    }

    pub fn build_into(&self, context: &Context, blas: &Blas, usage: wgpu::BufferUsages) -> Result<(), anyray::Error> {
        context.gpu().submit(|encoder| self.record(context, encoder, blas, usage))
    }

    pub fn record(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        blas: &Blas,
        usage: wgpu::BufferUsages,
    ) -> Result<(), anyray::Error> {
        let upload = |geometry: &Geometry| {
            let contents = bytemuck::cast_slice(&geometry.corners);
            let descriptor = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
            (context.gpu().device().create_buffer_init(&descriptor), geometry.box_size(), geometry.triangle_size())
        };
        let inputs: Vec<_> = self.geometries.iter().map(upload).collect();
        let boxes = inputs.iter().map(|(aabb_buffer, size, _)| wgpu::BlasAabbGeometry {
            size,
            stride: 24,
            aabb_buffer,
            primitive_offset: 0,
        });
        let triangles = inputs.iter().map(|(buffer, _, size)| triangle_geometry(size, buffer));
        let geometry = match self.has_boxes {
            true => BlasGeometries::AabbGeometries(boxes.collect()),
            false => BlasGeometries::TriangleGeometries(triangles.collect()),
        };
        context.build_acceleration_structures(encoder, [&BlasBuildEntry { blas, geometry }], [])
    }
}

pub fn triangle_geometry<'a>(
    size: &'a wgpu::BlasTriangleGeometrySizeDescriptor,
    vertex_buffer: &'a wgpu::Buffer,
) -> wgpu::BlasTriangleGeometry<'a> {
    wgpu::BlasTriangleGeometry {
        size,
        vertex_buffer,
        first_vertex: 0,
        vertex_stride: 12,
        index_buffer: None,
        first_index: None,
        transform_buffer: None,
        transform_buffer_offset: None,
    }
}

fn flags(context: &Context) -> Flags {
    let returns_vertices =
        context.gpu().device().features().contains(wgpu::Features::EXPERIMENTAL_RAY_HIT_VERTEX_RETURN);
    if returns_vertices { Flags::ALLOW_RAY_HIT_VERTEX_RETURN } else { Flags::empty() }
}

impl Geometry {
    fn flags(&self) -> GeometryFlags {
        if self.is_opaque { GeometryFlags::OPAQUE } else { GeometryFlags::NO_DUPLICATE_ANY_HIT_INVOCATION }
    }

    fn box_size(&self) -> wgpu::BlasAABBGeometrySizeDescriptor {
        wgpu::BlasAABBGeometrySizeDescriptor { primitive_count: self.corners.len() as u32 / 2, flags: self.flags() }
    }

    pub fn triangle_size(&self) -> wgpu::BlasTriangleGeometrySizeDescriptor {
        wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: wgpu::VertexFormat::Float32x3,
            vertex_count: self.corners.len() as u32,
            index_format: None,
            index_count: None,
            flags: self.flags(),
        }
    }
}

impl Placement {
    pub fn plain(model: usize, transform: Affine3A) -> Self {
        Self { model, transform, custom_data: 0, mask: 0xff, intersection_index: 0, flags: InstanceFlags::empty() }
    }

    /// Stretched, turned and sometimes mirrored, with each combination of flags in turn.
    fn random(rng: &mut Rng, model: usize, index: usize) -> Self {
        let scale = (1.0 + 0.3 * point(rng)) * Vec3::new(if rng.bool() { 1.0 } else { -1.0 }, 1.0, 1.0);
        let rotation = Quat::from_scaled_axis(3.0 * point(rng));
        let opacity = [InstanceFlags::empty(), InstanceFlags::FORCE_OPAQUE, InstanceFlags::FORCE_NO_OPAQUE];
        let facing = [InstanceFlags::empty(), InstanceFlags::FRONT_FACE_CCW];
        Self {
            model,
            transform: Affine3A::from_scale_rotation_translation(scale, rotation, 2.5 * point(rng)),
            custom_data: rng.u32(..1 << 24),
            mask: rng.u8(..),
            intersection_index: rng.u32(..HIT_GROUPS),
            flags: opacity[index % 3] | facing[index / 3 % 2],
        }
    }

    pub fn instance(&self, blas: &Blas) -> TlasInstance {
        let rows = *Mat4::from(self.transform).transpose().to_cols_array().first_chunk().unwrap();
        TlasInstance::new(blas, rows, self.custom_data, self.mask, self.intersection_index, self.flags)
    }
}

impl World {
    /// Overlapping instances of triangles and of spheres, with some slots empty.
    pub fn mixed(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        Self::scatter(vec![Model::triangles(rng, 3), Model::triangles(rng, 2), Model::spheres()], rng)
    }

    pub fn of_triangles(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        Self::scatter(vec![Model::triangles(rng, 3), Model::triangles(rng, 2), Model::triangles(rng, 4)], rng)
    }

    fn scatter(models: Vec<Model>, rng: &mut Rng) -> Self {
        let mut slots: Vec<_> = (0..18).map(|index| Some(Placement::random(rng, index / 6, index))).collect();
        slots.extend([None, None, None]);
        rng.shuffle(&mut slots);
        Self { models, slots }
    }

    /// A top level with these instances in its slots, which is not yet built.
    pub fn create(&self, context: &Context) -> Tlas {
        let blases: Vec<_> = self.models.iter().map(|model| model.build(context)).collect();
        let (flags, max_instances) = (flags(context), self.slots.len() as u32);
        let descriptor =
            wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode: UpdateMode::Build };
        let mut tlas = context.create_tlas(&descriptor).unwrap();
        for (index, slot) in self.slots.iter().enumerate() {
            tlas[index] = slot.as_ref().map(|placement| placement.instance(&blases[placement.model]));
        }
        tlas
    }

    pub fn build(&self, context: &Context) -> Tlas {
        let tlas = self.create(context);
        build_top(context, &tlas).unwrap();
        tlas
    }
}

pub fn build_top(context: &Context, tlas: &Tlas) -> Result<(), anyray::Error> {
    context.gpu().submit(|encoder| context.build_acceleration_structures(encoder, [], [tlas]))
}
