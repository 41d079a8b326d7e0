//! Every built-in of every stage, under every combination of flags.

use std::collections::BTreeSet;

use naga::RayFlag;

use super::{create, launch};
use crate::{
    harness::{Brief, assert_agree, on_both},
    rays::{Ray, are_valid, clear_rays},
    world::World,
};

/// The closest-hit or miss stage's record, and the any-hit stage's. Each starts with a number for its stage.
type Records = [Brief; 30];

fn compare(groups: &[&[&str]]) -> BTreeSet<[u32; 2]> {
    let (world, size) = (World::of_triangles(1), [29, 23, 7]);
    let (valid, invalid): (Vec<_>, Vec<_>) = (0..=RayFlag::all().bits()).partition(|&flags| are_valid(flags));
    let flags = invalid.iter().chain(valid.iter().cycle());
    let rays = clear_rays(&[&world], 1, size.iter().product::<u32>() as usize).into_iter().zip(flags);
    let mut rays: Vec<_> = rays.map(|(ray, &flags)| Ray { flags, ..ray }).collect();
    rays[0] = Ray { flags: 0, t_min: -1.0, ..rays[0] };
    rays[1] = Ray { flags: 0, t_max: f32::NAN, ..rays[1] };
    rays[2] = Ray { flags: 0, origin: glam::Vec3::INFINITY, ..rays[2] };
    rays[3] = Ray { flags: 0, t_min: 2.0, t_max: 1.0, ..rays[3] };

    let (native, lowered) = on_both(|context| {
        let pipeline = create(context, include_str!("built_ins.wgsl"), groups, 1).unwrap();
        let mut results = launch::<Records>(context, &pipeline, size, &rays, &[world.build(context)]);
        pollster::block_on(pipeline.check()).unwrap();
        // Any hit may be the first, so all that must agree is that the miss stage did not run.
        for (ray, records) in rays.iter().zip(&mut results) {
            if ray.flags & RayFlag::TERMINATE_ON_FIRST_HIT.bits() != 0 && records[0][0] != 1.0 {
                *records = Records::default();
            }
        }
        results
    });
    assert_agree(&rays, &native, &lowered);
    native.iter().map(|records| [records[0][0] as u32, records[15][0] as u32]).collect()
}

#[test]
fn with_any_hit_stages() {
    let stages = compare(&[&["closest_a", "any_a"], &["closest_b"], &["closest_a", "any_b"]]);
    assert_eq!(stages, [[0, 0], [1, 0], [2, 0], [2, 4], [2, 5], [3, 0]].into());
}

#[test]
fn without_any_hit_stages() {
    assert_eq!(compare(&[&["closest_b"], &["closest_a"], &["closest_b"]]), [[0, 0], [1, 0], [2, 0], [3, 0]].into());
}
