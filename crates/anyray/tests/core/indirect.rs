//! Builds whose counts, offsets and instances are read from GPU buffers.

use anyray::{BuildEntry, BuildRange, Geometry, Gpu, Instance, Mode, RawInstance, Summary};
use glam::{Affine3A, Vec3};
use pollster::block_on;
use wgpu::{AccelerationStructureFlags as Flags, Buffer, IndexFormat, VertexFormat};

use crate::common::{
    built::{Built, FAST, QUALITY, Uploaded, context},
    on_every_tier,
    rays::{self, aimed},
    reference::Expected,
    seeded,
    shapes::{self, blob, soup},
    world::{Part, World, rows},
};

/// Each case is built afresh under the first two, and is a refit of the last case under the third.
fn ways() -> [(Flags, Mode); 3] {
    [(FAST, Mode::Build), (QUALITY, Mode::Build), (FAST | Flags::ALLOW_UPDATE, Mode::Refit)]
}

/// A buffer that holds `range` after one other.
fn range_buffer(gpu: &Gpu, [primitive_count, primitive_offset, first_vertex, transform_offset]: [u32; 4]) -> Buffer {
    let range = BuildRange { primitive_count, primitive_offset, first_vertex, transform_offset };
    gpu.upload("ranges", &[BuildRange::default(), range]).unwrap()
}

fn record(built: &Built, mode: Mode, entry: BuildEntry<'_>) {
    built.gpu().submit(|encoder| built.context.build_from_buffers(encoder, mode, [entry])).unwrap();
}

fn counts(summary: Summary) -> (usize, usize) {
    (summary.primitives as usize, summary.dropped as usize)
}

/// Builds the first mesh from `geometry`, and checks that it then holds `part`.
fn check_mesh(built: &mut Built, mode: Mode, geometry: Geometry<'_>, part: Part) {
    record(built, mode, BuildEntry::Blas(&built.blases[0], &[geometry]));
    let summary = block_on(built.context.blas_summary(&built.blases[0])).unwrap();
    assert_eq!(counts(summary), (part.triangles.len(), part.triangles.len() - part.active().count()));
    let world = World::from(part);
    built.build(&[], &world.instances);
    built.validate(&world);
    built.check(&Expected::new(&world, &rays::scattered(&mut seeded(0), 200, 1.0), 0xff));
}

#[test]
fn a_range_chooses_among_triangles_without_indices() {
    let all = soup(&mut seeded(1), 600, 0.3);
    let declared: Part = all.active().take(400).collect();
    let shifts = [0.0, 0.5].map(|x| Affine3A::from_translation(Vec3::X * x));
    // The count, the bytes and the vertices to skip, and the transform's offset.
    let ranges = [
        [400, 0, 0, 0],
        [257, 36 * 5, 2, 48],
        [0, 0, 0, 0],
        [1, 12, 0, 0],
        [u32::MAX, 36 * 100, 0, 48],
        [400, 36 * 300, 31, 0],
        [400, u32::MAX - 3, 0, 0],
        [400, 0, u32::MAX, 0],
        [400, 0, 0, 96],
    ];
    on_every_tier(|gpu| {
        let mut uploaded = Uploaded::new(gpu, &all);
        (uploaded.indices, uploaded.size.index_format, uploaded.size.index_count) = (None, None, None);
        uploaded.size.vertex_count = 1200;
        uploaded.transform = Some((gpu.upload("transforms", &shifts.map(rows)).unwrap(), 0));
        for (flags, mode) in ways() {
            let mut built =
                Built::from_buffers(&context(gpu), &declared.clone().into(), &[vec![uploaded.clone()]], flags);
            for range @ [count, bytes, vertices, transform] in ranges {
                let positions = all.positions.iter().skip(bytes as usize / 12 + vertices as usize);
                let shift = shifts.get(transform as usize / 48).unwrap_or(&Affine3A::NAN);
                let part = Part {
                    positions: positions.map(|&v| shift.transform_point3(v)).collect(),
                    triangles: declared.triangles[..count.min(400) as usize].to_vec(),
                };
                let range = range_buffer(gpu, range);
                let geometry = Geometry::triangles(&uploaded.geometry()).unwrap().indirect(range.slice(16..)).unwrap();
                check_mesh(&mut built, mode, geometry, part);
            }
        }
    });
}

#[test]
fn a_range_chooses_among_indices() {
    let all = blob(7);
    let indices: Vec<u16> = all.triangles.as_flattened().iter().map(|&index| index as u16).collect();
    let declared = Part { triangles: all.triangles[..300].to_vec(), ..all.clone() };
    // A refit keeps the indices of its build, so it takes only the first three.
    let ranges = [[300, 0, 0, 0], [77, 0, 0, 0], [1000, 0, 0, 0], [290, 6 * 101, 64, 0], [300, 6 * 400 + 2, 0, 0]];
    on_every_tier(|gpu| {
        let mut uploaded = Uploaded::new(gpu, &declared);
        uploaded.size.index_format = Some(IndexFormat::Uint16);
        uploaded.indices = Some((gpu.upload("indices", &indices).unwrap(), 0));
        for (flags, mode) in ways() {
            let mut built =
                Built::from_buffers(&context(gpu), &declared.clone().into(), &[vec![uploaded.clone()]], flags);
            for &range @ [count, bytes, vertices, _] in &ranges[..if mode == Mode::Refit { 3 } else { ranges.len() }] {
                let index = |at: u32| indices.get((bytes / 2 + at) as usize).map_or(u32::MAX, |&index| index.into());
                let part = Part {
                    positions: all.positions[vertices as usize..].to_vec(),
                    triangles: (0..count.min(300)).map(|triangle| [0, 1, 2].map(|i| index(3 * triangle + i))).collect(),
                };
                let range = range_buffer(gpu, range);
                let geometry = Geometry::triangles(&uploaded.geometry()).unwrap().indirect(range.slice(16..)).unwrap();
                check_mesh(&mut built, mode, geometry, part);
            }
        }
    });
}

#[test]
fn signed_ten_bit_positions_after_another_attribute() {
    let rng = &mut seeded(2);
    let words: Vec<_> = (0..300).map(|_| rng.u32(..)).collect();
    let decode = |word: &u32| {
        Vec3::from([22, 12, 2].map(|shift| ((word << shift).cast_signed() >> 22).max(-511) as f32 / 511.0))
    };
    let part = Part { positions: words.iter().map(decode).collect(), ..soup(rng, 100, 1.0) };
    let vertices: Vec<u8> = words.iter().flat_map(|word| [&[0xff; 3][..], &word.to_le_bytes()].concat()).collect();
    on_every_tier(|gpu| {
        let mut uploaded = Uploaded::new(gpu, &part);
        (uploaded.size.vertex_format, uploaded.stride) = (VertexFormat::Unorm10_10_10_2, 7);
        uploaded.vertices = gpu.upload("vertices", &vertices).unwrap();
        for (flags, mode) in ways() {
            let mut built = Built::from_buffers(&context(gpu), &part.clone().into(), &[vec![uploaded.clone()]], flags);
            let geometry = Geometry::triangles(&uploaded.geometry()).unwrap().offset_by(3).unwrap().signed().unwrap();
            check_mesh(&mut built, mode, geometry, part.clone());
        }
    });
}

#[test]
fn instances_through_indices_and_ranges() {
    let rng = &mut seeded(3);
    let all = shapes::crowd(rng, 300);
    let rays = aimed(rng, &all, 150);
    // Some repeat, and some are out of range.
    let indices: Vec<_> = (0..300).map(|_| rng.u32(..320)).collect();
    let direct: Vec<_> = (0..300).collect();
    let cases = [
        (&indices, [280, 0, 0, 0]),
        (&indices, [100, 4 * 250, 0, 0]),
        (&indices, [1, 4, 0, 0]),
        (&direct, [0, 0, 0, 0]),
        (&direct, [5000, 64 * 30, 3, 0]),
    ];
    let worlds = cases.map(|(list, [count, bytes, skipped, _])| {
        let first = if list == &direct { bytes / 64 + skipped } else { bytes / 4 };
        let instance = |at: u32| list.get(at as usize).and_then(|&index| all.instances.get(index as usize).copied());
        let inactive = Instance { transform: [0.0; 12], ..Instance::of(0) };
        let instances = (first..first + count.min(280)).map(|at| instance(at).unwrap_or(inactive)).collect();
        let world = World { instances, ..all.clone() };
        (Expected::new(&world, &rays, 0xff), world)
    });
    on_every_tier(|gpu| {
        for (flags, mode) in ways() {
            let built = Built::new(gpu, &worlds[0].1, flags);
            let raw: Vec<RawInstance> =
                all.instances.iter().map(|each| built.instance(each).to_raw().unwrap()).collect();
            let (instances, index_buffer) =
                (gpu.upload("instances", &raw).unwrap(), gpu.upload("indices", &indices).unwrap());
            for ((list, range), (expected, world)) in cases.into_iter().zip(&worlds) {
                let geometry = if list == &direct {
                    Geometry::instances(instances.slice(..), 280)
                } else {
                    Geometry::indexed_instances(instances.slice(..), index_buffer.slice(..), 280)
                };
                let range = range_buffer(gpu, range);
                record(
                    &built,
                    mode,
                    BuildEntry::Tlas(&built.tlas, geometry.unwrap().indirect(range.slice(16..)).unwrap()),
                );
                let given = world.instances.len();
                let summary = block_on(built.context.tlas_summary(&built.tlas)).unwrap();
                assert_eq!(counts(summary), (given, given - world.active_instances().count()));
                built.validate(world);
                built.check(expected);
            }
        }
    });
}
