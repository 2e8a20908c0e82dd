//! Cycle-accurate simulators behind one port-level interface.

mod circuit;
mod compile;
mod constants;
mod error;
mod external;
mod frozen;
mod interpreter;
mod memories;
mod model;
mod simulator;
mod state;
mod waveform;
mod worklist;

pub use circuit::{Circuit, Port, Ports};
pub use compile::Statistics;
pub use error::{Error, Result};
pub use external::{Icarus, Source, Verilator, lint};
pub use simulator::Simulator;
pub use state::State;
pub use weir_tools::Builds;
