//! The controllers behind the engine's outer ports.

mod config;
mod input;
mod output;

pub use config::{ConfigPort, WordBeat};
pub use input::{Input, InputBeat};
pub use output::{Output, OutputBeat};
