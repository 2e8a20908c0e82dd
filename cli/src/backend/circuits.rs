//! The three simulators of an engine.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use weir_bitstreams::Engine;
use weir_sim::{Builds, Circuit, Icarus, Ports, Simulator, Source, Verilator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Simulation {
    Compiled,
    Verilator,
    Icarus,
}

impl Simulation {
    pub fn circuit(self, engine: &Engine, builds: &Builds) -> Result<Box<dyn Circuit>> {
        let design = weir_hdl::design(engine)?;
        if self == Simulation::Compiled {
            return Ok(Box::new(Simulator::new(Arc::new(design.into_netlist()))?));
        }
        let (verilog, ports) = (design.verilog(weir_hdl::TOP), Ports::of(design.netlist()));
        let source = Source { verilog: &verilog, top: weir_hdl::TOP, ports: &ports };
        Ok(match self {
            Simulation::Icarus => Box::new(Icarus::new(&source, builds)?),
            _ => Box::new(Verilator::new(&source, builds)?),
        })
    }
}

/// The compiled simulator, writing a waveform of the modules whose paths are `shown`.
pub fn traced(
    engine: &Engine,
    waveform: impl Write + 'static,
    shown: impl Fn(&str) -> bool,
) -> Result<Box<dyn Circuit>> {
    let mut simulator = Simulator::new(Arc::new(weir_hdl::design(engine)?.into_netlist()))?;
    simulator.trace(waveform, shown)?;
    Ok(Box::new(simulator))
}
