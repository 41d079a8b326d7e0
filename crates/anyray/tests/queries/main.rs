//! Runs the same shaders through the adapter's own ray tracing and through anyray's, and compares them ray by ray.
//!
//! It needs an adapter with ray queries of its own, such as lavapipe 26 at its usual vector width.

mod bindings;
mod encoders;
mod errors;
mod fields;
mod harness;
mod misuse;
mod pipelines;
mod rays;
mod shapes;
mod world;
