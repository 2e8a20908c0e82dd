//! The host's end of an engine's three links: rows in, results out, and configuration words.

mod beats;
mod device;
mod hex;
mod memory;
mod monitor;
mod netlist;
mod simulated;
mod simulation;
mod stalls;

use std::time::Duration;

use anyhow::{Result, bail};
pub use beats::Beats;
pub use device::Device;
pub use hex::HexLayout;
pub use memory::{Memory, Traffic};
pub use monitor::{Figures, OperatorFigures};
use serde::{Deserialize, Serialize};
pub(crate) use simulated::is_row_link;
pub use simulated::{SavedEngine, Simulated};
pub use simulation::{Simulation, Simulator};
pub(crate) use stalls::Staller;
pub use stalls::Stalls;
pub use weir_bitstreams::Beat;
use weir_bitstreams::word::{Command, INDEX_OFFSET};
use weir_query_mapper::Mapping;

/// Takes each beat that comes out of the engine, in order.
pub type Receiver<'a> = dyn FnMut(&Beat) + 'a;

/// A way to an engine, simulated or real. Whatever a call waits for, it goes on taking results meanwhile.
pub trait Transport {
    /// Sends one load or change behind the beats so far. It returns once the results of those beats are all out.
    fn configure(&mut self, words: &[u64], receiver: &mut Receiver) -> Result<()>;

    /// Sends these beats. If the engine fails, the last of them may stay unsent.
    fn send(&mut self, beats: &Beats, receiver: &mut Receiver) -> Result<()>;

    /// Lets a simulation idle until this cycle of its input, in which a feed decoder gives the next row.
    fn wait_until(&mut self, _cycle: u64, _receiver: &mut Receiver) -> Result<()> {
        Ok(())
    }

    /// Sends a flush beat, and takes results up to the engine's answer to it, or up to an error.
    fn flush(&mut self, receiver: &mut Receiver) -> Result<()>;

    /// Takes results up to one with `tlast`: the end, or an error.
    fn finish(&mut self, receiver: &mut Receiver) -> Result<()>;

    /// What has been counted on the ports.
    fn timing(&self) -> Timing;

    /// The bytes of external memory behind the engine, from address 0.
    fn memory(&self) -> u64 {
        0
    }

    /// Copies all the state of the engine and its memory.
    fn save(&self) -> Result<SavedEngine> {
        bail!("only a simulated engine can be saved")
    }

    /// Goes on from the state of another such engine.
    fn restore(&mut self, _state: SavedEngine) -> Result<()> {
        bail!("only a simulated engine can be restored")
    }

    /// Is told what runs, after each load and change.
    fn watch(&mut self, _mapping: &Mapping) {}

    /// What each operator has done since the load, if the transport can see inside the engine.
    fn operators(&self) -> Option<Figures> {
        None
    }
}

/// Whether configuration words are a load, and not a change.
fn is_load(words: &[u64]) -> bool {
    words.first().is_some_and(|word| word >> INDEX_OFFSET == Command::Begin as u64)
}

/// What a transport has counted on the ports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timing {
    /// From the first input beat of the latest load.
    pub cycles: u64,
    /// The most from a row's input beat to an output beat that it caused.
    pub latency_cycles: u64,
    /// From the first word of the latest load until the engine took rows.
    pub config_cycles: u64,
    /// For which changes have kept the input waiting.
    pub change_cycles: u64,
    /// Spent stepping a simulator.
    pub stepping: Duration,
    /// On the memory port.
    pub memory: Traffic,
    /// The times that a key's state was not on the chip. Only a simulation with probes counts them.
    pub cache_misses: Option<u64>,
}
