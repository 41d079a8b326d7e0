//! The ground that anyray's GPU crates stand on: choosing an adapter and learning what it can do, composing WGSL,
//! dispatch plans, scratch memory and GPU timing.
//!
//! ```
//! use anyray_gpu::{Gpu, Module, Options, Plan, Shader};
//!
//! static SQUARES: Module = Module::new("squares", &[], "
//!     @group(0) @binding(0) var<storage, read_write> squares: array<u32>;
//!     @compute @workgroup_size(4)
//!     fn main(@builtin(local_invocation_index) i: u32) { squares[i] = i * i; }");
//!
//! # pollster::block_on(async {
//! let gpu = Gpu::open(&Options::from_env()?).await?;
//! let squares = gpu.buffer("squares", 16)?;
//! let mut plan = Plan::new(&gpu);
//! plan.dispatch(Shader::new(&SQUARES), [(&squares).into()], 1);
//! gpu.submit(|encoder| plan.record(encoder));
//! assert_eq!(gpu.read::<u32>(&squares, ..).await?, [0, 1, 4, 9]);
//! # Ok::<(), anyray_gpu::Error>(()) }).unwrap();
//! ```

mod adapter;
mod cuda;
mod error;
mod gpu;
mod kernels;
mod layout;
mod memory;
mod plan;
mod self_test;
mod shader;
mod staging;
pub mod testing;
mod tiers;
mod timing;
mod transfer;
mod unroll;

pub use adapter::{Options, adapters, visible_adapters};
pub use error::Error;
pub use gpu::Gpu;
pub use layout::WgslType;
pub use plan::{Binding, Plan, WORKGROUP_INDEX, Workgroups};
pub use self_test::{SelfTest, self_test};
pub use shader::{Module, Shader, WgslLiteral};
pub use staging::Trip;
pub use tiers::Tiers;
pub use timing::StageTime;
pub use {bytemuck, wgpu};
