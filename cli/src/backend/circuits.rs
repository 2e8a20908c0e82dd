//! The three simulators of an engine.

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
        if self == Simulation::Compiled {
            return Ok(Box::new(compiled(engine, false)?));
        }
        let design = weir_hdl::design(engine)?;
        let (verilog, ports) = (design.verilog(weir_hdl::TOP), Ports::of(design.netlist()));
        let source = Source { verilog: &verilog, top: weir_hdl::TOP, ports: &ports };
        Ok(match self {
            Simulation::Icarus => Box::new(Icarus::new(&source, builds)?),
            _ => Box::new(Verilator::new(&source, builds)?),
        })
    }
}

/// The compiled simulator. With probes it is a little slower, and gives figures for each operator.
pub fn compiled(engine: &Engine, has_probes: bool) -> Result<Simulator> {
    let mut netlist = weir_hdl::design(engine)?.into_netlist();
    if has_probes {
        weir_hdl::add_probes(engine, &mut netlist);
    }
    Ok(Simulator::new(Arc::new(netlist))?)
}
