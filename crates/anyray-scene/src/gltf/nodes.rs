//! The node hierarchy: which nodes the scene shows, and where.

use glam::{Affine3A, DAffine3, DQuat, Mat4, Quat, Vec3};

use super::{
    accessor::{Accessor, AccessorIndex},
    animation::{self, Animated},
    document::{Document, item},
};
use crate::error::{Result, ensure, malformed};

/// A node at the chosen time.
#[derive(Clone, Default)]
pub(super) struct Placed {
    /// In f64, so that a deep hierarchy, or one that leaves a distant origin and comes back, rounds only once.
    pub world: DAffine3,
    pub is_in_scene: bool,
    /// False under a node that `KHR_node_visibility` hides.
    pub is_visible: bool,
    /// Morph weights that override the mesh's.
    pub weights: Option<Vec<f32>>,
}

/// Places every node of the file. Joints need not be in the scene.
pub(super) fn place(document: &Document, time: Option<f32>) -> Result<Vec<Placed>> {
    let root = &document.root;
    let mut parents = vec![None; root.nodes.len()];
    for (parent, node) in root.nodes.iter().enumerate() {
        for child in node.children.iter().flatten().map(|child| child.value()) {
            item(&root.nodes, "node", child)
                .map_err(|error| error.within(format_args!("children of node {parent}")))?;
            if let Some(other) = parents[child].replace(parent) {
                return Err(malformed!("the nodes are not a tree: node {child} is a child of {other} and of {parent}"));
            }
        }
    }
    let mut placed = vec![Placed { is_in_scene: root.scenes.is_empty(), ..Placed::default() }; root.nodes.len()];
    if root.scene.is_some() || !root.scenes.is_empty() {
        for node in &item(&root.scenes, "scene", root.scene.map_or(0, |scene| scene.value()))?.nodes {
            item(&root.nodes, "node", node.value())?;
            placed[node.value()].is_in_scene = true;
        }
    }

    let mut animated = animation::sample(document, time)?;
    let mut is_reached = vec![false; root.nodes.len()];
    let mut pending: Vec<usize> = (0..root.nodes.len()).filter(|&node| parents[node].is_none()).collect();
    let can_hide = root.extensions_used.iter().any(|name| name == "KHR_node_visibility");
    while let Some(index) = pending.pop() {
        let node = &root.nodes[index];
        let animated = animated.remove(&index).unwrap_or_default();
        let (outer, is_in_scene, is_visible) = match parents[index].map(|parent| &placed[parent]) {
            Some(parent) => (parent.world, parent.is_in_scene, parent.is_visible),
            None => (DAffine3::IDENTITY, false, true),
        };
        let is_hidden = can_hide
            && document.read(&format!("/nodes/{index}/extensions/KHR_node_visibility/visible"))? == Some(false);
        placed[index] = Placed {
            world: outer * local_transform(node, &animated),
            is_in_scene: is_in_scene || placed[index].is_in_scene,
            is_visible: is_visible && !is_hidden,
            weights: animated.weights.or_else(|| node.weights.clone()),
        };
        is_reached[index] = true;
        pending.extend(node.children.iter().flatten().map(|child| child.value()));
    }
    match is_reached.iter().position(|&is_reached| !is_reached) {
        Some(node) => Err(malformed!("the nodes are not a tree: there is a cycle at or above node {node}")),
        None => Ok(placed),
    }
}

fn local_transform(node: &gltf_json::Node, animated: &Animated) -> DAffine3 {
    match node.matrix {
        Some(matrix) if !animated.moves() => DAffine3::from_mat4(Mat4::from_cols_array(&matrix).as_dmat4()),
        _ => compose(
            animated.translation.or(node.translation),
            animated.rotation.or(node.rotation.map(|rotation| rotation.0)),
            animated.scale.or(node.scale),
        ),
    }
}

fn compose(translation: Option<[f32; 3]>, rotation: Option<[f32; 4]>, scale: Option<[f32; 3]>) -> DAffine3 {
    let rotation = rotation.map(|rotation| Quat::from_array(rotation).as_dquat().normalize()).filter(|q| q.is_finite());
    DAffine3::from_scale_rotation_translation(
        scale.map_or(Vec3::ONE, Vec3::from).as_dvec3(),
        rotation.unwrap_or(DQuat::IDENTITY),
        translation.map_or(Vec3::ZERO, Vec3::from).as_dvec3(),
    )
}

/// The copies that `EXT_mesh_gpu_instancing` makes of a node's mesh; one, unmoved, without it.
pub(super) struct Copies<'a> {
    translations: Option<Accessor<'a>>,
    rotations: Option<Accessor<'a>>,
    scales: Option<Accessor<'a>>,
    pub count: usize,
}

impl<'a> Copies<'a> {
    pub fn open(document: &'a Document, node: usize) -> Result<Self> {
        let extension = format!("/nodes/{node}/extensions/EXT_mesh_gpu_instancing/attributes");
        if !document.has(&extension) {
            return Ok(Self { translations: None, rotations: None, scales: None, count: 1 });
        }
        let open = |name: &str, width: usize| {
            let index = document.read::<AccessorIndex>(&format!("{extension}/{name}"))?;
            index.map(|index| Accessor::open(document, index, &[width])).transpose()
        };
        let (translations, rotations, scales) = (open("TRANSLATION", 3)?, open("ROTATION", 4)?, open("SCALE", 3)?);
        let counts: Vec<usize> = [&translations, &rotations, &scales].into_iter().flatten().map(|a| a.count).collect();
        let count = counts.first().copied().unwrap_or(1);
        ensure!(
            counts.iter().all(|&other| other == count),
            "its instance attributes have different counts, {counts:?}"
        );
        Ok(Self { translations, rotations, scales, count })
    }

    /// From each copy to the node.
    pub fn transforms(&self) -> impl Iterator<Item = DAffine3> {
        (0..self.count).map(|copy| {
            compose(
                self.translations.as_ref().map(|accessor| accessor.get(copy)),
                self.rotations.as_ref().map(|accessor| accessor.get(copy)),
                self.scales.as_ref().map(|accessor| accessor.get(copy)),
            )
        })
    }
}

/// From the bind pose to the world, for each joint of a skin.
pub(super) fn joint_transforms(document: &Document, skin: usize, nodes: &[Placed]) -> Result<Vec<Affine3A>> {
    let skin = item(&document.root.skins, "skin", skin)?;
    let inverse_binds = skin.inverse_bind_matrices.map(|index| Accessor::open(document, index, &[16])).transpose()?;
    let (matrices, joints) = (inverse_binds.as_ref().map_or(usize::MAX, |accessor| accessor.count), skin.joints.len());
    ensure!(matrices >= joints, "its skin has {matrices} inverse bind matrices for {joints} joints");
    let transforms = skin.joints.iter().enumerate().map(|(at, joint)| {
        let inverse_bind = inverse_binds.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_array(&all.get(at)));
        let transform = item(nodes, "node", joint.value())?.world * DAffine3::from_mat4(inverse_bind.as_dmat4());
        Ok(transform.as_affine3a())
    });
    transforms.collect()
}
