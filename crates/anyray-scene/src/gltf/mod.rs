//! glTF 2.0 and GLB. First the nodes are walked to learn which meshes are needed in which poses, then their sizes are
//! checked against the limits, and only then are they read.

mod accessor;
mod animation;
mod container;
mod document;
mod draco;
mod materials;
mod meshopt;
mod nodes;
mod primitive;
mod viewing;

use std::collections::{HashMap, hash_map::Entry};

use glam::{Affine3A, DAffine3};
use rayon::prelude::*;

use self::{
    document::{Document, item},
    materials::Materials,
    nodes::{Copies, Placed},
    primitive::Pose,
};
use crate::{
    Instance, LoadOptions, Mesh, Scene,
    error::{Result, ensure, in_order},
    files::Files,
    limits,
};

pub(crate) fn load(bytes: &[u8], files: &Files, options: LoadOptions) -> Result<Scene> {
    let mut scene = Scene::default();
    let document = &Document::open(bytes, files, options, &mut scene.warnings)?;
    let nodes = &nodes::place(document, options.time)?;
    let mut plan = Plan {
        document,
        nodes,
        meshes: Vec::new(),
        known: HashMap::new(),
        skins: HashMap::new(),
        placements: Vec::new(),
    };
    for node in (0..nodes.len()).filter(|&node| nodes[node].is_in_scene) {
        plan.add_node(node, options, &mut scene).map_err(|error| error.within(format_args!("node {node}")))?;
    }
    plan.check_limits(files)?;
    scene.instances = plan.instances()?;
    scene.meshes = plan.read_meshes(options)?;
    if !options.geometry_only {
        let mut materials = Materials::new(document, files);
        for (mesh, posed) in scene.meshes.iter_mut().zip(&plan.meshes) {
            let primitives = mesh.geometries.iter_mut().zip(plan.primitives(posed));
            for (geometry, primitive) in primitives.filter(|(geometry, _)| !geometry.triangles.is_empty()) {
                geometry.material = Some(materials.index_of(primitive.material.map(|index| index.value()))?);
            }
        }
        (scene.materials, scene.images) = materials.finish()?;
    }
    Ok(scene)
}

/// One of the file's meshes in one pose, which becomes a mesh of the scene.
#[derive(Clone, PartialEq, Eq, Hash)]
struct PosedMesh {
    mesh: usize,
    skin: Option<usize>,
    /// The bits of the morph weights.
    weights: Vec<u32>,
}

/// A node that shows a mesh.
struct Placement<'a> {
    node: usize,
    mesh: usize,
    world: DAffine3,
    copies: Copies<'a>,
}

struct Plan<'a> {
    document: &'a Document<'a>,
    nodes: &'a [Placed],
    meshes: Vec<PosedMesh>,
    known: HashMap<PosedMesh, usize>,
    skins: HashMap<usize, Vec<Affine3A>>,
    placements: Vec<Placement<'a>>,
}

impl Plan<'_> {
    fn add_node(&mut self, node: usize, options: LoadOptions, scene: &mut Scene) -> Result<()> {
        let (json, placed) = (&self.document.root.nodes[node], &self.nodes[node]);
        if let Some(camera) = json.camera {
            scene.cameras.push(viewing::camera(self.document, camera.value(), placed.world)?);
        }
        if placed.is_visible && !options.geometry_only {
            scene.lights.extend(viewing::light(self.document, node, placed.world)?);
        }
        let Some(mesh) = json.mesh.map(|mesh| mesh.value()).filter(|_| placed.is_visible) else { return Ok(()) };
        let mesh_json = item(&self.document.root.meshes, "mesh", mesh)?;
        let skin =
            json.skin.map(|skin| skin.value()).filter(|_| mesh_json.primitives.iter().any(primitive::has_joints));
        if let Some(Entry::Vacant(entry)) = skin.map(|skin| self.skins.entry(skin)) {
            let joints = nodes::joint_transforms(self.document, *entry.key(), self.nodes)?;
            entry.insert(joints);
        }
        let weights = placed.weights.as_ref().or(mesh_json.weights.as_ref()).into_iter().flatten();
        let posed = PosedMesh { mesh, skin, weights: weights.map(|weight| weight.to_bits()).collect() };
        let mesh = *self.known.entry(posed).or_insert_with_key(|posed| {
            self.meshes.push(posed.clone());
            self.meshes.len() - 1
        });
        // Joints put a skinned mesh in the world themselves.
        let world = if skin.is_some() { DAffine3::IDENTITY } else { placed.world };
        self.placements.push(Placement { node, mesh, world, copies: Copies::open(self.document, node)? });
        Ok(())
    }

    fn primitives(&self, posed: &PosedMesh) -> &[gltf_json::mesh::Primitive] {
        &self.document.root.meshes[posed.mesh].primitives
    }

    /// Any number of primitives and nodes can share one accessor, so the sizes have no bound but these.
    fn check_limits(&self, files: &Files) -> Result<()> {
        let primitives = self.meshes.iter().flat_map(|posed| self.primitives(posed));
        let sizes = primitives.map(|primitive| primitive::size(self.document, primitive));
        let copies = self.placements.iter().map(|placement| placement.copies.count as u64);
        limits::VERTICES.check_sum(sizes.clone().map(|size| size.vertices))?;
        limits::TRIANGLES.check_sum(sizes.clone().map(|size| size.triangles))?;
        limits::INSTANCES.check_sum(copies.clone())?;
        let instance_bytes = copies.map(|count| count * size_of::<Instance>() as u64);
        files.expansion().check_sum(sizes.map(primitive::Size::bytes).chain(instance_bytes))
    }

    fn instances(&self) -> Result<Vec<Instance>> {
        let mut instances = Vec::new();
        for Placement { node, mesh, world, copies } in &self.placements {
            for transform in copies.transforms().map(|copy| (*world * copy).as_affine3a()) {
                ensure!(transform.is_finite(), "node {node}: its transform is not finite");
                instances.push(Instance { mesh: *mesh, transform });
            }
        }
        Ok(instances)
    }

    fn read_meshes(&self, options: LoadOptions) -> Result<Vec<Mesh>> {
        let read_mesh = |posed: &PosedMesh| {
            let joints = posed.skin.map(|skin| self.skins[&skin].as_slice());
            let pose = Pose { weights: bytemuck::cast_slice(&posed.weights), joints };
            let geometries = self.primitives(posed).par_iter().enumerate().map(|(index, json)| {
                let pointer = format!("/meshes/{}/primitives/{index}", posed.mesh);
                primitive::read(self.document, json, &pointer, pose, options)
                    .map_err(|error| error.within(format_args!("mesh {}, primitive {index}", posed.mesh)))
            });
            let name = self.document.root.meshes[posed.mesh].name.clone().unwrap_or_default();
            Ok(Mesh { name, geometries: in_order(geometries)? })
        };
        in_order(self.meshes.par_iter().map(read_mesh))
    }
}
