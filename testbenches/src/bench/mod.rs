//! Benchmarks.

pub mod joins;
