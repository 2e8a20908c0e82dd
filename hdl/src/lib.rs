//! Weir's hardware, a module a file.
//!
//! The engine is a set of blocks that the stream switch strings into one chain. `docs/architecture.md` says how a
//! query lies on it, and `docs/writing-hardware.md` how modules are written.

mod fabric;
mod feed;
mod float;
mod grid;
mod join;
mod keys;
mod memory;
mod merge;
mod pager;
mod pattern;
mod ports;
mod probes;
mod sequencer;
mod sorter;
#[cfg(test)]
mod testing;
mod top;
pub mod vivado;

pub use fabric::CreditFifo;
pub use feed::{FEED_TOP, feed_design};
pub use memory::{MasterOutputs, SlaveOutputs, beat as memory_beat};
pub use ports::{ControlPorts, InputBeat, LitePort, LiteRequest, OutputBeat};
pub use probes::{PROBE_PORT, Probe, add_probes};
pub use top::Top;
use weir_bitstreams::{Block, Engine};
use weir_rtl::{Design, Error, OutOfMemory, elaborate};

/// The name of the engine's top module.
pub const TOP: &str = "weir_engine";

/// The hardware of an engine, ready to be simulated or written as Verilog.
pub fn design(engine: &Engine) -> Result<Design, Error> {
    check_host_memory(engine)?;
    elaborate(&Top::new(engine))
}

/// Refuses an engine whose signals are too many for the host to elaborate. The depths of RAMs do not count.
pub fn check_host_memory(engine: &Engine) -> Result<(), OutOfMemory> {
    // Nearly all signals are in copies of a row. The factors are fitted to measurements, with a margin.
    let switch = engine.blocks().len().pow(2);
    let grid = engine.lanes * engine.columns * engine.column_units;
    let rows =
        switch + grid + engine.sorters * engine.sorter_depth + engine.joins * (engine.compare_lanes + engine.join_ways);
    OutOfMemory::check((32 << 20) + rows * (engine.row_words + 4) * (4 << 10))
}

/// The top module's names for the instances that hold no block of `chain`.
pub fn instances_outside(engine: &Engine, chain: &[Block]) -> Vec<String> {
    let instance = |&block: &Block| Top::instance(engine, block).0;
    let mut names: Vec<String> = [Block::Input, Block::Output].iter().chain(chain).map(instance).collect();
    let used = names.len();
    for name in engine.blocks().iter().map(instance) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.split_off(used)
}
