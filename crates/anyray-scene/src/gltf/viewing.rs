//! Cameras and punctual lights.

use glam::{Affine3A, DAffine3, Mat3, Vec3};
use serde::Deserialize;

use super::document::{Document, item};
use crate::{
    Camera, Light, LightKind, Projection,
    error::{Result, malformed},
};

pub(super) fn camera(document: &Document, index: usize, world: DAffine3) -> Result<Camera> {
    let json = item(&document.root.cameras, "camera", index)?;
    let projection = match (&json.perspective, &json.orthographic) {
        (Some(camera), _) => Projection::Perspective {
            y_fov: camera.yfov,
            aspect_ratio: camera.aspect_ratio.filter(|&ratio| ratio > 0.0),
        },
        (_, Some(camera)) => Projection::Orthographic { half_width: camera.xmag.abs(), half_height: camera.ymag.abs() },
        _ => return Err(malformed!("camera {index} is neither perspective nor orthographic")),
    };
    // A camera ignores its node's scale, and keeps its direction of view if that scale shears or mirrors.
    let back = world.matrix3.z_axis.as_vec3().normalize_or(Vec3::Z);
    let right = world.matrix3.y_axis.as_vec3().cross(back).normalize_or(back.any_orthonormal_vector());
    let rotation = Mat3::from_cols(right, back.cross(right), back);
    let transform = Affine3A::from_mat3_translation(rotation, world.translation.as_vec3());
    Ok(Camera { name: json.name.clone().unwrap_or_default(), transform, projection })
}

#[derive(Deserialize)]
struct LightJson {
    #[serde(rename = "type")]
    kind: KindJson,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    #[serde(default)]
    spot: SpotJson,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum KindJson {
    Directional,
    Point,
    Spot,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpotJson {
    inner_cone_angle: Option<f32>,
    outer_cone_angle: Option<f32>,
}

/// The light on a node, if it has one.
pub(super) fn light(document: &Document, node: usize, world: DAffine3) -> Result<Option<Light>> {
    let Some(index) = document.read::<usize>(&format!("/nodes/{node}/extensions/KHR_lights_punctual/light"))? else {
        return Ok(None);
    };
    let json = document.read::<LightJson>(&format!("/extensions/KHR_lights_punctual/lights/{index}"))?;
    let json = json.ok_or_else(|| malformed!("light {index} does not exist"))?;
    Ok(Some(Light {
        kind: match json.kind {
            KindJson::Directional => LightKind::Directional,
            KindJson::Point => LightKind::Point,
            KindJson::Spot => LightKind::Spot {
                inner_angle: json.spot.inner_cone_angle.unwrap_or(0.0),
                outer_angle: json.spot.outer_cone_angle.unwrap_or(std::f32::consts::FRAC_PI_4),
            },
        },
        position: world.translation.as_vec3(),
        direction: -world.matrix3.z_axis.as_vec3().normalize_or(Vec3::Z),
        intensity: (json.color.map_or(Vec3::ONE, Vec3::from) * json.intensity.unwrap_or(1.0)).max(Vec3::ZERO),
        range: json.range.filter(|&range| range > 0.0).unwrap_or(f32::INFINITY),
    }))
}
