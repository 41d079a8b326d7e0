//! Checks that each lobe is sampled with the density that its evaluation states.

use std::f64::consts::PI;

use anyray_gpu::{Binding, Module, Plan, Shader, testing::top_tier};
use anyray_scene::Material;
use glam::{Vec3, Vec4, vec3};

use crate::{
    features::Features,
    kernels::{AlbedoTable, BSDF, RESOURCES, Resource},
    layout::LANES,
    world::materials,
};

static PROBE: Module = Module::new("render_probe", &[&BSDF], include_str!("shaders/scatter/probe.wgsl"));
/// The sphere is cut into this many cells of equal area each way, and as many directions are drawn as there are cells.
const GRID: usize = 512;
/// Cells are pooled into this many bins each way.
const BINS: usize = 8;

#[test]
fn each_lobe_is_sampled_with_its_density() {
    let plain = Material { base_color: Vec4::new(0.9, 0.5, 0.2, 1.0), roughness: 0.5, ..Material::PLAIN };
    let black = Material { base_color: Vec4::W, specular: 0.0, ..plain.clone() };
    let all = Material { metallic: 0.3, transmission: 0.5, clearcoat: 0.7, clearcoat_roughness: 0.6, ..plain.clone() };
    let lobes = [
        ("diffuse", Material { specular: 0.0, ..plain.clone() }),
        ("metal", Material { metallic: 1.0, ..plain.clone() }),
        ("anisotropic", Material { metallic: 1.0, anisotropy: 0.7, ..plain.clone() }),
        ("sheen", Material { sheen_color: Vec3::ONE, sheen_roughness: 0.5, ..black.clone() }),
        ("coat", Material { clearcoat: 1.0, clearcoat_roughness: 0.4, ..black }),
        ("thin glass", Material { transmission: 1.0, ..plain.clone() }),
        ("glass", Material { transmission: 1.0, thickness: 1.0, roughness: 0.7, ..plain }),
        ("all", Material { sheen_color: Vec3::splat(0.5), sheen_roughness: 0.7, anisotropy: 0.3, ..all }),
    ];
    let gpu = top_tier();
    let mut features = Features::default();
    lobes.iter().for_each(|(_, material)| features.add_material(material));
    let shader =
        features.specialise(Shader::new(&PROBE)).constant("KEEPS_HISTORY", false).constant("GRID", GRID as u32);
    let table = AlbedoTable::new(gpu, features);
    let output = gpu.buffer("the probe", (GRID * GRID * 32) as u64).unwrap();

    for (name, material) in &lobes {
        for (view, front) in [(vec3(0.1, 0.2, 0.97), true), (vec3(-0.8, 0.5, 0.3), true), (vec3(0.6, 0.2, 0.7), false)]
        {
            let mut input: Vec<u32> = bytemuck::cast_slice(&[materials::record(material, 0, 0.0)]).to_vec();
            input.extend(view.normalize().to_array().map(f32::to_bits).into_iter().chain([front.into()]));
            let bind = |resource: &Resource| match resource {
                Resource::Tables => gpu.constant_array(&input).into(),
                Resource::Paths => (&output).into(),
                Resource::AlbedoTable => table.view.clone().into(),
                Resource::LinearSampler => Binding::Sampler(table.sampler.clone()),
                _ => Binding::Unused,
            };
            let mut plan = Plan::new(gpu);
            plan.dispatch(shader.clone(), RESOURCES.iter().map(bind), (GRID * GRID) as u32 / LANES);
            gpu.submit(|encoder| plan.record(encoder));
            let rows = pollster::block_on(gpu.read::<[[f32; 4]; 2]>(&output, ..)).unwrap();
            check(&rows, &format!("{name} from {view}"));
        }
    }
}

/// In each bin, the share of the draws must be the integral of the density, and their weight the integral of the value.
fn check(rows: &[[[f32; 4]; 2]], what: &str) {
    let (mut drawn, mut integrated) = ([[0.0; 2]; BINS * BINS], [[0.0; 2]; BINS * BINS]);
    let bin = |u: f64, v: f64| ((v * BINS as f64) as usize).min(BINS - 1) * BINS + (u * BINS as f64) as usize % BINS;
    let count = rows.len() as f64;
    for (index, row) in rows.iter().enumerate() {
        let [[x, y, z, weight], [density, value, ..]] = row.map(|row| row.map(f64::from));
        if [x, y, z] != [0.0; 3] {
            let sums = &mut drawn[bin(0.5 + y.atan2(x) / (2.0 * PI), (z + 1.0) / 2.0)];
            *sums = [sums[0] + 1.0 / count, sums[1] + weight / count];
        }
        let sums = &mut integrated[index / GRID * BINS / GRID * BINS + index % GRID * BINS / GRID];
        *sums = [sums[0] + 4.0 * PI * density / count, sums[1] + 4.0 * PI * value / count];
    }
    assert!(drawn.iter().map(|sums| sums[0]).sum::<f64>() > 0.7, "{what}: most draws fail");
    for (found, expected) in drawn.as_flattened().iter().zip(integrated.as_flattened()) {
        // Five standard deviations of independent draws.
        let tolerance = 5.0 * ((expected + 1.0 / count) / count).sqrt();
        assert!((found - expected).abs() < tolerance, "{what}: drew {found} where the integral is {expected}");
    }
}
