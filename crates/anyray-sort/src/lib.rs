#![doc = include_str!("../README.md")]

mod error;
mod job;
mod kernels;
mod key;
mod passes;
mod shape;
mod sort;
#[cfg(test)]
mod tests;

pub use anyray_gpu::{Error as GpuError, Gpu, Plan};
pub use error::Error;
pub use key::KeyType;
pub use sort::Sort;
