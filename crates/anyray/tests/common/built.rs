//! A world on the GPU, through the API that takes the caller's buffers, and all four queries on it.

use anyray::{
    Blas, BlasBuildEntry, Cast, Context, ContextOptions, Error, Gpu, Hit, HitIds, Instance, Outputs, Path, Query, Ray,
    Statistics, Tlas, TlasInstance,
};
use pollster::block_on;
use wgpu::{AccelerationStructureFlags as Flags, AccelerationStructureUpdateMode as UpdateMode, Buffer};

use super::{
    reference::Expected,
    world::{Part, World},
};

pub const FAST: Flags = Flags::PREFER_FAST_BUILD;
pub const QUALITY: Flags = Flags::PREFER_FAST_TRACE;
pub const BUILDS: [Flags; 2] = [FAST, QUALITY];

pub fn context(gpu: &Gpu) -> Context {
    Context::with_options(gpu, &ContextOptions { path: Some(Path::Software), ..Default::default() }).unwrap()
}

/// A cast of fewer rays than this gives each an invocation, without looking at them.
pub fn least_refilled(gpu: &Gpu) -> usize {
    if gpu.is_software() { 1 << 12 } else { 1 << 17 }
}

pub fn blas_descriptor(flags: Flags) -> wgpu::CreateBlasDescriptor<'static> {
    wgpu::CreateBlasDescriptor { label: None, flags, update_mode: UpdateMode::Build }
}

pub fn tlas_descriptor(max_instances: usize, flags: Flags) -> wgpu::CreateTlasDescriptor<'static> {
    wgpu::CreateTlasDescriptor {
        label: None,
        max_instances: max_instances as u32,
        flags,
        update_mode: UpdateMode::Build,
    }
}

/// A geometry in GPU buffers.
#[derive(Clone, Debug)]
pub struct Uploaded {
    pub size: wgpu::BlasTriangleGeometrySizeDescriptor,
    pub vertices: Buffer,
    pub first_vertex: u32,
    pub stride: u64,
    /// Each with its first index, or its offset.
    pub indices: Option<(Buffer, u32)>,
    pub transform: Option<(Buffer, u64)>,
}

impl Uploaded {
    pub fn new(gpu: &Gpu, part: &Part) -> Self {
        Self {
            size: wgpu::BlasTriangleGeometrySizeDescriptor {
                vertex_format: wgpu::VertexFormat::Float32x3,
                vertex_count: part.positions.len() as u32,
                index_format: Some(wgpu::IndexFormat::Uint32),
                index_count: Some(3 * part.triangles.len() as u32),
                flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
            },
            vertices: gpu.upload("vertices", &part.positions).unwrap(),
            first_vertex: 0,
            stride: 12,
            indices: Some((gpu.upload("indices", &part.triangles).unwrap(), 0)),
            transform: None,
        }
    }

    pub fn all(gpu: &Gpu, world: &World) -> Vec<Vec<Self>> {
        world.meshes.iter().map(|parts| parts.iter().map(|part| Self::new(gpu, part)).collect()).collect()
    }

    pub fn geometry(&self) -> wgpu::BlasTriangleGeometry<'_> {
        wgpu::BlasTriangleGeometry {
            size: &self.size,
            vertex_buffer: &self.vertices,
            first_vertex: self.first_vertex,
            vertex_stride: self.stride,
            index_buffer: self.indices.as_ref().map(|indices| &indices.0),
            first_index: self.indices.as_ref().map(|indices| indices.1),
            transform_buffer: self.transform.as_ref().map(|transform| &transform.0),
            transform_buffer_offset: self.transform.as_ref().map(|transform| transform.1),
        }
    }
}

pub fn sizes(parts: &[Uploaded]) -> wgpu::BlasGeometrySizeDescriptors {
    wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: parts.iter().map(|part| part.size.clone()).collect() }
}

pub fn entry<'a>(blas: &'a Blas, parts: &'a [Uploaded]) -> BlasBuildEntry<'a> {
    let geometry = wgpu::BlasGeometries::TriangleGeometries(parts.iter().map(Uploaded::geometry).collect());
    BlasBuildEntry { blas, geometry }
}

/// One hit or miss, with all of its outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub hit: Hit,
    pub owner: HitIds,
    pub normal: [f32; 3],
}

impl Row {
    pub fn ids(&self) -> [u32; 3] {
        [self.owner.instance, self.owner.geometry, self.hit.primitive]
    }
}

/// The answers for each ray.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    pub closest: Vec<Row>,
    pub any: Vec<Row>,
    /// As many as the count query gave, by distance and then by indices.
    pub all: Vec<Vec<Row>>,
}

/// Room for rows. It starts full of NaNs, so that a row that is not written is noticed.
pub struct RowBuffers(pub [Buffer; 3]);

impl RowBuffers {
    pub fn new(gpu: &Gpu, rows: usize) -> Self {
        Self([4, 2, 3].map(|words| gpu.upload("rows", &vec![u32::MAX - 1; words * rows]).unwrap()))
    }

    pub fn outputs(&self) -> Outputs<'_> {
        let [hits, ids, normals] = self.0.each_ref().map(|buffer| Some(buffer.slice(..)));
        Outputs { hits, ids, normals }
    }

    pub fn read(&self, gpu: &Gpu, rows: usize) -> Vec<Row> {
        let (hits, ids) = (read(gpu, &self.0[0], rows), read(gpu, &self.0[1], rows));
        let rows = hits.into_iter().zip(ids).zip(read(gpu, &self.0[2], rows));
        rows.map(|((hit, owner), normal)| Row { hit, owner, normal }).collect()
    }
}

pub fn read<T: bytemuck::Pod>(gpu: &Gpu, buffer: &Buffer, count: usize) -> Vec<T> {
    block_on(gpu.read(buffer, ..(count * size_of::<T>()) as u64)).unwrap()
}

#[derive(Clone, Debug)]
pub struct Built {
    pub context: Context,
    pub blases: Vec<Blas>,
    pub tlas: Tlas,
}

impl Built {
    /// Builds and validates.
    pub fn new(gpu: &Gpu, world: &World, flags: Flags) -> Self {
        Self::from_buffers(&context(gpu), world, &Uploaded::all(gpu, world), flags)
    }

    /// Builds and validates, with the world's meshes in buffers of the test's own.
    pub fn from_buffers(context: &Context, world: &World, meshes: &[Vec<Uploaded>], flags: Flags) -> Self {
        let mut meshes = meshes.to_vec();
        let identity = context.gpu().constant(&Instance::of(0).transform);
        // In wgpu's API, either all of a structure's geometries have a transform or none does.
        let create = |parts: &mut Vec<Uploaded>| {
            let mut flags = flags;
            if parts.iter().any(|part| part.transform.is_some()) {
                flags |= Flags::USE_TRANSFORM;
                parts.iter_mut().for_each(|part| _ = part.transform.get_or_insert_with(|| (identity.clone(), 0)));
            }
            context.create_blas(&blas_descriptor(flags), sizes(parts)).unwrap()
        };
        let blases = meshes.iter_mut().map(create).collect();
        let tlas = context.create_tlas(&tlas_descriptor(world.instances.len(), flags)).unwrap();
        let mut built = Self { context: context.clone(), blases, tlas };
        built.build(&meshes, &world.instances);
        built.validate(world);
        built
    }

    pub fn gpu(&self) -> &Gpu {
        self.context.gpu()
    }

    pub fn instance(&self, instance: &Instance) -> TlasInstance {
        let mut placed = TlasInstance::from_blas_transformed(&self.blases[instance.mesh], instance.transform);
        placed.mask = instance.mask;
        placed
    }

    fn place(&mut self, instances: &[Instance]) {
        for slot in 0..self.tlas.get().len() {
            self.tlas[slot] = instances.get(slot).map(|instance| self.instance(instance));
        }
    }

    fn entries<'a>(&'a self, meshes: &'a [Vec<Uploaded>]) -> Vec<BlasBuildEntry<'a>> {
        self.blases.iter().zip(meshes).map(|(blas, parts)| entry(blas, parts)).collect()
    }

    /// Submits the builds of the first `meshes.len()` bottom levels, and of the top level.
    pub fn build(&mut self, meshes: &[Vec<Uploaded>], instances: &[Instance]) {
        self.place(instances);
        let entries = self.entries(meshes);
        self.gpu()
            .submit(|encoder| self.context.build_acceleration_structures(encoder, &entries, [&self.tlas]))
            .unwrap();
    }

    /// Submits their refits.
    pub fn refit(&mut self, meshes: &[Vec<Uploaded>], instances: &[Instance]) -> Result<(), Error> {
        self.place(instances);
        let entries = self.entries(meshes);
        self.gpu().submit(|encoder| self.context.refit_acceleration_structures(encoder, &entries, [&self.tlas]))
    }

    pub fn statistics(&self, mesh: usize) -> Statistics {
        block_on(self.context.validate_blas(&self.blases[mesh])).unwrap()
    }

    /// Checks that every structure is valid and holds just the world's active primitives. Returns the top level's shape.
    pub fn validate(&self, world: &World) -> Statistics {
        let counts = |statistics: Statistics| (statistics.primitives as usize, statistics.dropped as usize);
        for (mesh, parts) in world.meshes.iter().enumerate() {
            let given: usize = parts.iter().map(|part| part.triangles.len()).sum();
            let active = parts.iter().flat_map(Part::active).count();
            assert_eq!(counts(self.statistics(mesh)), (active, given - active), "kept and dropped in mesh {mesh}");
        }
        let top = block_on(self.context.validate_tlas(&self.tlas, &self.blases)).unwrap();
        let active = world.active_instances().count();
        assert_eq!(counts(top), (active, world.instances.len() - active), "instances kept and dropped");
        top
    }

    pub fn submit(&self, rays: &Buffer, count: usize, cull_mask: u8, query: Query<'_>) {
        let cast = Cast { rays: rays.slice(..), count: count as u32, cull_mask, query };
        self.gpu().submit(|encoder| self.context.cast(encoder, &self.tlas, &cast)).unwrap();
    }

    pub fn cast(&self, rays: &[Ray], cull_mask: u8) -> Found {
        self.cast_padded(rays, cull_mask, rays.len())
    }

    /// Casts `count` rays, of which those after `rays` have no direction.
    fn cast_padded(&self, rays: &[Ray], cull_mask: u8, count: usize) -> Found {
        let (gpu, wanted) = (self.gpu(), rays.len());
        let rays = gpu.upload("rays", &[rays, &vec![bytemuck::Zeroable::zeroed(); count - wanted]].concat()).unwrap();
        let [closest, any] = [(); 2].map(|()| RowBuffers::new(gpu, count));
        let counts = gpu.buffer("counts", 4 * count as u64).unwrap();
        self.submit(&rays, count, cull_mask, Query::Closest(closest.outputs()));
        self.submit(&rays, count, cull_mask, Query::Any(any.outputs()));
        self.submit(&rays, count, cull_mask, Query::Count(counts.slice(..)));

        let mut offsets = vec![0];
        for crossings in read::<u32>(gpu, &counts, count) {
            offsets.push(offsets[offsets.len() - 1] + crossings);
        }
        let (all, buffer) = (RowBuffers::new(gpu, offsets[count] as usize), gpu.upload("offsets", &offsets).unwrap());
        self.submit(&rays, count, cull_mask, Query::All { offsets: buffer.slice(..), outputs: all.outputs() });
        let rows = all.read(gpu, offsets[count] as usize);
        let in_order = |&[start, end]: &[u32; 2]| {
            let mut rows = rows[start as usize..end as usize].to_vec();
            rows.sort_by(|a, b| (a.hit.t + 0.0).total_cmp(&(b.hit.t + 0.0)).then(a.ids().cmp(&b.ids())));
            rows
        };
        let all = offsets.array_windows().take(wanted).map(in_order).collect();
        Found { closest: closest.read(gpu, wanted), any: any.read(gpu, wanted), all }
    }

    /// Checks all queries under each schedule that the tier has.
    pub fn check(&self, expected: &Expected) -> Found {
        let found = self.cast(&expected.rays, expected.cull_mask);
        expected.check(&found);
        if self.gpu().tiers().subgroups {
            // Rays without a direction do not travel together, so this many of them bring on the refilled schedule.
            let count = (2 * expected.rays.len()).max(least_refilled(self.gpu()));
            let refilled = self.cast_padded(&expected.rays, expected.cull_mask, count);
            expected.check(&refilled);
            assert!(refilled.all == found.all, "the schedules give different bits");
        }
        found
    }
}
