//! The controllers behind the engine's outer ports.

mod beat_decoder;
mod beat_encoder;
mod clocks;
mod config;
mod control;
mod input;
mod lite;
mod output;
mod registers;

pub use beat_decoder::InputBeat;
pub use beat_encoder::OutputBeat;
pub use config::{ConfigPort, WordBeat};
pub use control::ControlPorts;
pub use input::Input;
pub use lite::{LitePort, LiteRequest};
pub use output::Output;
