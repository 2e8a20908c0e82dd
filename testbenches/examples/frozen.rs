//! Steps one query's frozen circuit on the compiled simulator and on Verilator, for the benchmark:
//! `frozen QUERY IN.hex RUNS`. For each run it prints the cycles, and then the seconds that each of the two took.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use weir::transport::{Beat, HexLayout};
use weir::{Engine, Query, Workload};
use weir_bitstreams::Link;
use weir_sim::{Builds, Circuit, Ports, Simulator, Source, Verilator};

/// Sends the beats after a reset. Returns the cycles, the words that came out, and the seconds, without any compiling.
fn run(circuit: &mut dyn Circuit, beats: &[Beat]) -> Result<(u64, Vec<u64>, f64)> {
    let ports = circuit.ports().clone();
    let (input, output) = (|name| ports.input(name), |name| ports.output(name));
    let (tdata, results) = (input("s_axis_tdata")?, output("m_axis_tdata")?);
    let (reset, takes) = (input("aresetn")?.start, input("m_axis_tready")?.start);
    let (tuser, tid, tvalid) =
        (input("s_axis_tuser")?.start, input("s_axis_tid")?.start, input("s_axis_tvalid")?.start);
    let ready = output("s_axis_tready")?.start;
    let (offers, last) = (output("m_axis_tvalid")?.start, output("m_axis_tlast")?.start);

    circuit.release();
    (circuit.inputs()[reset], circuit.inputs()[tvalid]) = (0, 0);
    circuit.step()?;
    (circuit.inputs()[reset], circuit.inputs()[takes]) = (1, 1);
    circuit.hold(&["aresetn"])?;
    let (started, built) = (Instant::now(), circuit.build_time());
    let (mut sent, mut cycles, mut words) = (0, 0, vec![]);
    loop {
        let outputs = circuit.outputs();
        if outputs[offers] == 1 {
            words.extend(&outputs[results.clone()]);
            if outputs[last] == 1 {
                break;
            }
        }
        let is_ready = outputs[ready] as usize;
        let inputs = circuit.inputs();
        inputs[tvalid] = (sent < beats.len()).into();
        if let Some(beat) = beats.get(sent) {
            inputs[tdata.clone()].copy_from_slice(&beat.tdata);
            (inputs[tuser], inputs[tid]) = (beat.tuser, beat.route);
        }
        sent += is_ready;
        circuit.step()?;
        cycles += 1;
    }
    Ok((cycles, words, (started.elapsed() - (circuit.build_time() - built)).as_secs_f64()))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [query, beats, runs] = &arguments[..] else { bail!("give a query, its beats and a number of runs") };
    let engine = Engine::STANDARD;
    let parse = |line| HexLayout::input(Link::new(&engine)).parse(line);
    let beats = std::fs::read_to_string(beats)?;
    let beats: Vec<Beat> = beats.lines().map(parse).collect::<Result<_>>()?;

    let netlist = weir::freeze::freeze(&Workload::compile(&Query::open(query)?, &[], &engine)?.map(&engine)?)?;
    let (verilog, ports) = (netlist.verilog(weir_hdl::TOP), Ports::of(&netlist));
    let mut theirs =
        Verilator::new(&Source { verilog: &verilog, top: weir_hdl::TOP, ports: &ports }, &Builds::default())?;
    let netlist = Arc::new(netlist);
    for _ in 0..runs.parse()? {
        let (ours, theirs) = (run(&mut Simulator::new(Arc::clone(&netlist))?, &beats)?, run(&mut theirs, &beats)?);
        ensure!((ours.0, &ours.1) == (theirs.0, &theirs.1), "the two must give the same beats in the same cycles");
        println!("{} {} {}", ours.0, ours.2, theirs.2);
    }
    Ok(())
}
