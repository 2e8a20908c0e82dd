//! The controllers behind the engine's outer ports.

mod config;
mod input;
mod lite;
mod output;
mod registers;

pub use config::{ConfigPort, WordBeat};
pub use input::{Input, InputBeat};
pub use lite::{LitePort, LiteRequest};
pub use output::{Output, OutputBeat};
pub use registers::Registers;
