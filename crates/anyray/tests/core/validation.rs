//! The validator finds each kind of damage, so that its passing means something.

use anyray::{Error, Fault};
use anyray_gpu::testing::top_tier;
use pollster::block_on;

use crate::common::{
    built::{Built, FAST, read},
    seeded,
    shapes::{self, soup},
};

type Record = [u32; 16];

/// The first record of a node's children, as `docs/format.md` has it.
fn block(node: &Record) -> usize {
    let is_full = node[3] >> 31 == 1;
    (node[3] << 1 >> 6 & if is_full { !7 } else { !0 }) as usize
}

/// Changes the structure at `address`, and returns what validation of the whole scene then finds.
fn fault_after(built: &Built, address: u64, damage: impl FnOnce(&mut [Record])) -> Fault {
    let heap = &built.context.heap_buffers()[0];
    let sound: Vec<Record> = read(built.gpu(), heap, heap.size() as usize / size_of::<Record>());
    let mut damaged = sound.clone();
    damage(&mut damaged[address as usize..]);
    built.gpu().queue().write_buffer(heap, 0, bytemuck::cast_slice(&damaged));
    let outcome = block_on(built.context.validate_tlas(&built.tlas, &built.blases));
    built.gpu().queue().write_buffer(heap, 0, bytemuck::cast_slice(&sound));
    match outcome {
        Err(Error::Invalid(fault)) => fault,
        other => panic!("the damage is not noticed: {other:?}"),
    }
}

#[test]
fn damage_to_a_bottom_level_is_found() {
    // Six triangles are all leaves of the root.
    let built = Built::new(top_tier(), &soup(&mut seeded(1), 6, 0.2).into(), FAST);
    let after = |damage: fn(&mut [Record])| fault_after(&built, built.blases[0].handle().unwrap(), damage);
    let stray_vertex = after(|records| records[block(&records[0])][0] = 2f32.to_bits());
    assert!(matches!(stray_vertex, Fault::NotContained(_)), "{stray_vertex}");
    let tighter_box = after(|records| records[0][6] -= 1 << 7);
    assert!(matches!(tighter_box, Fault::NotContained(_)), "{tighter_box}");
    assert_eq!(after(|records| records[1][4] = (-1f32).to_bits()), Fault::NotContained(0));
    assert_eq!(after(|records| records[0][0] -= 9), Fault::UnevenGrid(0));
    assert_eq!(after(|records| records[0][3] -= 1), Fault::WrongCount { found: 5, expected: 6 });
    assert_eq!(after(|records| records[0][3] += 1000 << 5), Fault::BadLink(1008));
    let twice = after(|records| records[block(&records[0])][12] = records[block(&records[0]) + 1][12]);
    assert!(matches!(twice, Fault::Repeated { geometry: 0, .. }), "{twice}");
}

#[test]
fn a_loop_and_a_tree_too_deep_for_the_stack_are_found() {
    let built = Built::new(top_tier(), &soup(&mut seeded(2), 400, 0.1).into(), FAST);
    let address = built.blases[0].handle().unwrap();
    // Each block's first record becomes a node whose first child is in the next block.
    let chain = |records: &mut [Record], blocks: u32| {
        for index in 0..=blocks {
            records[8 * index as usize] = records[0];
            records[8 * index as usize][3] = 1 << 31 | (8 * (index % blocks + 1)) << 5 | 1;
        }
    };
    assert_eq!(fault_after(&built, address, |records| chain(records, 3)), Fault::BadLink(8));
    assert!(matches!(fault_after(&built, address, |records| chain(records, 40)), Fault::TooDeep(_)));
}

#[test]
fn an_instance_outside_its_box_is_found() {
    let built = Built::new(top_tier(), &shapes::crowd(&mut seeded(3), 20), FAST);
    let address = built.context.tlas_address(&built.tlas).unwrap().into();
    let moved = fault_after(&built, address, |records| records[8 + 5][3] = 100f32.to_bits());
    assert!(matches!(moved, Fault::NotContained(_)), "{moved}");
}
