//! The builder, the traversal and the batch cast, ray by ray against brute force in f64, on every tier.

#[path = "../common/mod.rs"]
mod common;

mod awkward_geometry;
mod awkward_rays;
mod box_test;
mod changing_scene;
mod compaction;
mod heap;

mod host_scene;
mod indirect;
mod inputs;
mod order;
mod refit;
mod refusals;
mod scenes;
mod stepwise;
mod validation;
mod watertight;
