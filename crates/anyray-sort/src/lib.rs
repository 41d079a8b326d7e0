//! A stable radix sort for wgpu.

mod error;
mod kernels;
mod key;
mod passes;
mod shape;
mod sort;

pub use anyray_gpu::{Gpu, Plan};
pub use error::Error;
pub use key::KeyType;
pub use sort::Sort;
