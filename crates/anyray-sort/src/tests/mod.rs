//! Sorts on the GPU, item by item against the standard library's stable sort. These tests are inside the crate so that
//! they can find its boundaries, and run each shape on few keys.

mod calls;
mod case;
mod keys;
mod segments;
mod shapes;
