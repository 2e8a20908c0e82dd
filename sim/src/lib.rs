//! Cycle-accurate simulators behind one port-level interface.

mod activity;
mod circuit;
mod compile;
mod constants;
mod design;
mod error;
mod frozen;
mod interpreter;
mod memories;
mod outside;
mod simulator;
mod tool;
mod waveform;

pub use circuit::{Circuit, Port, Ports};
pub use compile::Statistics;
pub use error::{Error, Result};
pub use outside::{Area, Builds, Icarus, ModuleArea, Source, Step, Synthesis, Timing, Verilator, lint};
pub use simulator::Simulator;
pub use tool::Tool;
