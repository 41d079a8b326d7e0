//! Every texel of every level, against a chain that the CPU makes in f64.

mod chains;
mod codec;
mod coverage;
mod errors;
mod harness;
mod known;
mod reference;
