//! Meshes and instances: their acceleration structures, and their records for shading.

use anyray_gpu::Gpu;
use anyray_scene::{Bounds, Geometry, Instance, Mesh, Scene};
use glam::Mat3A;
use wgpu::AccelerationStructureFlags;

use crate::{
    layout::{ABSENT, GeometryRecord, InstanceRecord, Row, rows_of},
    world::{Palette, tables::Tables},
};

/// A hit point is rounded once as it is interpolated, once as it is translated, once as it is moved off the surface, and
/// once as a ray is translated back.
const TRANSLATED_ROUNDINGS: f32 = 4.0;
/// A matrix adds 3 on the way out and 3 on the way back. Its inverse is itself up to 6 roundings off, and so is the
/// translation that comes with that.
const TRANSFORMED_ROUNDINGS: f32 = 16.0;
/// The slower build costs a few rays' time more for each triangle, and saves about a tenth of each ray's.
const RAYS_TO_REPAY_A_TRIANGLE: u64 = 32;

/// Builds the acceleration structures of a loaded scene, keeping its indices of instances, geometries and primitives.
///
/// `rays` is about how many will be traced, which decides whether a lone mesh gets the slower build. `is_opaque`
/// is given the index of a mesh and of one of its geometries.
pub fn build_scene<'a>(
    gpu: &Gpu,
    scene: &'a Scene,
    rays: u64,
    is_opaque: impl Fn(usize, usize) -> bool,
) -> Result<anyray::Scene, anyray::Error> {
    let part = |geometry: &'a Geometry, is_opaque| anyray::MeshPart {
        positions: bytemuck::cast_slice(&geometry.positions),
        triangles: &geometry.triangles,
        is_opaque,
    };
    let mesh = |(index, mesh): (usize, &'a Mesh)| anyray::Mesh {
        parts: (0..).zip(&mesh.geometries).map(|(at, geometry)| part(geometry, is_opaque(index, at))).collect(),
    };
    let instance = |instance: &Instance| anyray::Instance {
        transform: bytemuck::cast(rows_of(instance.transform)),
        ..anyray::Instance::of(instance.mesh)
    };
    let meshes: Vec<_> = scene.meshes.iter().enumerate().map(mesh).collect();
    let triangles: u64 = scene.meshes.iter().map(Mesh::triangle_count).sum();
    // On an H200, preparing the still life stalled when its meshes shared the slower build. No lone mesh has done so.
    let flags = match scene.meshes.len() == 1 && rays / RAYS_TO_REPAY_A_TRIANGLE > triangles {
        true => AccelerationStructureFlags::PREFER_FAST_TRACE,
        false => AccelerationStructureFlags::PREFER_FAST_BUILD,
    };
    anyray::Scene::build_with(gpu, &meshes, &scene.instances.iter().map(instance).collect::<Vec<_>>(), flags)
}

/// Tables that begin with room for the instances' records.
pub fn tables_for(scene: &Scene) -> Tables {
    let rows = scene.instances.len() * size_of::<InstanceRecord>() / size_of::<Row>();
    Tables { rows: vec![Row::default(); rows], words: Vec::new() }
}

/// Packs the meshes and fills in the instances' records. Returns whether any mesh has attributes.
pub fn pack(
    scene: &Scene,
    palette: &Palette,
    material_rows: &[u32],
    hulls: &[Vec<Option<Bounds>>],
    tables: &mut Tables,
) -> bool {
    let mut has_attributes = false;
    let mut mesh_rows = Vec::new();
    for (mesh, hulls) in scene.meshes.iter().zip(hulls) {
        let mut record = |(geometry, hull): (&Geometry, &Option<Bounds>)| {
            let material_row = |material| material_rows[palette.index(material)];
            let bare = GeometryRecord {
                triangles: tables.push_words(&geometry.triangles),
                positions: tables.push_words(&geometry.positions),
                material: material_row(geometry.material),
                materials: ABSENT,
                uvs: [ABSENT; 2],
                normals: ABSENT,
                tangents: ABSENT,
                colors: ABSENT,
                hull: tables.push_words(hull.map(|hull| [hull.min, hull.max]).as_slice()),
                ..Default::default()
            };
            if palette.is_clay {
                return bare;
            }
            let materials: Vec<_> =
                geometry.triangle_materials.iter().map(|&index| material_row(Some(index))).collect();
            let full = GeometryRecord {
                materials: tables.push_words(&materials),
                uvs: geometry.uvs.each_ref().map(|uvs| tables.push_words(uvs)),
                normals: tables.push_words(&geometry.normals),
                tangents: tables.push_words(&geometry.tangents),
                colors: tables.push_words(&geometry.colors),
                ..bare
            };
            has_attributes |= full != bare;
            full
        };
        let records: Vec<_> = mesh.geometries.iter().zip(hulls).map(&mut record).collect();
        mesh_rows.push(tables.push_records(&records));
    }
    let record = |&Instance { mesh, transform }: &Instance| {
        let wide = transform.as_daffine3();
        InstanceRecord {
            to_world: rows_of(transform),
            to_object: rows_of(wide.inverse().as_affine3a()),
            geometries: mesh_rows[mesh],
            scale: wide.matrix3.determinant().cbrt() as f32,
            roundings: if transform.matrix3 == Mat3A::IDENTITY { TRANSLATED_ROUNDINGS } else { TRANSFORMED_ROUNDINGS },
            padding: 0,
        }
    };
    let records: Vec<_> = scene.instances.iter().map(record).collect();
    let rows: &[Row] = bytemuck::cast_slice(&records);
    tables.rows[..rows.len()].copy_from_slice(rows);
    has_attributes
}
