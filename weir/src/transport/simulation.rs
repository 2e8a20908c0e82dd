//! The three simulators of an engine.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use weir_bitstreams::{Block, Engine};
use weir_files::CompressedFile;
use weir_rtl::Design;
use weir_rtl::netlist::Scope;
use weir_sim::{Builds, Circuit, Icarus, Ports, Source, Verilator};
use weir_tools::cache;

use super::{Memory, Simulated, Stalls, Transport, netlist};
use crate::Usage;

/// What steps the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Simulator {
    /// Weir's own, which compiles the netlist to native code.
    #[default]
    Compiled,
    /// Verilator, on the engine's Verilog.
    Verilator,
    /// Icarus Verilog, on the same.
    Icarus,
}

impl Simulator {
    /// A design's circuit. `on_build` is told an outside tool's name before it builds.
    pub(crate) fn build(self, design: Design, top: &str, on_build: &dyn Fn(&str)) -> Result<Box<dyn Circuit>> {
        if self == Simulator::Compiled {
            return Ok(Box::new(weir_sim::Simulator::new(Arc::new(design.into_netlist()))?));
        }
        let (verilog, ports) = (design.verilog(top), Ports::of(design.netlist()));
        let (source, builds) =
            (Source { verilog: &verilog, top, ports: &ports }, Builds { on_build, ..Builds::default() });
        Ok(match self {
            Simulator::Icarus => Box::new(Icarus::new(&source, &builds)?),
            _ => Box::new(Verilator::new(&source, &builds)?),
        })
    }
}

/// How to simulate an engine. The default is the compiled simulator at full speed.
#[derive(Clone, Copy, Default)]
pub struct Simulation<'a> {
    /// What steps it.
    pub simulator: Simulator,
    /// How often its links stall.
    pub stalls: Stalls,
    /// What lies behind its memory port.
    pub memory: Memory,
    /// Makes the compiled simulator count each operator's rows, stalls and state, which slows it a little.
    pub has_probes: bool,
    /// The VCD file to which the compiled simulator writes. It is compressed if its name ends in `.gz` or `.zst`.
    pub waveform: Option<&'a Path>,
    /// Leaves all other cycles out of the waveform. They count from power-up.
    pub traced_cycles: Option<&'a Range<u64>>,
    /// If there are any, the waveform has only the engine's ports and the modules at and below these paths.
    pub traced_modules: &'a [String],
    /// Leaves all other blocks out of the waveform.
    pub traced_blocks: Option<&'a [Block]>,
    /// Is told an outside tool's name before a build that takes minutes.
    pub on_build: Option<&'a dyn Fn(&str)>,
}

impl Simulation<'_> {
    /// An engine that has just been reset.
    pub fn start(&self, engine: &Engine) -> Result<Box<dyn Transport>> {
        Ok(match self.simulator {
            Simulator::Compiled => Box::new(self.start_compiled(engine)?),
            _ => Box::new(Simulated::new(engine, self.circuit(engine)?, self.stalls, self.memory)?),
        })
    }

    /// The same on the compiled simulator, whatever `simulator` says. No cycle calls it through [`Circuit`].
    pub fn start_compiled(&self, engine: &Engine) -> Result<Simulated> {
        Simulated::new(engine, Box::new(self.compiled(engine)?), self.stalls, self.memory)
    }

    /// The bare circuit, for a testbench that drives or watches the ports itself.
    pub fn circuit(&self, engine: &Engine) -> Result<Box<dyn Circuit>> {
        if self.simulator == Simulator::Compiled {
            return Ok(Box::new(self.compiled(engine)?));
        }
        engine.check()?;
        self.simulator.build(weir_hdl::design(engine)?, weir_hdl::TOP, self.on_build.unwrap_or(&|_| {}))
    }

    fn compiled(&self, engine: &Engine) -> Result<weir_sim::Simulator> {
        engine.check()?;
        let Some(path) = self.waveform else {
            let netlist = netlist::cached(engine, self.has_probes, cache::default_directory().as_deref())?;
            return Ok(weir_sim::Simulator::new(Arc::new(netlist))?);
        };
        let netlist = netlist::elaborated(engine, self.has_probes)?;
        self.traced_modules.iter().try_for_each(|path| check_path(&netlist.scope, path))?;
        let mut simulator = weir_sim::Simulator::new(Arc::new(netlist))?;
        let file = CompressedFile::create(path).with_context(|| format!("cannot write {}", path.display()))?;
        let hidden = self.traced_blocks.map_or(vec![], |blocks| weir_hdl::instances_outside(engine, blocks));
        let is_below = |path: &str, module: &String| format!("{path}.").starts_with(&format!("{module}."));
        let is_shown = |path: &str| match self.traced_modules {
            [] => !hidden.iter().any(|module| is_below(path, module)),
            modules => path.is_empty() || modules.iter().any(|module| is_below(path, module)),
        };
        simulator.trace(file, self.traced_cycles.map_or(0..u64::MAX, Range::clone), is_shown)?;
        Ok(simulator)
    }
}

fn check_path(top: &Scope, path: &str) -> Result<()> {
    let mut scope = top;
    for name in path.split('.') {
        let names: Vec<&str> = scope.children.iter().map(|child| &*child.name).collect();
        let (found, names) = (scope.children.iter().find(|child| *child.name == *name), names.join(", "));
        scope = found
            .ok_or_else(|| Usage(format!("the engine has no module {path}; in place of {name} it has: {names}")))?;
    }
    Ok(())
}
