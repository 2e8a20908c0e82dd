//! An engine specialised to one query.

mod description;

use std::sync::Arc;

use anyhow::{Result, ensure};
use weir_boards::Frozen;
use weir_query_mapper::Mapping;
use weir_rtl::netlist::{Netlist, RESET_PORT};
use weir_sim::{Circuit, Port, Simulator};

use crate::Workload;
use crate::transport::is_row_link;

/// For the last word to reach its register, and for what follows from it to cross the longest pipeline.
const SETTLING_CYCLES: usize = 256;
/// A reset leaves every block switched off, as between two loads, until the last write to its state has gone through.
const RESET_CYCLES: u64 = 15;

/// The circuit of [`freeze`], with its Verilog under comments that state its engine, its query and the layout of its beats.
///
/// `mapping` must be that of `workload`.
pub fn frozen(workload: &Workload, mapping: &Mapping) -> Result<Frozen> {
    let description = weir_rtl::comment(description::describe(workload, mapping));
    let netlist = freeze(mapping)?;
    let verilog = format!("{}{description}\n{}", weir_boards::banner(mapping.engine()), netlist.verilog(weir_hdl::TOP));
    Ok(Frozen { netlist, verilog, load: mapping.image().load(mapping.engine()) })
}

/// The engine with the mapping's settings folded in. Its ports are the clock, the reset and the two row streams.
pub fn freeze(mapping: &Mapping) -> Result<Netlist> {
    ensure!(
        !mapping.needs_memory(),
        "a frozen circuit has no external memory, so its join's windows must fit `join_window`"
    );
    let mut circuit = Simulator::new(Arc::new(weir_hdl::design(mapping.engine())?.into_netlist()))?;
    let (ports, words) = (circuit.ports().clone(), mapping.image().load(mapping.engine()));
    let cycle = |circuit: &mut Simulator, inputs: &[(&str, u64)]| {
        for &(name, value) in inputs {
            circuit.inputs()[ports.input(name)?.start] = value;
        }
        circuit.step()
    };
    cycle(&mut circuit, &[])?;
    cycle(&mut circuit, &[(RESET_PORT, 1)])?;
    // A load never waits.
    for (index, &word) in words.iter().enumerate() {
        let is_last = u64::from(index + 1 == words.len());
        cycle(&mut circuit, &[("s_axis_cfg_tdata", word), ("s_axis_cfg_tlast", is_last), ("s_axis_cfg_tvalid", 1)])?;
    }
    (0..SETTLING_CYCLES).try_for_each(|_| cycle(&mut circuit, &[("s_axis_cfg_tvalid", 0)]))?;
    circuit.hold(&names(&ports.inputs, false))?;
    Ok(circuit.frozen(&names(&ports.outputs, true), RESET_CYCLES)?)
}

fn names(ports: &[Port], of_rows: bool) -> Vec<&str> {
    ports.iter().map(|port| port.name.as_str()).filter(|name| is_row_link(name) == of_rows).collect()
}
