//! A mesh's primitive as a geometry, with its morph targets and skin applied.

use glam::{Affine3A, Mat3A, Vec3, Vec3A, Vec4};
use gltf_json::{
    mesh::{Mode, MorphTarget, Primitive, Semantic},
    validation::Checked,
};

use super::{
    accessor::{Accessor, AccessorIndex},
    document::{Document, item, valid},
    draco::Draco,
};
use crate::{
    Geometry, LoadOptions,
    corners::{fan, strip},
    error::{Result, ensure},
};

/// How a node deforms its mesh.
#[derive(Clone, Copy)]
pub(super) struct Pose<'a> {
    pub weights: &'a [f32],
    /// From the bind pose to the world, for each joint.
    pub joints: Option<&'a [Affine3A]>,
}

fn attribute_index(primitive: &Primitive, semantic: &Semantic) -> Option<AccessorIndex> {
    primitive.attributes.get(&Checked::Valid(semantic.clone())).copied()
}

/// The most that [`read`] gives for a primitive.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub vertices: u64,
    pub triangles: u64,
}

impl Size {
    /// With a position, a normal, a tangent and two sets of texture coordinates at each vertex.
    pub fn bytes(self) -> u64 {
        self.vertices.saturating_mul(56).saturating_add(self.triangles.saturating_mul(12))
    }
}

/// A primitive's size, from its JSON alone.
pub(super) fn size(document: &Document, primitive: &Primitive) -> Size {
    let count = |index: AccessorIndex| document.root.accessors.get(index.value()).map_or(0, |json| json.count.0);
    let vertices = attribute_index(primitive, &Semantic::Positions).map_or(0, count);
    let corners = primitive.indices.map_or(vertices, count);
    match primitive.mode {
        Checked::Valid(Mode::Triangles) => Size { vertices: vertices.min(corners), triangles: corners / 3 },
        Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => {
            Size { vertices: vertices.min(corners), triangles: corners }
        }
        _ => Size { vertices: 0, triangles: 0 },
    }
}

/// Reads the primitive that lies at a JSON pointer.
pub(super) fn read(
    document: &Document,
    primitive: &Primitive,
    pointer: &str,
    pose: Pose,
    options: LoadOptions,
) -> Result<Geometry> {
    let mode = valid(&primitive.mode, "mode")?;
    let has_triangles = matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
    if !has_triangles {
        return Ok(Geometry::default());
    }
    let draco = Draco::open(document, pointer, size(document, primitive))?;
    let mut reader = Reader { document, primitive, draco, count: 0, used: None };
    let Some(positions) = reader.open(&Semantic::Positions, &[3])? else { return Ok(Geometry::default()) };
    reader.count = positions.count;
    let mut triangles = reader.triangles(mode)?;
    reader.used = drop_unused_vertices(&mut triangles, reader.count);

    let mut geometry = Geometry::new(reader.gather(&positions)?, triangles);
    if !options.geometry_only {
        geometry.normals = reader.attribute::<3, _>(&Semantic::Normals, &[3])?;
        // glTF voids tangents that come without normals.
        if !geometry.normals.is_empty() {
            geometry.tangents = reader.attribute::<4, _>(&Semantic::Tangents, &[4])?;
        }
        geometry.colors = reader.attribute::<4, _>(&Semantic::Colors(0), &[4, 3])?;
        for (set, uvs) in (0..).zip(&mut geometry.uvs) {
            *uvs = reader.attribute::<2, _>(&Semantic::TexCoords(set), &[2])?;
        }
    }
    for (target, &weight) in primitive.targets.iter().flatten().zip(pose.weights).filter(|&(_, &weight)| weight != 0.0)
    {
        reader.morph(&mut geometry, target, weight)?;
    }
    if let Some(joints) = pose.joints {
        reader.skin(&mut geometry, joints)?;
    }
    geometry.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    for tangent in &mut geometry.tangents {
        *tangent = tangent.truncate().normalize_or(Vec3::X).extend(1f32.copysign(tangent.w));
    }
    Ok(geometry)
}

/// Whether a skin moves a primitive.
pub(super) fn has_joints(primitive: &Primitive) -> bool {
    attribute_index(primitive, &Semantic::Joints(0)).is_some()
}

/// Where many primitives share one large vertex buffer, each would otherwise get a copy of it all. Renumbers the
/// triangles and returns the vertices that they use, if there are more vertices than corners.
fn drop_unused_vertices(triangles: &mut [[u32; 3]], vertex_count: usize) -> Option<Vec<u32>> {
    let corners = triangles.as_flattened_mut();
    (vertex_count > corners.len()).then(|| {
        let mut used = corners.to_vec();
        used.sort_unstable();
        used.dedup();
        corners.iter_mut().for_each(|corner| *corner = used.partition_point(|vertex| vertex < corner) as u32);
        used
    })
}

struct Reader<'a> {
    document: &'a Document<'a>,
    primitive: &'a Primitive,
    draco: Option<Draco>,
    /// Vertices in each accessor.
    count: usize,
    /// The vertices to keep, if not all.
    used: Option<Vec<u32>>,
}

impl<'a> Reader<'a> {
    fn open(&self, semantic: &Semantic, widths: &[usize]) -> Result<Option<Accessor<'a>>> {
        let open = |index| {
            let compressed =
                self.draco.as_ref().and_then(|d| d.attribute(self.document, &semantic.to_string(), index, widths));
            compressed.unwrap_or_else(|| Accessor::open(self.document, index, widths))
        };
        attribute_index(self.primitive, semantic).map(open).transpose()
    }

    fn gather<const N: usize, T: From<[f32; N]>>(&self, accessor: &Accessor) -> Result<Vec<T>> {
        ensure!(accessor.count >= self.count, "an attribute has {} values for {} vertices", accessor.count, self.count);
        Ok(match &self.used {
            Some(used) => used.iter().map(|&vertex| accessor.get(vertex as usize).into()).collect(),
            None => (0..self.count).map(|vertex| accessor.get(vertex).into()).collect(),
        })
    }

    /// A value for each kept vertex, or none if the primitive lacks the attribute.
    fn attribute<const N: usize, T: From<[f32; N]>>(&self, semantic: &Semantic, widths: &[usize]) -> Result<Vec<T>> {
        self.open(semantic, widths)?.map_or(Ok(Vec::new()), |accessor| self.gather(&accessor))
    }

    fn triangles(&self, mode: Mode) -> Result<Vec<[u32; 3]>> {
        let triangles = if let Some(draco) = &self.draco {
            draco.triangles()
        } else {
            let indices = match self.primitive.indices {
                Some(index) => Accessor::open(self.document, index, &[1])?.indices()?,
                None => (0..self.count as u32).collect(),
            };
            match mode {
                Mode::TriangleStrip => strip(&indices).collect(),
                // glTF puts a fan's centre last.
                Mode::TriangleFan => fan(&indices).map(|[centre, a, b]| [a, b, centre]).collect(),
                _ => {
                    ensure!(indices.len() % 3 == 0, "its {} corners are no whole number of triangles", indices.len());
                    bytemuck::try_cast_vec(indices).unwrap_or_else(|(_, indices)| indices.as_chunks().0.to_vec())
                }
            }
        };
        if let Some(&highest) = triangles.as_flattened().iter().max() {
            ensure!((highest as usize) < self.count, "it uses vertex {highest}, but there are only {}", self.count);
        }
        Ok(triangles)
    }

    fn morph(&self, geometry: &mut Geometry, target: &MorphTarget, weight: f32) -> Result<()> {
        let offsets = |index: Option<AccessorIndex>, is_wanted: bool| match index.filter(|_| is_wanted) {
            Some(index) => self.gather::<3, Vec3>(&Accessor::open(self.document, index, &[3])?),
            None => Ok(Vec::new()),
        };
        for (values, index) in [(&mut geometry.positions, target.positions), (&mut geometry.normals, target.normals)] {
            let offsets = offsets(index, !values.is_empty())?;
            values.iter_mut().zip(offsets).for_each(|(value, offset)| *value += weight * offset);
        }
        let offsets = offsets(target.tangents, !geometry.tangents.is_empty())?;
        geometry.tangents.iter_mut().zip(offsets).for_each(|(value, offset)| *value += (weight * offset).extend(0.0));
        Ok(())
    }

    fn skin(&self, geometry: &mut Geometry, joints: &[Affine3A]) -> Result<()> {
        let mut blends = vec![(Mat3A::ZERO, Vec3A::ZERO, 0.0); geometry.positions.len()];
        for set in (0..).take_while(|&set| attribute_index(self.primitive, &Semantic::Joints(set)).is_some()) {
            let indices: Vec<[f32; 4]> = self.attribute(&Semantic::Joints(set), &[4])?;
            let weights: Vec<[f32; 4]> = self.attribute(&Semantic::Weights(set), &[4])?;
            ensure!(weights.len() == indices.len(), "it has JOINTS_{set} but no WEIGHTS_{set}");
            for ((linear, translation, sum), (indices, weights)) in blends.iter_mut().zip(indices.iter().zip(&weights))
            {
                for (&index, &weight) in indices.iter().zip(weights).filter(|&(_, &weight)| weight != 0.0) {
                    let joint = item(joints, "joint", index as usize)?;
                    *linear += joint.matrix3 * weight;
                    *translation += joint.translation * weight;
                    *sum += weight;
                }
            }
        }
        // Quantised weights add up to 1 only roughly, and a vertex with none stays where it is.
        for (vertex, (linear, translation, sum)) in blends.into_iter().enumerate().filter(|(_, blend)| blend.2 != 0.0) {
            let (linear, translation) = (linear / sum, Vec3::from(translation / sum));
            geometry.positions[vertex] = linear * geometry.positions[vertex] + translation;
            if let Some(normal) = geometry.normals.get_mut(vertex) {
                *normal = linear.inverse().transpose() * *normal;
            }
            if let Some(tangent) = geometry.tangents.get_mut(vertex) {
                *tangent = Vec4::from((linear * tangent.truncate(), tangent.w * linear.determinant().signum()));
            }
        }
        Ok(())
    }
}
