//! Cycle-accurate simulators behind one port-level interface.

mod circuit;
mod error;
mod tool;

pub use circuit::{Circuit, Port, Ports};
pub use error::{Error, Result};
pub use tool::Tool;
