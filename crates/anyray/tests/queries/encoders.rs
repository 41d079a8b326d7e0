//! Encoders that are submitted late, in another order, or never, while the heap grows.

use anyray::{Blas, Context, Error, Path, Tlas};
use fastrand::Rng;
use glam::{Affine3A, Vec3};
use wgpu::CommandEncoder;

use crate::{
    bindings::closest,
    harness::{Brief, Program, lowered, native},
    rays::Ray,
    world::{Geometry, Model, Placement, World, build_top},
};

/// A triangle that [`distance`] finds at `t`, and `padding` more that it does not.
fn wall(t: f32, padding: usize) -> Model {
    let mut corners = vec![Vec3::new(-1.0, -1.0, t), Vec3::new(3.0, -1.0, t), Vec3::new(-1.0, 3.0, t)];
    corners.resize(3 + 3 * padding, Vec3::splat(9.0));
    Model { has_boxes: false, geometries: vec![Geometry { is_opaque: true, corners }] }
}

fn holder(context: &Context, blas: &Blas) -> Tlas {
    let mut tlas = World { models: vec![], slots: vec![None] }.create(context);
    tlas[0] = Some(Placement::plain(0, Affine3A::IDENTITY).instance(blas));
    tlas
}

fn distance(program: &Program, tlas: &Tlas) -> f32 {
    let ray = Ray { direction: Vec3::Z, t_max: 1e3, cull_mask: 0xff, ..bytemuck::Zeroable::zeroed() };
    program.run::<Brief>(&[ray; 32], &[&[tlas]])[0][1].round()
}

fn encoder(context: &Context) -> CommandEncoder {
    context.gpu().device().create_command_encoder(&Default::default())
}

/// Records a build that makes the heap grow.
fn grow(context: &Context, encoder: &mut CommandEncoder) -> Blas {
    let heap = context.heap_buffers();
    let large = wall(1.0, heap[0].size() as usize / 64);
    let blas = large.create(context);
    large.record(context, encoder, &blas, context.blas_input_usage()).unwrap();
    assert_eq!(context.heap_buffers() != heap, context.path() == Path::Software);
    blas
}

#[test]
fn an_unrelated_build_that_waits_or_is_dropped_changes_nothing() {
    for context in [native(), lowered()] {
        let program = Program::new(&context, &closest());
        let tlas = holder(&context, &wall(3.0, 0).build(&context));
        build_top(&context, &tlas).unwrap();
        let (mut dropped, mut late) = (encoder(&context), encoder(&context));
        grow(&context, &mut dropped);
        drop(dropped);
        assert_eq!(distance(&program, &tlas), 3.0);
        grow(&context, &mut late);
        assert_eq!(distance(&program, &tlas), 3.0);
        context.gpu().queue().submit([late.finish()]);
        build_top(&context, &tlas).unwrap();
        assert_eq!(distance(&program, &tlas), 3.0);
    }
}

#[test]
fn a_dropped_build_never_happened() {
    for context in [native(), lowered()] {
        let (program, model) = (Program::new(&context, &closest()), wall(3.0, 0));
        let blas = model.create(&context);
        let mut tlas = holder(&context, &blas);
        model.record(&context, &mut encoder(&context), &blas, context.blas_input_usage()).unwrap();
        assert!(matches!(build_top(&context, &tlas), Err(Error::Unbuilt(_))));

        model.build_into(&context, &blas, context.blas_input_usage()).unwrap();
        context.build_acceleration_structures(&mut encoder(&context), [], [&tlas]).unwrap();
        assert_eq!(program.bind(1, &[tlas.as_binding()]).current().err(), Some(Error::Unbuilt("Tlas")));

        build_top(&context, &tlas).unwrap();
        wall(5.0, 0).record(&context, &mut encoder(&context), &blas, context.blas_input_usage()).unwrap();
        drop(blas);
        tlas[0] = None;
        context.build_acceleration_structures(&mut encoder(&context), [], [&tlas]).unwrap();
        let _reuses_free_memory = wall(7.0, 0).build(&context);
        assert_eq!(distance(&program, &tlas), 3.0);
    }
}

#[test]
fn each_structure_is_as_its_last_submitted_build_left_it() {
    let first = Program::new(&lowered(), &closest());
    for seed in 0..200 {
        let (context, rng) = (lowered(), &mut Rng::with_seed(seed));
        let program = first.in_context(&context);
        let blases = [(); 2].map(|()| wall(1.0, 0).build(&context));
        let (mut expected, mut kept) = ([1.0; 2], Vec::new());
        // Each encoder, and the structures that it builds with their distances.
        let mut open: Vec<(CommandEncoder, Vec<(usize, f32)>)> = Vec::new();
        for step in 0.. {
            if step < 12 && (open.is_empty() || rng.u32(..3) == 0) {
                open.push((encoder(&context), Vec::new()));
            }
            let Some(index) = rng.choice(0..open.len()) else { break };
            let (encoder, builds) = &mut open[index];
            match if step < 12 { rng.u32(..8) } else { rng.u32(5..8) } {
                0..3 => {
                    let (which, t) = (rng.usize(..2), 2.0 + step as f32);
                    wall(t, 0).record(&context, encoder, &blases[which], context.blas_input_usage()).unwrap();
                    builds.push((which, t));
                }
                3..5 if kept.len() < 3 => kept.push(grow(&context, encoder)),
                5 => drop(open.remove(index)),
                _ => {
                    let (encoder, builds) = open.remove(index);
                    context.gpu().queue().submit([encoder.finish()]);
                    builds.into_iter().for_each(|(which, t)| expected[which] = t);
                }
            }
        }
        let found = blases.each_ref().map(|blas| {
            let tlas = holder(&context, blas);
            build_top(&context, &tlas).unwrap();
            distance(&program, &tlas)
        });
        assert_eq!(found, expected, "seed {seed}");
    }
}
