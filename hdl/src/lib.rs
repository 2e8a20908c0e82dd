//! Weir's hardware, a module a file.
//!
//! The engine is a set of blocks that the stream switch strings into one chain. `docs/architecture.md` says how a
//! query lies on it, and `docs/writing-hardware.md` how modules are written.

mod fabric;
mod grid;
mod join;
mod keys;
mod merge;
mod pattern;
mod ports;
mod sorter;
mod top;

use weir_bitstreams::Engine;
use weir_rtl::{Design, Error, elaborate};

/// The name of the engine's top module.
pub const TOP: &str = "weir_engine";

/// The hardware of an engine, ready to be simulated or written as Verilog.
pub fn design(engine: &Engine) -> Result<Design, Error> {
    elaborate(&top::Top::new(engine))
}
