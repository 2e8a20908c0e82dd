//! End-to-end, differential and formal tests, and benchmarks.

pub mod engines;
pub mod harness;
pub mod random;
