//! A scene's instances, and the top level of each world.

use std::ops::Range;

use glam::{DAffine3, DMat3, DVec3};

use super::{
    Coordinate, Scene,
    bounds::Bounds,
    parallel::{self, ITEMS_PER_PIECE},
};
use crate::{BuildEntry, Context, Error, Geometry, Mode, RawInstance, Tlas, format::ANYRAY_ID_MASK, tlas::IDENTITY};

/// A placed mesh. One whose transform is singular or not finite is never hit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance<T = f32> {
    /// The mesh's index.
    pub mesh: usize,
    /// From the mesh's space to world space, as a row-major 3x4 matrix.
    pub transform: [T; 12],
    /// A ray sees the instance if this shares a bit with its cull mask.
    pub mask: u8,
    /// The world that it is in.
    pub world: u32,
}

#[derive(Debug)]
pub(super) struct World {
    pub tlas: Tlas,
    /// What was subtracted from its instances' translations.
    pub origin: DVec3,
    /// Its instances, in rising order, each with every section of its mesh.
    members: Vec<(u32, u32)>,
    has_changed: bool,
}

impl Instance {
    /// The mesh where it lies, in the first world, seen by every ray.
    pub fn of(mesh: usize) -> Self {
        Self { mesh, transform: IDENTITY, mask: 0xff, world: 0 }
    }
}

impl World {
    pub fn new(context: &Context) -> Result<Self, Error> {
        Ok(Self { tlas: create_tlas(context, 0)?, origin: DVec3::ZERO, members: Vec::new(), has_changed: true })
    }

    pub fn moved_to(&self, context: &Context) -> Result<Self, Error> {
        Ok(Self { members: self.members.clone(), ..Self::new(context)? })
    }

    pub fn address(&self) -> u32 {
        self.tlas.allocation().address()
    }
}

impl Scene {
    /// Places meshes, and returns the instances' indices. A hit's `instance` is one of these, whatever its world.
    pub fn add_instances<T: Coordinate>(&mut self, instances: &[Instance<T>]) -> Result<Range<usize>, Error> {
        let added = self.instances.len()..self.instances.len() + instances.len();
        Error::check_limit("the number of instances", added.end as u64, ANYRAY_ID_MASK)?;
        for (index, instance) in added.clone().zip(instances) {
            Error::index("mesh", &self.meshes, instance.mesh)?;
            Error::index("world", &self.worlds, instance.world as usize)?;
            Error::check_range(&instance.transform, || format!("the transform of instance {index}"))?;
        }
        for (index, &Instance { mesh, transform, mask, world }) in added.clone().zip(instances) {
            self.instances.push(Instance { mesh, transform: transform.map(Into::into), mask, world });
            let sections = 0..self.meshes[mesh].sections.len() as u32;
            self.worlds[world as usize].members.extend(sections.map(|section| (index as u32, section)));
            self.change(index);
        }
        Ok(added)
    }

    /// Gives each of `instances` its transform. The commit builds only the worlds in which something has changed.
    pub fn set_transforms<T: Coordinate>(&mut self, instances: &[u32], transforms: &[[T; 12]]) -> Result<(), Error> {
        self.check_instances(instances, "transforms", transforms.len())?;
        for (index, transform) in instances.iter().zip(transforms) {
            Error::check_range(transform, || format!("the transform of instance {index}"))?;
        }
        for (&index, transform) in instances.iter().zip(transforms) {
            self.change(index as usize).transform = transform.map(Into::into);
        }
        Ok(())
    }

    /// Gives each of `instances` its mask. A mask of zero hides one from every ray.
    pub fn set_masks(&mut self, instances: &[u32], masks: &[u8]) -> Result<(), Error> {
        self.check_instances(instances, "masks", masks.len())?;
        instances.iter().zip(masks).for_each(|(&index, &mask)| self.change(index as usize).mask = mask);
        Ok(())
    }

    /// Every instance, as it was last set.
    pub fn instances(&self) -> &[Instance<f64>] {
        &self.instances
    }

    /// The point of a world that its top level has at zero, as of the last commit.
    pub fn origin(&self, world: u32) -> Result<[f64; 3], Error> {
        Ok(Error::index("world", &self.worlds, world as usize)?.origin.into())
    }

    /// An instance's transform on the GPU: from its mesh's [centre](Self::mesh_centre) to its world's
    /// [origin](Self::origin).
    pub fn recentred_transform(&self, instance: usize) -> Result<[f32; 12], Error> {
        Ok(self.recentred(Error::index("instance", &self.instances, instance)?))
    }

    fn recentred(&self, instance: &Instance<f64>) -> [f32; 12] {
        let centre = affine(&instance.transform).transform_point3(self.meshes[instance.mesh].centre);
        with_translation(&instance.transform, centre - self.worlds[instance.world as usize].origin)
    }

    fn check_instances(&self, instances: &[u32], what: &'static str, given: usize) -> Result<(), Error> {
        Error::check_length(what, given, instances.len())?;
        instances.iter().try_for_each(|&index| Error::index("instance", &self.instances, index as usize).map(drop))
    }

    fn change(&mut self, index: usize) -> &mut Instance<f64> {
        let instance = &mut self.instances[index];
        (self.worlds[instance.world as usize].has_changed, self.is_committed) = (true, false);
        instance
    }

    /// Gives a larger top level to each world that has outgrown its own.
    pub(super) fn grow_worlds(&mut self) -> Result<(), Error> {
        for world in &mut self.worlds {
            let (needed, room) = (world.members.len() as u32, world.tlas.max_instances());
            if needed > room {
                world.tlas = create_tlas(&self.context, needed.max(room + room / 2))?;
            }
        }
        Ok(())
    }

    pub(super) fn mark_worlds_of_changed_meshes(&mut self) {
        if self.meshes.iter().any(|mesh| mesh.pending.is_some()) {
            for instance in self.instances.iter().filter(|instance| self.meshes[instance.mesh].pending.is_some()) {
                self.worlds[instance.world as usize].has_changed = true;
            }
        }
    }

    pub(super) fn build_worlds(&mut self) -> Result<(), Error> {
        let changed = || self.worlds.iter().filter(|world| world.has_changed);
        let members: Vec<_> = changed().flat_map(|world| &world.members).copied().collect();
        if self.options.recentre {
            self.recentre_worlds(members.len() > ITEMS_PER_PIECE);
        }
        let bytes = (members.len() * size_of::<RawInstance>()) as u64;
        if bytes > self.instance_buffer.size() {
            self.instance_buffer = self.gpu().buffer("the instances", bytes)?;
        }
        parallel::write(self.gpu(), (&self.instance_buffer, 0), &members, |&member| self.raw_instance(member));
        let changed = self.worlds.iter().filter(|world| world.has_changed);
        let (mut entries, mut offset) = (Vec::new(), 0);
        for World { tlas, members, .. } in changed {
            entries.push(BuildEntry::Tlas(
                tlas,
                Geometry::instances(self.instance_buffer.slice(offset..), members.len() as u32)?,
            ));
            offset += (members.len() * size_of::<RawInstance>()) as u64;
        }
        self.gpu().submit(|encoder| self.context.build_from_buffers(encoder, Mode::Build, entries))?;
        self.worlds.iter_mut().for_each(|world| world.has_changed = false);
        self.traversal_flags = self.worlds.iter().fold(u32::MAX, |flags, world| flags & world.tlas.traversal_flags());
        Ok(())
    }

    fn recentre_worlds(&mut self, on_all_cores: bool) {
        let (instances, meshes) = (&self.instances, &self.meshes);
        let changed = self.worlds.iter_mut().filter(|world| world.has_changed).collect();
        parallel::for_each(changed, on_all_cores, |world: &mut World| {
            let seen = world.members.iter().map(|&(index, _)| &instances[index as usize]).filter(|seen| seen.mask != 0);
            let boxes = seen.map(|instance| meshes[instance.mesh].bounds.transformed(affine(&instance.transform)));
            world.origin = boxes.filter(|bounds| bounds.is_finite()).fold(Bounds::EMPTY, Bounds::join).centre();
        });
    }

    fn raw_instance(&self, (index, section): (u32, u32)) -> RawInstance {
        let instance = &self.instances[index as usize];
        RawInstance {
            transform: self.recentred(instance),
            custom_data_and_mask: index | u32::from(instance.mask) << 24,
            intersection_index_and_flags: 0,
            blas: self.meshes[instance.mesh].sections[section as usize].blas.allocation().address().into(),
        }
    }
}

fn create_tlas(context: &Context, max_instances: u32) -> Result<Tlas, Error> {
    let flags = wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD;
    let update_mode = wgpu::AccelerationStructureUpdateMode::Build;
    context.create_tlas(&wgpu::CreateTlasDescriptor { label: None, max_instances, flags, update_mode })
}

pub(super) fn affine(rows: &[f64; 12]) -> DAffine3 {
    let column = |index: usize| DVec3::new(rows[index], rows[4 + index], rows[8 + index]);
    DAffine3::from_mat3_translation(DMat3::from_cols(column(0), column(1), column(2)), column(3))
}

/// A row-major 3x4 matrix in f32, with another last column.
pub(super) fn with_translation(rows: &[f64; 12], translation: DVec3) -> [f32; 12] {
    let mut rows = *rows;
    [rows[3], rows[7], rows[11]] = translation.into();
    rows.map(|value| value as f32)
}
