//! Punctual lights and emissive triangles, as light sampling reads them.

use anyray_scene::{Light, LightKind, Mesh, Scene};

use crate::{
    layout::{LightRecord, Lighting},
    world::{Palette, materials::emission_of, tables::Tables},
};

/// With more emissive triangles than this, paths are left to find them by chance, as they then soon do.
const MAX_EMITTERS: usize = 1 << 21;

pub fn pack_punctual(lights: &[Light], tables: &mut Tables, lighting: &mut Lighting) {
    let record = |light: &Light| {
        let (cone_scale, cone_offset) = match light.kind {
            LightKind::Spot { inner_angle, outer_angle } => {
                // KHR_lights_punctual's own floor on the penumbra's width.
                let scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(0.001);
                (scale, -outer_angle.cos() * scale)
            }
            LightKind::Directional | LightKind::Point => (0.0, 1.0),
        };
        LightRecord {
            position: light.position.into(),
            inverse_range: light.range.recip(),
            direction: light.direction.normalize_or_zero().into(),
            distant: (light.kind == LightKind::Directional).into(),
            intensity: light.intensity.into(),
            cone_scale,
            cone_offset,
            ..Default::default()
        }
    };
    lighting.punctual = tables.push_records(&lights.iter().map(record).collect::<Vec<_>>());
    lighting.punctual_count = lights.len() as u32;
}

/// Lists the emissive triangles, to be drawn by power. Returns each material's `emitter_rate`.
pub fn pack_emitters(scene: &Scene, palette: &Palette, tables: &mut Tables, lighting: &mut Lighting) -> Vec<f32> {
    let brightness: Vec<f64> = palette.materials.iter().map(|m| emission_of(m).as_dvec3().element_sum()).collect();
    let none = vec![0.0; brightness.len()];
    if brightness.iter().all(|&brightness| brightness == 0.0) {
        return none;
    }
    // Each mesh's emissive triangles: geometry, primitive and brightness.
    let glowing = |mesh: &Mesh| -> Vec<_> {
        let triangles = mesh.geometries.iter().enumerate().flat_map(|(index, geometry)| {
            let brightness = &brightness;
            (0..geometry.triangles.len()).map(move |i| (index, i, brightness[palette.index(geometry.material_of(i))]))
        });
        triangles.filter(|&(.., brightness)| brightness > 0.0).collect()
    };
    let glowing: Vec<_> = scene.meshes.iter().map(glowing).collect();
    if scene.instances.iter().map(|instance| glowing[instance.mesh].len()).sum::<usize>() > MAX_EMITTERS {
        return none;
    }

    let (mut triangles, mut powers) = (Vec::new(), Vec::new());
    for (index, instance) in (0u32..).zip(&scene.instances) {
        let matrix = instance.transform.matrix3.as_dmat3();
        for &(geometry_index, primitive, brightness) in &glowing[instance.mesh] {
            let geometry = &scene.meshes[instance.mesh].geometries[geometry_index];
            let [a, b, c] = geometry.triangles[primitive].map(|i| matrix * geometry.positions[i as usize].as_dvec3());
            let power = brightness * (b - a).cross(c - a).length() / 2.0;
            if power.is_normal() && matrix.determinant().is_normal() {
                triangles.push([index, geometry_index as u32, primitive as u32, 0]);
                powers.push(power);
            }
        }
    }
    if powers.is_empty() {
        return none;
    }
    lighting.emitters = tables.push_records(&triangles);
    lighting.emitter_totals = tables.push_distribution(&powers);
    lighting.emitter_count = powers.len() as u32;
    let total: f64 = powers.iter().sum();
    brightness.iter().map(|brightness| (brightness / total).sqrt() as f32).collect()
}
