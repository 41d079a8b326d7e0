//! Loads files that the tests write themselves, and compares the result with what they wrote.

mod appearance;
mod bad_files;
mod common;
mod exporters;
mod gltf_appearance;
mod gltf_builder;
mod gltf_geometry;
mod gltf_pose;
mod measures;
