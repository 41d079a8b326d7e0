//! Meshes in survey coordinates, whose shapes f32 would round away.

use glam::Vec3;

use crate::{Scene, error::Result};

/// A mesh up to this many times its size from zero loses at most six bits, and is left as the file has it.
const NEAR_SIZES: f32 = 64.0;

/// Runs `load`, which measures a file's vertices from a point. If they are far from zero it runs again with a point
/// among them, where the instance then places the mesh.
pub(crate) fn recentred(load: impl Fn(Vec3) -> Result<Scene>) -> Result<Scene> {
    let scene = load(Vec3::ZERO)?;
    let Some(origin) = origin_of(&scene) else { return Ok(scene) };
    drop(scene);
    let mut scene = load(origin)?;
    scene.instances.iter_mut().for_each(|instance| instance.transform.translation = origin.into());
    Ok(scene)
}

fn origin_of(scene: &Scene) -> Option<Vec3> {
    let positions = scene.meshes.iter().flat_map(|mesh| &mesh.geometries).flat_map(|geometry| &geometry.positions);
    let finite = positions.filter(|position| position.is_finite());
    let (low, high) = finite.fold((Vec3::MAX, Vec3::MIN), |(low, high), &next| (low.min(next), high.max(next)));
    let (middle, size) = (low / 2.0 + high / 2.0, (high - low).max_element());
    let is_far = middle.abs().cmpgt(Vec3::splat(NEAR_SIZES * size));
    (size >= 0.0 && is_far.any()).then(|| Vec3::select(is_far, middle, Vec3::ZERO))
}
