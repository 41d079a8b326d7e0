//! Checks a scene's indices once, so that the rest can trust them. A scene may have been put together by hand.

use anyray_scene::{Geometry, Scene};

use crate::{Error, error::require, world::materials::textures_of};

/// A hit has 24 bits for its instance and 24 for its geometry, and the last instance stands for a miss.
const MAX_INDICES: u32 = (1 << 24) - 1;

pub fn check(scene: &Scene) -> Result<(), Error> {
    Error::at_most("instances", scene.instances.len(), MAX_INDICES)?;
    for (index, instance) in scene.instances.iter().enumerate() {
        require!(instance.mesh < scene.meshes.len(), InvalidScene, "instance {index} places a mesh that is not there");
    }
    for (index, mesh) in scene.meshes.iter().enumerate() {
        Error::at_most("geometries in one mesh", mesh.geometries.len(), MAX_INDICES)?;
        if let Some(fault) = mesh.geometries.iter().find_map(|geometry| fault_in(geometry, scene.materials.len())) {
            return Err(Error::InvalidScene(format!("mesh {index} {fault}")));
        }
    }
    for (index, material) in scene.materials.iter().enumerate() {
        let present = textures_of(material).all(|slot| (slot.texture.image as usize) < scene.images.len());
        require!(present, InvalidScene, "material {index} uses an image that is not there");
    }
    for (index, image) in scene.images.iter().enumerate() {
        check_texels(&format!("image {index}"), [image.width, image.height], image.texels.len())?;
    }
    Ok(())
}

pub fn check_texels(name: &str, [width, height]: [u32; 2], texels: usize) -> Result<(), Error> {
    let fits = texels > 0 && u64::from(width) * u64::from(height) == texels as u64;
    require!(fits, InvalidScene, "{name} is {width}x{height} and has {texels} texels");
    Ok(())
}

fn fault_in(geometry: &Geometry, material_count: usize) -> Option<&'static str> {
    let Geometry { positions, triangles, normals, tangents, colors, uvs, material, triangle_materials } = geometry;
    let attributes = [normals.len(), tangents.len(), colors.len(), uvs[0].len(), uvs[1].len()];
    if triangles.as_flattened().iter().any(|&vertex| vertex as usize >= positions.len()) {
        Some("has an index past its vertices")
    } else if attributes.iter().any(|&length| length != 0 && length != positions.len()) {
        Some("has a vertex attribute that is not as long as its positions")
    } else if !triangle_materials.is_empty() && triangle_materials.len() != triangles.len() {
        Some("does not have a material for each triangle")
    } else if material.iter().chain(triangle_materials).any(|&index| index as usize >= material_count) {
        Some("uses a material that is not there")
    } else {
        None
    }
}
