//! Every form of input that a build takes from the caller's buffers.

use anyray::{Gpu, RawInstance};
use fastrand::Rng;
use glam::{Affine3A, Vec3};
use wgpu::{IndexFormat, VertexFormat};

use crate::common::{
    built::{BUILDS, Built, Uploaded, context},
    check, on_every_tier,
    rays::aimed,
    reference::Expected,
    seeded,
    shapes::{self, blob, sheet, soup},
    world::{Draw, Part, World, placed, rows},
};

const FORMATS: [VertexFormat; 14] = {
    use VertexFormat::*;
    [
        Float32x2,
        Float32x3,
        Float32x4,
        Float16x2,
        Float16x4,
        Snorm16x2,
        Snorm16x4,
        Unorm16x2,
        Unorm16x4,
        Snorm8x2,
        Snorm8x4,
        Unorm8x2,
        Unorm8x4,
        Unorm10_10_10_2,
    ]
};

/// A random vertex in a format: its bytes, and the position that WebGPU says they stand for.
fn draw_vertex(rng: &mut Rng, format: VertexFormat) -> (Vec<u8>, Vec3) {
    let name = format!("{format:?}");
    let Some((encoding, components)) = name.split_once('x') else {
        let word = rng.u32(..);
        return (word.to_le_bytes().into(), [0, 10, 20].map(|shift| (word >> shift & 1023) as f32 / 1023.0).into());
    };
    let (mut bytes, mut position) = (Vec::new(), [0.0; 4]);
    for component in &mut position[..components.parse().unwrap()] {
        let (float, noise) = (rng.between(-1.0, 1.0), rng.u32(..));
        let half = half::f16::from_f32(float);
        let (word, width, value) = match encoding {
            "Float32" => (float.to_bits(), 4, float),
            "Float16" => (half.to_bits().into(), 2, half.to_f32()),
            "Snorm16" => (noise, 2, f32::from(noise as i16) / 32767.0),
            "Unorm16" => (noise, 2, f32::from(noise as u16) / 65535.0),
            "Snorm8" => (noise, 1, f32::from(noise as i8) / 127.0),
            _ => (noise, 1, f32::from(noise as u8) / 255.0),
        };
        bytes.extend(&word.to_le_bytes()[..width]);
        *component = value.max(-1.0);
    }
    (bytes, Vec3::from_slice(&position))
}

/// Vertices, indices and transforms of many geometries, with noise between them.
#[derive(Default)]
struct Pool {
    bytes: [Vec<u8>; 3],
    layouts: Vec<Layout>,
}

struct Layout {
    size: wgpu::BlasTriangleGeometrySizeDescriptor,
    first_vertex: u32,
    stride: usize,
    first_index: Option<u32>,
    transform_offset: Option<u64>,
}

/// Appends noise up to a multiple of `unit`, and returns which.
fn skip(rng: &mut Rng, bytes: &mut Vec<u8>, unit: usize) -> usize {
    let units = bytes.len().div_ceil(unit) + rng.usize(..3);
    bytes.resize_with(units * unit, || rng.u8(..));
    units
}

impl Pool {
    /// Adds random triangles in the given form, and returns them as the builder should see them.
    fn add(&mut self, rng: &mut Rng, format: VertexFormat, indices: Option<IndexFormat>, is_moved: bool) -> Part {
        let stride = format.size() as usize + [0, 4, rng.usize(..9)][rng.usize(..3)];
        let first_vertex = skip(rng, &mut self.bytes[0], stride) as u32;
        let mut part = soup(rng, 3, 1.0);
        for position in &mut part.positions {
            let (mut bytes, value) = draw_vertex(rng, format);
            bytes.resize_with(stride, || rng.u8(..));
            self.bytes[0].extend(bytes);
            *position = value;
        }
        let first_index = indices.map(|indices| {
            let width = indices.byte_size() as usize;
            // One index in ten is out of range.
            part.triangles = (0..5).map(|_| [(); 3].map(|()| rng.u32(..10))).collect();
            let first = skip(rng, &mut self.bytes[1], width) as u32;
            self.bytes[1]
                .extend(part.triangles.as_flattened().iter().flat_map(|i| i.to_le_bytes().into_iter().take(width)));
            first
        });
        let transform = if is_moved { rng.transform(0.5) } else { Affine3A::IDENTITY };
        let transform_offset = is_moved.then(|| {
            let offset = 4 * skip(rng, &mut self.bytes[2], 4) as u64;
            self.bytes[2].extend(bytemuck::bytes_of(&rows(transform)));
            offset
        });
        let size = wgpu::BlasTriangleGeometrySizeDescriptor {
            vertex_format: format,
            vertex_count: part.positions.len() as u32,
            index_format: indices,
            index_count: indices.map(|_| 3 * part.triangles.len() as u32),
            flags: wgpu::AccelerationStructureGeometryFlags::OPAQUE,
        };
        self.layouts.push(Layout { size, first_vertex, stride, first_index, transform_offset });
        part.map(|v| transform.transform_point3(v))
    }

    fn upload(&self, gpu: &Gpu) -> Vec<Uploaded> {
        let [vertices, indices, transforms] = self.bytes.each_ref().map(|bytes| gpu.upload("a pool", bytes).unwrap());
        let upload = |layout: &Layout| Uploaded {
            size: layout.size.clone(),
            vertices: vertices.clone(),
            first_vertex: layout.first_vertex,
            stride: layout.stride as u64,
            indices: layout.first_index.map(|first| (indices.clone(), first)),
            transform: layout.transform_offset.map(|offset| (transforms.clone(), offset)),
        };
        self.layouts.iter().map(upload).collect()
    }
}

#[test]
fn every_combination_of_position_format_index_format_and_transform() {
    let rng = &mut seeded(1);
    let mut pool = Pool::default();
    let mut meshes = Vec::new();
    for format in FORMATS {
        for indices in [None, Some(IndexFormat::Uint16), Some(IndexFormat::Uint32)] {
            meshes.push([false, true, true].map(|is_moved| pool.add(rng, format, indices, is_moved)).to_vec());
        }
    }
    let beside = |mesh| placed(mesh, Affine3A::from_translation(Vec3::X * mesh as f32));
    let world = World { instances: (0..meshes.len()).map(beside).collect(), meshes };
    let expected = Expected::with_hits(&world, &aimed(rng, &world, 3000));
    on_every_tier(|gpu| {
        let meshes: Vec<_> = pool.upload(gpu).chunks(3).map(<[_]>::to_vec).collect();
        BUILDS.map(|flags| Built::from_buffers(&context(gpu), &world, &meshes, flags).check(&expected))
    });
}

#[test]
fn thousands_of_geometries_in_one_structure_and_of_structures_in_one_call() {
    let rng = &mut seeded(2);
    let mut pool = Pool::default();
    let parts: Vec<_> =
        (0..2000).map(|_| pool.add(rng, VertexFormat::Float32x3, Some(IndexFormat::Uint16), true)).collect();
    let beside = |mesh| placed(mesh, Affine3A::from_translation(Vec3::X * mesh as f32));
    let apart = World {
        meshes: parts[..500].iter().map(|part| vec![part.clone()]).collect(),
        instances: (0..500).map(beside).collect(),
    };
    let together = World::of_mesh(parts);
    for (world, rays) in [(together, 20), (apart, 600)] {
        let expected = Expected::with_hits(&world, &aimed(rng, &world, rays));
        on_every_tier(|gpu| {
            let meshes: Vec<_> =
                pool.upload(gpu).chunks(world.meshes[0].len()).take(world.meshes.len()).map(<[_]>::to_vec).collect();
            BUILDS.map(|flags| Built::from_buffers(&context(gpu), &world, &meshes, flags).check(&expected))
        });
    }
}

#[test]
fn non_finite_halves_and_transforms_make_triangles_inactive() {
    let mut part = sheet(4);
    (part.positions[3].x, part.positions[12].z, part.positions[20].y) = (f32::NAN, f32::INFINITY, -f32::INFINITY);
    let world = World::of_mesh(vec![part.clone(), sheet(4).map(|_| Vec3::NAN)]);
    let halves: Vec<_> =
        part.positions.iter().map(|v| v.extend(f32::NAN).to_array().map(half::f16::from_f32)).collect();
    let expected = Expected::with_hits(&world, &aimed(&mut seeded(3), &sheet(4).into(), 200));
    on_every_tier(|gpu| {
        let (mut first, mut second) = (Uploaded::new(gpu, &part), Uploaded::new(gpu, &sheet(4)));
        (first.size.vertex_format, first.stride) = (VertexFormat::Float16x4, 8);
        first.vertices = gpu.upload("halves", &halves).unwrap();
        second.transform = Some((gpu.upload("a transform", &rows(Affine3A::from_translation(Vec3::NAN))).unwrap(), 0));
        let meshes = [vec![first, second]];
        BUILDS.map(|flags| Built::from_buffers(&context(gpu), &world, &meshes, flags).check(&expected))
    });
}

#[test]
fn neighbours_are_paired_in_any_order_and_without_indices() {
    let rng = &mut seeded(4);
    for part in [blob(10), blob(10).shuffled(rng), blob(10).shuffled(rng).active().collect()] {
        let world = part.into();
        for (built, _) in check(&world, &aimed(rng, &world, 500)) {
            let statistics = built.statistics(0);
            assert!(10 * statistics.leaves < 7 * statistics.primitives, "{statistics:?}");
        }
    }
}

#[test]
fn instances_from_a_buffer_keep_their_places_among_null_ones() {
    let rng = &mut seeded(5);
    let whole = shapes::crowd(rng, 300);
    let mut world = whole.clone();
    world.instances.truncate(280);
    world.instances.iter_mut().step_by(3).for_each(|instance| instance.transform = [0.0; 12]);
    let expected = Expected::with_hits(&world, &aimed(rng, &whole, 300));
    on_every_tier(|gpu| {
        for flags in BUILDS {
            let built = Built::new(gpu, &whole, flags);
            let mut raw: Vec<_> = whole.instances.iter().map(|each| built.instance(each).to_raw().unwrap()).collect();
            raw.iter_mut().step_by(3).for_each(|instance: &mut RawInstance| instance.blas = 0);
            let buffer = gpu.upload("instances", &[&[0xff; 20], bytemuck::cast_slice::<_, u8>(&raw)].concat()).unwrap();
            gpu.submit(|encoder| built.context.build_tlas_from_buffer(encoder, &built.tlas, buffer.slice(20..), 280))
                .unwrap();
            built.validate(&world);
            built.check(&expected);
        }
    });
}
